package database

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// The advice for causes that both the system and SQLite report.
const (
	adviceDiskFull = "the disk is full, or a quota or file size limit is reached; free some space, or name a file on another disk"
	adviceReadOnly = "it or its folder is read-only, or not yours; change the permissions, or name another file"
)

// Wrap names the store in an error, and adds the cause and the remedy in plain words. It returns nil for nil.
func (db *DB) Wrap(err error) error {
	if err == nil {
		return nil
	}
	advice := systemAdvice(err)
	if advice == "" {
		advice = sqliteAdvice(err)
	}
	if advice == "" {
		return fmt.Errorf("store %s: %w", db.path, err)
	}
	return fmt.Errorf("store %s: %s (%w)", db.path, advice, err)
}

func systemAdvice(err error) string {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return adviceDiskFull
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return adviceReadOnly
	}
	return ""
}
