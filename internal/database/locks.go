package database

// The folder of locks shows which processes are alive. The system frees a file
// lock when its holder dies, so a reader can tell a dead process from a slow one
// with no timeout.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// The modes are the store's access control.
const (
	folderMode = 0o700
	fileMode   = 0o600
)

// LockPeriod is the time between tries at a lock that is held only briefly.
const LockPeriod = 2 * time.Millisecond

func (db *DB) lockFolder() string { return db.path + "-locks" }

// LockPath returns the path of a file in the folder of locks. Some names come
// from the database, so they are kept from leading out of the folder.
func (db *DB) LockPath(name string) string {
	return filepath.Join(db.lockFolder(), filepath.Base(name))
}

func (db *DB) hasLockFolder() bool {
	_, err := os.Stat(db.lockFolder())
	return err == nil
}

func (db *DB) makeLockFolder() error {
	if !db.hasLockFolder() {
		if err := os.MkdirAll(db.lockFolder(), folderMode); err != nil {
			return err
		}
		db.giveToOwner(func(uid, gid int) error { return os.Lchown(db.lockFolder(), uid, gid) })
	}
	return db.ensureFile(db.LockPath(changedFile))
}

// giveToOwner hands a new file to the owner of the store, as SQLite does with its
// log. Otherwise a command run by root would leave files that the owner cannot open.
func (db *DB) giveToOwner(chown func(uid, gid int) error) {
	file, err := os.Stat(db.path)
	if err != nil || os.Geteuid() != 0 {
		return // a store that does not exist yet will belong to this user
	}
	owner := file.Sys().(*syscall.Stat_t)
	_ = chown(int(owner.Uid), int(owner.Gid)) // some file systems have no owners
}

// createFile makes a new file that belongs to the owner of the store. It fails
// if the path exists, so it never follows a link or gives away another file.
func (db *DB) createFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, fileMode)
	if err != nil {
		return nil, err
	}
	db.giveToOwner(file.Chown)
	return file, nil
}

// ensureFile makes an empty file, unless the path exists.
func (db *DB) ensureFile(path string) error {
	file, err := db.createFile(path)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// WriteFile replaces a file in the folder of locks, so that no reader sees half
// of it. The caller holds a lock that keeps other writers of the file away.
func (db *DB) WriteFile(name string, text []byte) error {
	draft := db.LockPath(name + ".draft")
	os.Remove(draft) // a crash may have left one
	file, err := db.createFile(draft)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, db.LockPath(name))
}

// NewLock returns the named lock, without taking it.
func (db *DB) NewLock(name string) (*flock.Flock, error) {
	if err := db.ensureFile(db.LockPath(name)); err != nil {
		return nil, err
	}
	return db.existingLock(name), nil
}

func (db *DB) existingLock(name string) *flock.Flock {
	return flock.New(db.LockPath(name), flock.SetFlag(os.O_RDONLY))
}

// Lock waits for the named lock. Closing the lock frees it.
func (db *DB) Lock(ctx context.Context, name string) (*flock.Flock, error) {
	lock, err := db.NewLock(name)
	if err != nil {
		return nil, err
	}
	if _, err := lock.TryLockContext(ctx, LockPeriod); err != nil {
		return nil, err
	}
	return lock, nil
}

// IsLocked reports whether a live process holds the named lock. The probe takes
// the lock shared, so that probes do not mistake each other for its holder.
func (db *DB) IsLocked(name string) (bool, error) {
	probe := db.existingLock(name)
	defer probe.Close()
	free, err := probe.TryRLock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	}
	return !free, nil
}
