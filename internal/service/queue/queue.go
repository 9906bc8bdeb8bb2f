// Package queue is the protocol by which processes share the runs of a store.
//
// A submitter adds runs as queued. A supervisor takes a [Lease], claims a run
// under it, commits the run's updates and ends it. One run executes at a time in
// a store, so that two measurements do not disturb each other. Only Go tests,
// which measure nothing, execute beside each other. A run that was added under a
// lease is for that supervisor; the others are for the store's one daemon.
//
// In the SQL, a + before a column keeps SQLite from choosing that column's index.
package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"runtime"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

// A Queue is the runs of a store that have not ended. It is safe for concurrent use.
type Queue struct {
	store *store.Store
	db    *database.DB
}

// Open returns the queue of a store. It touches no file. Closing it leaves the store open.
func Open(s *store.Store) *Queue { return &Queue{store: s, db: database.Open(s.Path())} }

// Close closes the queue's connections.
func (q *Queue) Close() error { return q.db.Close() }

// Store returns the store that holds the queue.
func (q *Queue) Store() *store.Store { return q.store }

// Notify is like that of the store.
func (q *Queue) Notify(ctx context.Context, wake chan<- struct{}) { q.db.Notify(ctx, wake) }

// MarkSubmission tells polls that runs are about to be added. See [database.Marker].
func (q *Queue) MarkSubmission(ctx context.Context) *database.Marker { return q.db.MarkSubmission(ctx) }

// Flush makes the store's own file hold every commit, unless a run is active.
func (q *Queue) Flush(ctx context.Context) {
	// A DB flushes only through connections that it has, and a read opens them.
	if err := q.db.Read(ctx, func(database.Querier) error { return nil }); err == nil {
		q.db.Flush()
	}
}

// ThisMachine describes this process's machine, for the runs that it adds.
func ThisMachine() runs.Machine {
	return runs.Machine{
		CPUModel:  cpu.Model(),
		CPUs:      cpu.Usable(),
		CPUSet:    cpu.Set(),
		OS:        runtime.GOOS,
		Arch:      runtime.GOARCH,
		GoVersion: runtime.Version(),
	}
}

// Add creates the store if need be, queues the runs as one group for the daemon,
// and returns them as stored.
func (q *Queue) Add(ctx context.Context, drafts ...runs.Run) ([]runs.Run, error) {
	return q.add(ctx, "", drafts)
}

func (q *Queue) add(ctx context.Context, owner string, drafts []runs.Run) ([]runs.Run, error) {
	if err := q.db.Create(ctx); err != nil {
		return nil, err
	}
	added := slices.Clone(drafts)
	group := rand.Text()
	err := q.db.Write(ctx, func(tx *sql.Tx) error {
		inserter := database.Inserter{Tx: tx}
		for i := range added {
			run := &added[i]
			run.UID = rand.Text()
			run.Group = group
			run.Kind = cmp.Or(run.Kind, runs.Lua)
			run.Status = lab.Queued
			run.Submitted = time.Now().UTC()
			id, err := inserter.Insert(*run, database.Origin{Owner: owner})
			if err != nil {
				return err
			}
			run.ID = id
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// Next returns the id and the group of the oldest queued run that is for the daemon. The id is 0 if there is none.
func (q *Queue) Next(ctx context.Context) (id int64, group string, err error) {
	err = q.db.Read(ctx, func(db database.Querier) error {
		return database.EachRow(db, func(rows *sql.Rows) error { return rows.Scan(&id, &group) },
			`SELECT id, group_id FROM run WHERE status = 'queued' AND +owner IS NULL ORDER BY id LIMIT 1`)
	})
	return id, group, err
}

// Cancel ends those of the runs that are queued, and asks the supervisor of one
// that is running to stop it. It leaves runs that have ended as they are.
func (q *Queue) Cancel(ctx context.Context, ids ...int64) error {
	return q.db.Write(ctx, func(tx *sql.Tx) error {
		if err := q.db.Reap(tx); err != nil {
			return err
		}
		list := database.JSONList(ids)
		_, err := tx.Exec(`UPDATE run SET status = 'cancelled', message = 'cancelled before it started', owner = NULL, updated = ?
			WHERE id IN (SELECT value FROM json_each(?)) AND +status = 'queued'`, time.Now().UnixNano(), list)
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE run SET cancel = 1 WHERE id IN (SELECT value FROM json_each(?)) AND +status = 'running'`, list)
		return err
	})
}

// CancelRequested reports whether someone has asked for a running run to be stopped.
func (q *Queue) CancelRequested(ctx context.Context, id int64) (requested bool, err error) {
	err = q.db.Read(ctx, func(db database.Querier) error {
		return db.QueryRow(`SELECT EXISTS (SELECT 1 FROM run WHERE id = ? AND cancel)`, id).Scan(&requested)
	})
	return requested, err
}
