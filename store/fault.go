package store

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// fault names the store in an error, and puts the cause and the way on in plain words.
func (s *Store) fault(err error) error {
	if err == nil {
		return nil
	}
	cause := sqliteCause(err)
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		cause = diskFull
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		cause = readOnly
	}
	if cause == "" {
		return fmt.Errorf("store %s: %w", s.path, err)
	}
	return fmt.Errorf("store %s: %s (%w)", s.path, cause, err)
}

const (
	diskFull = "the disk is full, or a quota or file size limit is reached; free some space, or name a file on another disk"
	readOnly = "it or its folder is read-only, or not yours; change the permissions, or name another file"
)
