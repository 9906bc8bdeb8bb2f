package database

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Create makes the store if it is missing, and checks that it can be written.
func (db *DB) Create(ctx context.Context) error {
	return db.retry(ctx, func() error {
		if _, err := db.writer(syncAtCommit); !errors.Is(err, errMissing) {
			return err
		}
		if err := db.makeLockFolder(); err != nil {
			return err
		}
		lock, err := db.Lock(ctx, "create")
		if err != nil {
			return err
		}
		defer lock.Close()
		// Another process may have made the store while this one waited for the lock.
		if _, err := db.stat(); errors.Is(err, errMissing) {
			return db.build()
		}
		return nil
	})
}

// build makes an empty store under another name, and moves it into place. So no
// process sees half of one, and no two race to switch it to WAL mode, which
// SQLite answers with "locked" whatever the busy timeout.
func (db *DB) build() error {
	draft := db.LockPath("draft")
	defer os.Remove(draft)
	// SQLite would replay the write-ahead log of a deleted store into the new one.
	for _, stale := range []string{draft, db.path + "-wal", db.path + "-shm"} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := db.ignoreInGit(); err != nil {
		return err
	}
	file, err := db.createFile(draft)
	if err != nil {
		return err
	}
	// The file is closed before the rename, since closing it drops all of this process's SQLite locks on it.
	if err := errors.Join(writeSchema(draft), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, db.path)
}

func writeSchema(path string) (err error) {
	pool, err := openUnsynced(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()
	// In the DSN, this would take effect before the other settings, and sync three times.
	if _, err := pool.Exec("PRAGMA auto_vacuum = INCREMENTAL"); err != nil {
		return err
	}
	if err := transact(pool, func(tx *sql.Tx) error { return migrate(tx, 0) }); err != nil {
		return err
	}
	_, err = pool.Exec("PRAGMA journal_mode = WAL")
	return err
}

// ignoreInGit keeps the default folder out of git. Any other folder is the user's to manage.
func (db *DB) ignoreInGit() error {
	folder := filepath.Dir(db.path)
	if filepath.Base(folder) != filepath.Dir(DefaultPath) {
		return nil
	}
	path := filepath.Join(folder, ".gitignore")
	// A full disk leaves an empty file, which is written again.
	if file, err := os.Stat(path); err == nil && file.Size() > 0 {
		return nil
	}
	return os.WriteFile(path, []byte("*\n"), fileMode)
}
