package database

// A commit goes to SQLite's write-ahead log, which is a second file. SQLite moves
// the log into the database only when the log is long or the last connection
// closes, and an idle daemon keeps a connection open. People copy the database
// alone, as a CI artifact for instance, so the log is flushed whenever no run is
// active: by the writer after its commit, and by any process before it exits.
// The second matters because a reader can see a commit before its writer has flushed.

import (
	"database/sql"
	"time"
)

const (
	// flushWait bounds the wait for another process that is flushing. It has to write and sync megabytes.
	flushWait = 5 * time.Second
	// readerWait bounds the wait for a reader of older data, which keeps the end
	// of the log from being moved. One of ours that takes longer will flush when
	// it closes, and another program's may never finish.
	readerWait  = 100 * time.Millisecond
	flushPeriod = 2 * time.Millisecond
)

// Flush makes the database's own file hold every commit, unless a run is active.
// It reports no error: the commits are safe in the log, and the next flush tries again.
func (db *DB) Flush() {
	pool := db.flushablePool()
	if pool == nil {
		return
	}
	began := time.Now()
	for db.isIdle(pool) {
		// A passive checkpoint holds up no reader and no writer.
		var contended bool
		var logged, moved int64
		err := pool.QueryRow(`PRAGMA wal_checkpoint(PASSIVE)`).Scan(&contended, &logged, &moved)
		limit := readerWait
		if contended {
			limit = flushWait
		}
		complete := !contended && moved == logged
		if err != nil || complete || time.Since(began) > limit {
			return
		}
		time.Sleep(flushPeriod)
	}
}

// flushablePool returns connections that can flush, or nil. It opens none.
func (db *DB) flushablePool() *sql.DB {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.open == nil || db.open.snapshot {
		return nil
	}
	return db.open.reader // query_only does not forbid a checkpoint
}

// isIdle reports whether no live supervisor has a run to finish.
func (db *DB) isIdle(q Querier) bool {
	live, _, err := db.owners(q)
	return err == nil && len(live) == 0
}
