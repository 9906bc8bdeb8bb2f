package database

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	// lockTimeout is how long a statement waits for another process's lock.
	lockTimeout = time.Minute
	// busyStep is how much of that wait SQLite does at a time. It is short
	// because a context cannot interrupt SQLite's busy handler.
	busyStep = 20 * time.Millisecond
)

// A Querier is a pool of connections or a transaction.
type Querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
	QueryRow(query string, args ...any) *sql.Row
}

// Read calls query, unless the store is missing. While the store is busy it
// calls query again, so query must start afresh each time.
func (db *DB) Read(ctx context.Context, query func(q Querier) error) error {
	db.watcher.attach()
	err := db.retry(ctx, func() error {
		reader, err := db.reader()
		if err != nil {
			return err
		}
		return query(reader)
	})
	if errors.Is(err, errMissing) {
		return nil
	}
	return err
}

// Write commits all that change does, or none of it, and then wakes readers.
// Only the start of a transaction can find the store busy, so change is called at most once.
func (db *DB) Write(ctx context.Context, change func(tx *sql.Tx) error) error {
	return db.write(ctx, syncAtCommit, change)
}

// WriteUnsynced is like Write, but does not wait for the disk. The death of a process
// cannot undo the commit, but a power cut can, unless a Write has followed it.
func (db *DB) WriteUnsynced(ctx context.Context, change func(tx *sql.Tx) error) error {
	return db.write(ctx, syncLater, change)
}

func (db *DB) write(ctx context.Context, mode syncMode, change func(tx *sql.Tx) error) error {
	err := db.retry(ctx, func() error {
		writer, err := db.writer(mode)
		if err != nil {
			return err
		}
		return transact(writer, change)
	})
	if err != nil {
		return err
	}
	db.Flush()
	db.WakeReaders()
	return nil
}

func transact(pool *sql.DB, change func(tx *sql.Tx) error) error {
	tx, err := pool.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit, and before one the first error says more
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// retry repeats try while another process has the file locked. It tries once
// even if ctx has ended, so that a run that is stopped still gets its last commit.
func (db *DB) retry(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(lockTimeout)
	for {
		err := try()
		if !isBusy(err) || time.Now().After(deadline) {
			return db.Wrap(err)
		}
		if ctx.Err() != nil {
			return fmt.Errorf("store %s is locked by another process: %w", db.path, ctx.Err())
		}
		time.Sleep(time.Millisecond)
	}
}

// EachRow calls scan for every row of a query.
func EachRow(q Querier, scan func(rows *sql.Rows) error, query string, args ...any) error {
	rows, err := q.Query(query, args...)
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

// Column returns the values of a query that has one column.
func Column[T any](q Querier, query string, args ...any) ([]T, error) {
	var values []T
	err := EachRow(q, func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(&value)
		values = append(values, value)
		return err
	}, query, args...)
	return values, err
}

// JSONList encodes a list, so that one parameter of a statement can carry it to json_each.
func JSONList[T string | int64](items []T) string {
	if len(items) == 0 {
		return "[]"
	}
	text, _ := json.Marshal(items) // strings and integers cannot fail
	return string(text)
}
