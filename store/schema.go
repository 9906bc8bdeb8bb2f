package store

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
)

// applicationID marks a SQLite file as a store. It spells "Lab!".
const applicationID = 0x4c616221

//go:embed schema/1.sql
var schema1 string

// migrations[v] takes a store from version v to v+1. A released one never changes.
var migrations = []string{schema1}

// recognise returns the schema's version, or why the file is not one to use. It only reads.
func recognise(db querier) (int, error) {
	var application, version int
	err := each(db, func(rows *sql.Rows) error { return rows.Scan(&application, &version) },
		`SELECT * FROM pragma_application_id, pragma_user_version`)
	switch {
	case err != nil:
		return 0, err
	case application != applicationID || version < 1:
		return 0, errors.New("it is another program's SQLite database, not a lab store, and was left as it is; name another file")
	case version > len(migrations):
		return 0, fmt.Errorf("a newer lab wrote it (schema version %d; this lab knows up to %d), and it was left as it is; upgrade lab, or name another file",
			version, len(migrations))
	}
	return version, nil
}

// inspectStranger recognises a file that no lab has written to here, without
// opening it in earnest: that would replay another program's journal or WAL into it.
func (s *Store) inspectStranger() error {
	if _, err := os.Stat(s.beside("")); err == nil {
		return nil
	}
	db, err := openSQLite(s.path, url.Values{"immutable": {"1"}})
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = recognise(db)
	if _, errLocks := os.Stat(s.beside("")); errLocks == nil {
		return nil // a lab has begun to write, and may have torn the read
	}
	return err
}

func (s *Store) upgrade() error {
	db, err := s.openWriter()
	if err != nil {
		return err
	}
	defer db.Close()
	return transact(db, func(tx *sql.Tx) error {
		version, err := recognise(tx) // again: another process may have been first
		if err != nil {
			return err
		}
		return migrate(tx, version)
	})
}

func migrate(tx *sql.Tx, from int) error {
	for _, step := range migrations[from:] {
		if _, err := tx.Exec(step); err != nil {
			return err
		}
	}
	_, err := tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations)))
	return err
}

// create makes the store if it is missing, and checks that it can be written.
func (s *Store) create(ctx context.Context) error {
	return s.persist(ctx, func() error {
		_, err := s.connect(true)
		if !errors.Is(err, errMissing) {
			return err
		}
		if err := s.makeLocks(); err != nil {
			return err
		}
		lock, err := s.lock(ctx, "create")
		if err != nil {
			return err
		}
		defer lock.Close()
		if _, err := s.stat(); errors.Is(err, errMissing) {
			return s.build()
		}
		return nil
	})
}

func (s *Store) makeLocks() error {
	if err := os.MkdirAll(s.beside(""), folderMode); err != nil {
		return err
	}
	return touch(s.changes.path)
}

func touch(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, fileMode)
	if err != nil {
		return err
	}
	return file.Close()
}

// build makes an empty store out of sight, and moves it into place. No process
// ever sees half of one, or races another to switch it to WAL mode.
func (s *Store) build() error {
	draft := s.beside("draft")
	defer os.Remove(draft)
	// SQLite would replay the WAL of a deleted store into the new one.
	for _, stale := range []string{draft, s.path + "-wal", s.path + "-shm"} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if folder := filepath.Dir(s.path); filepath.Base(folder) == filepath.Dir(DefaultPath) {
		if err := ignoreInGit(folder); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(draft, os.O_CREATE|os.O_WRONLY, fileMode)
	if err != nil {
		return err
	}
	// The file is closed before the rename, since closing drops all of a process's locks on it.
	if err := errors.Join(writeSchema(draft), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, s.path)
}

func writeSchema(path string) error {
	db, err := openSQLite(path, url.Values{"_journal_mode": {"MEMORY"}, "_synchronous": {"OFF"}})
	if err != nil {
		return err
	}
	// In the DSN, this would take effect before the other settings, and sync three times.
	if _, err = db.Exec("PRAGMA auto_vacuum = INCREMENTAL"); err == nil {
		err = transact(db, func(tx *sql.Tx) error { return migrate(tx, 0) })
	}
	if err == nil {
		_, err = db.Exec("PRAGMA journal_mode = WAL")
	}
	return errors.Join(err, db.Close())
}

func ignoreInGit(folder string) error {
	path := filepath.Join(folder, ".gitignore")
	if file, err := os.Stat(path); err == nil && file.Size() > 0 { // a full disk leaves an empty one
		return nil
	}
	return os.WriteFile(path, []byte("*\n"), fileMode)
}
