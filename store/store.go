// Package store keeps runs in a SQLite file that any number of processes share.
//
// Reading never creates or changes a store: a missing one reads as empty.
// Beside the file lies a folder of locks, which tell a live supervisor or
// daemon from a dead one, and which holds the file whose touch wakes readers.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// DefaultPath is where the lab command keeps its store, below the current folder.
const DefaultPath = ".lab/lab.db"

const (
	folderMode = 0o700
	fileMode   = 0o600
	// patience is how long a statement waits for another process's lock. SQLite
	// waits in short steps, because a context cannot interrupt it.
	patience = time.Minute
	busyStep = "20" // milliseconds
	// breather is the pause between the transactions of a long job. SQLite has
	// no queue for writers, so without it a run in progress could not commit.
	breather = 12 * time.Millisecond
)

// errMissing says that the store has not been created yet.
var errMissing = errors.New("it does not exist")

// A Store is the runs in one file. It is safe for concurrent use.
type Store struct {
	path    string
	changes *watcher

	mu   sync.Mutex // guards open
	open *database  // nil until the file exists and has been recognised
}

// A database is the connections to one file, which its path may since have ceased to name.
type database struct {
	file   fs.FileInfo
	frozen bool // the reader takes the file never to change
	reader *sql.DB
	writer *sql.DB // nil until something is written
}

// Open returns the store at path. It touches no file: faults show at first use.
func Open(path string) (*Store, error) {
	if _, name := filepath.Split(path); name == "" {
		return nil, fmt.Errorf("the store's path must name a file, such as %s", filepath.Join(path, "lab.db"))
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Every name for one file must lead to the same locks.
	if target, err := filepath.EvalSymlinks(abs); err == nil {
		abs = target
	}
	s := &Store{path: abs}
	s.changes = newWatcher(s.beside("changed"))
	return s, nil
}

// Path returns the absolute path of the store's file.
func (s *Store) Path() string { return s.path }

// Close lets go of the store's file.
func (s *Store) Close() error {
	s.changes.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.disconnect()
}

// beside returns the path of a file in the store's folder of locks.
func (s *Store) beside(name string) string { return filepath.Join(s.path+"-locks", name) }

func (s *Store) disconnect() error {
	db := s.open
	if db == nil {
		return nil
	}
	s.open = nil
	err := db.reader.Close()
	if db.writer != nil {
		err = errors.Join(err, db.writer.Close())
	}
	return err
}

// connect returns the pool for reading or for writing. It looks at the path
// each time, so that a daemon or poller follows a store that was deleted and made anew.
func (s *Store) connect(writing bool) (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := s.stat()
	if s.open != nil && (err != nil || !os.SameFile(file, s.open.file) || s.open.frozen && !s.frozen()) {
		_ = s.disconnect() // it has nothing to write, or nowhere
	}
	if err != nil {
		return nil, err
	}
	if s.open == nil {
		if s.open, err = s.openDatabase(file); err != nil {
			return nil, err
		}
	}
	if writing {
		return s.writer()
	}
	return s.open.reader, nil
}

func (s *Store) stat() (fs.FileInfo, error) {
	file, err := os.Stat(s.path)
	switch {
	case errNoSQLite != nil:
		return nil, errNoSQLite
	case errors.Is(err, fs.ErrNotExist):
		if target, err := os.Readlink(s.path); err == nil { // a new store would replace the link
			return nil, fmt.Errorf("it is a link to %s, which does not exist; name that file, or create it empty", target)
		}
		return nil, errMissing
	case err != nil:
		return nil, err
	case file.IsDir():
		return nil, fmt.Errorf("it is a folder; name a file, such as %s", filepath.Join(s.path, "lab.db"))
	case !file.Mode().IsRegular():
		return nil, errors.New("it is not an ordinary file")
	case file.Size() == 0:
		return nil, errMissing
	}
	return file, nil
}

func (s *Store) openDatabase(file fs.FileInfo) (*database, error) {
	if err := s.inspectStranger(); err != nil {
		return nil, err
	}
	options := url.Values{"_query_only": {"1"}}
	frozen := s.frozen()
	if frozen {
		options.Set("immutable", "1")
	}
	reader, err := openSQLite(s.path, options)
	if err != nil {
		return nil, err
	}
	reader.SetMaxOpenConns(4)
	reader.SetMaxIdleConns(4)
	db := &database{file: file, frozen: frozen, reader: reader}
	version, err := recognise(reader)
	if err == nil && version < len(migrations) {
		err = s.upgrade()
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return db, nil
}

// frozen reports whether reading in WAL mode would need files that could not be made, or removed afterwards.
func (s *Store) frozen() bool {
	_, err := os.Stat(s.path + "-wal")
	return err != nil && s.writable() != nil
}

func (s *Store) writer() (db *sql.DB, err error) {
	if s.open.writer == nil {
		s.open.writer, err = s.openWriter()
	}
	return s.open.writer, err
}

func (s *Store) openWriter() (*sql.DB, error) {
	if err := s.writable(); err != nil {
		return nil, err
	}
	if err := s.makeLocks(); err != nil {
		return nil, err
	}
	db, err := openSQLite(s.path, url.Values{"_txlock": {"immediate"}, "_synchronous": {"FULL"}, "_foreign_keys": {"1"}})
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

func (s *Store) writable() error {
	for _, path := range []string{filepath.Dir(s.path), s.path} {
		if err := unix.Access(path, unix.W_OK); err != nil {
			return &fs.PathError{Op: "write to", Path: path, Err: err}
		}
	}
	return nil
}

// openSQLite opens a file that exists. The URL escapes ?, # and % in its path.
func openSQLite(path string, options url.Values) (*sql.DB, error) {
	options.Set("mode", "rw")
	options.Set("_busy_timeout", busyStep)
	options.Set("_stmt_cache_size", "16")
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}
	return sql.Open("sqlite3", dsn.String())
}

// read calls query, unless the store is missing. Query may be called again, so it must start afresh.
func (s *Store) read(ctx context.Context, query func(db *sql.DB) error) error {
	s.changes.attach()
	err := s.persist(ctx, func() error {
		db, err := s.connect(false)
		if err != nil {
			return err
		}
		return query(db)
	})
	if errors.Is(err, errMissing) {
		return nil
	}
	return err
}

// write commits what change does, or none of it, and then wakes readers.
func (s *Store) write(ctx context.Context, change func(tx *sql.Tx) error) error {
	err := s.persist(ctx, func() error {
		db, err := s.connect(true)
		if err != nil {
			return err
		}
		return transact(db, change)
	})
	if err == nil {
		s.changes.announce()
	}
	return err
}

func transact(db *sql.DB, change func(tx *sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit, and before one the first error says more
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// persist repeats try while another process has the file locked. It tries once
// even if ctx has ended, so that a run that is stopped still gets its last commit.
func (s *Store) persist(ctx context.Context, try func() error) error {
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		err := try()
		switch {
		case !busy(err) || time.Since(began) > patience:
			return s.fault(err)
		case ctx.Err() != nil:
			return fmt.Errorf("store %s is locked by another process: %w", s.path, ctx.Err())
		}
	}
}

// each calls scan for every row of a query.
func each(db querier, scan func(rows *sql.Rows) error, query string, args ...any) error {
	rows, err := db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// column returns the one column of a query's rows.
func column[T any](db querier, query string, args ...any) ([]T, error) {
	var values []T
	err := each(db, func(rows *sql.Rows) error {
		var v T
		err := rows.Scan(&v)
		values = append(values, v)
		return err
	}, query, args...)
	return values, err
}

// A querier is a pool or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}
