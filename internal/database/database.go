// Package database is the SQLite file beneath package store and the queue: its
// connections, schema and transactions, and the rows that both of them write.
//
// Any number of processes share the file. Reading never creates it: a missing
// one reads as empty. Beside it lies a folder of locks, which show whether a
// supervisor, a daemon or a submitter is alive. That folder also holds the file
// that writers touch to wake readers.
package database

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// DefaultPath is where the lab command keeps its store, below the current folder.
const DefaultPath = ".lab/lab.db"

// maxReaders bounds the connections that one process reads through at once.
const maxReaders = 4

// errMissing says that the store has not been created yet.
var errMissing = errors.New("it does not exist")

// A DB is the database at one path. It is safe for concurrent use.
type DB struct {
	path    string
	watcher *watcher

	mu   sync.Mutex   // guards open
	open *connections // nil until the file exists and has been recognised
}

// connections are those to one file. The path may since have come to name another.
type connections struct {
	file    fs.FileInfo
	reader  *sql.DB
	writers map[syncMode]*sql.DB // each is opened when it is first needed

	// snapshot is set if the reader does not see later commits.
	snapshot bool
	// hadWAL is whether the write-ahead log existed when the snapshot was taken.
	hadWAL bool
	// copyFolder holds the upgraded copy that the reader reads, if there is one.
	copyFolder string
}

// Open returns the database at an absolute path that is no link. It touches no file, so errors show at first use.
func Open(path string) *DB {
	db := &DB{path: path}
	db.watcher = newWatcher(db.LockPath(changedFile))
	return db
}

// Path returns the absolute path of the database's file.
func (db *DB) Path() string { return db.path }

// Close closes the connections. It flushes first, so that whatever this process
// has reported of an ended run is in the file itself once the process exits.
func (db *DB) Close() error {
	db.watcher.close()
	db.Flush()
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.disconnect()
}

// disconnect closes the connections. The caller holds mu.
func (db *DB) disconnect() error {
	open := db.open
	if open == nil {
		return nil
	}
	db.open = nil
	err := open.reader.Close()
	for _, writer := range open.writers {
		err = errors.Join(err, writer.Close())
	}
	if open.copyFolder != "" {
		err = errors.Join(err, os.RemoveAll(open.copyFolder))
	}
	return err
}

// reader returns the pool of connections for queries.
func (db *DB) reader() (*sql.DB, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if err := db.connect(); err != nil {
		return nil, err
	}
	return db.open.reader, nil
}

// writer returns the pool of one connection for transactions.
func (db *DB) writer(mode syncMode) (*sql.DB, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if err := db.connect(); err != nil {
		return nil, err
	}
	if db.open.writers[mode] == nil {
		writer, err := db.openWriter(mode)
		if err != nil {
			return nil, err
		}
		db.open.writers[mode] = writer
	}
	return db.open.writers[mode], nil
}

// connect makes db.open the connections to the file that the path names now. It
// looks each time, so that a daemon or a poller follows a store that was deleted
// and made anew. The caller holds mu.
func (db *DB) connect() error {
	file, err := db.stat()
	if err == nil && db.isCurrent(file) {
		return nil
	}
	_ = db.disconnect() // the old connections have nothing to write, or nowhere to write it
	if err != nil {
		return err
	}
	db.open, err = db.openConnections(file)
	return err
}

// isCurrent reports whether the open connections show what the file holds now.
func (db *DB) isCurrent(file fs.FileInfo) bool {
	open := db.open
	if open == nil || !os.SameFile(file, open.file) {
		return false
	}
	if !open.snapshot {
		return true
	}
	unchanged := file.ModTime().Equal(open.file.ModTime()) && db.hasWAL() == open.hadWAL
	return unchanged && db.checkWritable() != nil
}

// stat returns the file that the path names, or why it cannot be a store.
func (db *DB) stat() (fs.FileInfo, error) {
	if errNoSQLite != nil {
		return nil, errNoSQLite
	}
	file, err := os.Stat(db.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// A new store would replace the link, and not create its target.
		if target, err := os.Readlink(db.path); err == nil {
			return nil, fmt.Errorf("it is a link to %s, which does not exist; name that file, or create it empty", target)
		}
		return nil, errMissing
	case err != nil:
		return nil, err
	case file.IsDir():
		return nil, fmt.Errorf("it is a folder; name a file, such as %s", filepath.Join(db.path, "lab.db"))
	case !file.Mode().IsRegular():
		return nil, errors.New("it is not an ordinary file")
	case file.Size() == 0:
		return nil, errMissing
	}
	return file, nil
}

// openConnections opens a file for reading, and upgrades it if its schema is old.
func (db *DB) openConnections(file fs.FileInfo) (*connections, error) {
	if err := db.checkUnfamiliarFile(); err != nil {
		return nil, err
	}
	readOnly := db.checkWritable() != nil
	open := &connections{file: file, writers: map[syncMode]*sql.DB{}, hadWAL: db.hasWAL()}
	// To read in WAL mode, SQLite makes two files beside the database. Where it
	// could not make or remove them, it is told that the database never changes.
	immutable := readOnly && !open.hadWAL
	reader, err := openReader(db.path, immutable)
	if err != nil {
		return nil, err
	}
	open.reader = reader
	open.snapshot = immutable

	version, err := schemaVersion(reader)
	switch {
	case err != nil || version == len(migrations):
	case readOnly:
		err = open.readUpgradedCopy(db.path, immutable)
	default:
		err = db.upgrade()
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return open, nil
}

func (db *DB) hasWAL() bool {
	_, err := os.Stat(db.path + "-wal")
	return err == nil
}

func (db *DB) checkWritable() error {
	for _, path := range []string{filepath.Dir(db.path), db.path} {
		if err := unix.Access(path, unix.W_OK); err != nil {
			return &fs.PathError{Op: "write to", Path: path, Err: err}
		}
	}
	return nil
}

func openReader(path string, immutable bool) (*sql.DB, error) {
	reader, err := openSQLite(path, url.Values{"_query_only": {"1"}, "immutable": {fmt.Sprint(immutable)}})
	if err != nil {
		return nil, err
	}
	reader.SetMaxOpenConns(maxReaders)
	reader.SetMaxIdleConns(maxReaders)
	return reader, nil
}

// A syncMode says when a commit reaches the disk. It is a value of SQLite's pragma synchronous.
type syncMode string

const (
	syncAtCommit syncMode = "FULL"
	syncLater    syncMode = "NORMAL" // with the next commit that is synced, or the next flush
)

func (db *DB) openWriter(mode syncMode) (*sql.DB, error) {
	if err := db.checkWritable(); err != nil {
		return nil, err
	}
	if err := db.makeLockFolder(); err != nil {
		return nil, err
	}
	// By default go-sqlite3 syncs only at checkpoints and ignores foreign keys. A
	// deferred transaction could also find the store busy half-way through.
	writer, err := openSQLite(db.path, url.Values{"_txlock": {"immediate"}, "_synchronous": {string(mode)}, "_foreign_keys": {"1"}})
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	return writer, nil
}

// openSQLite opens a file that exists.
func openSQLite(path string, options url.Values) (*sql.DB, error) {
	options.Set("mode", "rw")
	options.Set("_busy_timeout", fmt.Sprint(busyStep.Milliseconds()))
	options.Set("_stmt_cache_size", "16")
	// The URL escapes ?, # and % in the path, which would otherwise name another file.
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}
	return sql.Open(driverName, dsn.String())
}
