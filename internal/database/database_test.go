package database

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// create returns a new, empty store.
func create(t *testing.T) *DB {
	db := Open(filepath.Join(t.TempDir(), "lab.db"))
	t.Cleanup(func() { check(t, db.Close()) })
	check(t, db.Create(t.Context()))
	return db
}

func readNumber(ctx context.Context, db *DB, query string) (n int, err error) {
	err = db.Read(ctx, func(q Querier) error { return q.QueryRow(query).Scan(&n) })
	return n, err
}

func TestCommitsAreSyncedThroughTheDrivesCache(t *testing.T) {
	var synchronous, fullfsync int
	check(t, create(t).Write(t.Context(), func(tx *sql.Tx) error {
		return tx.QueryRow(`SELECT * FROM pragma_synchronous, pragma_fullfsync`).Scan(&synchronous, &fullfsync)
	}))
	const full = 2
	if synchronous != full || fullfsync != 1 {
		t.Errorf("synchronous = %d, fullfsync = %d", synchronous, fullfsync)
	}
}

func TestAMigrationIsAppliedOnceOrNotAtAll(t *testing.T) {
	db := create(t)
	check(t, db.Close())
	current := migrations
	defer func() { migrations = current }()
	const step = `INSERT INTO script VALUES (randomblob(8), '')`

	migrations = append(slices.Clip(current), step+"; nonsense")
	if _, err := readNumber(t.Context(), db, `SELECT 1`); err == nil {
		t.Error("a broken migration passed")
	}
	migrations = append(slices.Clip(current), step)
	for range 2 {
		applied, err := readNumber(t.Context(), db, `SELECT count(*) FROM script`)
		if applied != 1 || err != nil {
			t.Errorf("it was applied %d times, with error %v", applied, err)
		}
		check(t, db.Close())
	}
}

func TestACommitWakesReaders(t *testing.T) {
	writer := create(t)
	reader := Open(writer.Path())
	defer reader.Close()
	wake := make(chan struct{}, 1)
	reader.Notify(t.Context(), wake)
	<-wake
	if !reader.watcher.attached {
		t.Skip("the system has no watch to spare")
	}
	check(t, writer.Write(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO script VALUES ('hash', 'text')`)
		return err
	}))
	select {
	case <-wake:
	case <-time.After(time.Minute):
		t.Fatal("no notification")
	}
	if rows, err := readNumber(t.Context(), reader, `SELECT count(*) FROM script`); rows != 1 {
		t.Errorf("the commit was not visible when it was announced: %v", err)
	}
}

func TestMarkersShowWhatBecameOfSubmissions(t *testing.T) {
	db := create(t)
	want := func(when string, want runs.Submission) {
		t.Helper()
		if got, err := db.Submission(); got != want || err != nil {
			t.Errorf("%s: got %v, %v, want %v", when, got, err, want)
		}
	}
	want("at first", runs.Stored)
	slow := db.MarkSubmission(t.Context())
	want("while one loads", runs.Loading)
	db.MarkSubmission(t.Context()).Stored()
	want("when another overtakes it", runs.Loading)
	slow.Close()
	want("when it fails", runs.Refused)
	db.MarkSubmission(t.Context()).Stored()
	want("when the next is stored", runs.Stored)
	slow = db.MarkSubmission(t.Context())
	db.MarkSubmission(t.Context()).Close()
	slow.Stored()
	want("when the one before a failure is stored after it", runs.Refused)
	db.MarkSubmission(t.Context()).Stored()

	check(t, db.Close())
	check(t, os.RemoveAll(db.lockFolder()))
	db.MarkSubmission(t.Context()).Close()
	want("in a copy that came without its locks", runs.Refused)
}
