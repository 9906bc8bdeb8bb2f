// Package store reads, exports, imports and prunes the runs in a SQLite file
// that any number of processes share.
//
// Reading never creates a store: a missing one reads as empty. A store of an
// older version is upgraded when it is first used. To add runs by carrying them
// out, use the module's root package.
package store

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/database"
)

const (
	// DefaultPath is where the lab command keeps its store, below the current folder.
	DefaultPath = database.DefaultPath
	// MaxLog is the most bytes of a run's log that are stored.
	MaxLog = database.MaxLog
)

// pauseForWriters is the pause between the transactions of a long job. SQLite has
// no queue for writers, so without it a run in progress could not commit.
const pauseForWriters = 12 * time.Millisecond

// A Store is the runs in one file. It is safe for concurrent use.
type Store struct {
	db         *database.DB
	lastScript atomic.Pointer[script] // see scriptOf
}

// Open returns the store at path. It touches no file, so errors show at first use.
func Open(path string) (*Store, error) {
	if _, name := filepath.Split(path); name == "" {
		return nil, fmt.Errorf("the store's path must name a file, such as %s", filepath.Join(path, "lab.db"))
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Every name for one file must lead to the same locks.
	if target, err := filepath.EvalSymlinks(absolute); err == nil {
		absolute = target
	}
	return &Store{db: database.Open(absolute)}, nil
}

// Path returns the absolute path of the store's file.
func (s *Store) Path() string { return s.db.Path() }

// Close closes the store's file.
func (s *Store) Close() error { return s.db.Close() }

// Notify sends on wake, without blocking, after each commit by any process,
// until ctx ends. It also sends once at the start, so a caller may read first
// and ask afterwards. Give wake a buffer of one.
//
// The system may have no watch to spare, and a process that dies commits
// nothing, so callers must also read from time to time.
func (s *Store) Notify(ctx context.Context, wake chan<- struct{}) { s.db.Notify(ctx, wake) }
