package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"time"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/gofrs/flock"
)

// A Lease is a supervisor's right to write runs. When it is released or its
// process dies, those of its runs that have not ended read as interrupted.
type Lease struct {
	queue *Queue
	owner string // the name of the lock, which is also in the owner column of its runs
	lock  *flock.Flock
}

// Lease creates the store if need be, and returns a new lease.
func (q *Queue) Lease(ctx context.Context) (*Lease, error) {
	if err := q.db.Create(ctx); err != nil {
		return nil, err
	}
	owner := "lease-" + rand.Text()
	lock, err := q.db.Lock(ctx, owner)
	if err != nil {
		return nil, q.db.Wrap(err)
	}
	return &Lease{queue: q, owner: owner, lock: lock}, nil
}

// Release ends the lease.
func (l *Lease) Release() {
	os.Remove(l.lock.Path())
	l.lock.Close()
	l.queue.db.WakeReaders()
}

// Add queues the runs as one group for the holder of the lease, and returns them as stored.
func (l *Lease) Add(ctx context.Context, drafts ...runs.Run) ([]runs.Run, error) {
	return l.queue.add(ctx, l.owner, drafts)
}

// Claim marks a queued run as running under the lease, unless another run is
// ahead of it: then it returns that one's id. A run that is no longer queued is
// left as it is.
func (l *Lease) Claim(ctx context.Context, id int64) (ahead int64, err error) {
	db := l.queue.db
	// Waiting must not commit, or those who wait would wake each other without end.
	ahead, err = l.Ahead(ctx, id)
	if ahead != 0 || err != nil {
		return ahead, err
	}
	// Waiting for the disk takes longer than a small run does. If a power cut undoes
	// the claim, the run is queued again, and had stored nothing yet.
	err = db.WriteUnsynced(ctx, func(tx *sql.Tx) error {
		if err := db.Reap(tx); err != nil {
			return err
		}
		// Only the answer inside the transaction is binding.
		ahead, err = l.runAhead(tx, id)
		if ahead != 0 || err != nil {
			return err
		}
		_, err := tx.Exec(`UPDATE run SET status = 'running', owner = ?1, started = ?2, updated = ?2 WHERE id = ?3 AND status = 'queued'`,
			l.owner, time.Now().UnixNano(), id)
		return err
	})
	return ahead, err
}

// Ahead returns the id of a run that would keep Claim from starting the given one now, or 0.
func (l *Lease) Ahead(ctx context.Context, id int64) (ahead int64, err error) {
	err = l.queue.db.Read(ctx, func(q database.Querier) error {
		ahead, err = l.runAhead(q, id)
		return err
	})
	return ahead, err
}

// runAhead returns the id of a run that must end before the given one starts, or 0.
// That is a running run, or an older queued one that someone is there to start:
// a run that waits for a daemon holds up no other while no daemon serves.
// A Go test holds up no other Go test, since neither measures anything.
func (l *Lease) runAhead(q database.Querier, id int64) (int64, error) {
	db := l.queue.db
	dead, err := db.DeadOwners(q)
	if err != nil {
		return 0, err
	}
	served, err := db.IsLocked(daemonLock)
	if err != nil {
		return 0, err
	}
	ids, err := database.Column[int64](q, `SELECT id FROM (
			SELECT id, owner, kind FROM run WHERE status = 'running'
			UNION ALL SELECT id, owner, kind FROM run WHERE status = 'queued' AND id < ?1 AND (?2 OR owner IS NOT NULL))
		WHERE coalesce(owner, '') NOT IN (SELECT value FROM json_each(?3))
			AND (SELECT status FROM run WHERE id = ?1) = 'queued'
			AND NOT (kind = 'test' AND (SELECT kind FROM run WHERE id = ?1) = 'test')
		LIMIT 1`, id, served, database.JSONList(dead))
	if len(ids) == 0 {
		return 0, err
	}
	return ids[0], err
}

// Commit stores an update of a run that was claimed under the lease.
func (l *Lease) Commit(ctx context.Context, id int64, u runs.Update) error {
	return l.queue.db.Write(ctx, func(tx *sql.Tx) error {
		owned, err := database.Column[int64](tx, `UPDATE run SET updated = ? WHERE id = ? AND owner = ? RETURNING id`,
			time.Now().UnixNano(), id, l.owner)
		if err != nil {
			return err
		}
		if len(owned) == 0 {
			return fmt.Errorf("run %d was taken out of it while it ran", id)
		}
		if err := database.AppendOutput(tx, id, u.Records, u.Log); err != nil {
			return err
		}
		if u.Result == nil {
			return nil
		}
		if err := database.PutResult(tx, id, *u.Result); err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE run SET revision = revision + 1, recommended_threads = ?, finding = ? WHERE id = ?`,
			u.RecommendedThreads, database.JSON(u.Finding), id)
		if err != nil || !u.Final() {
			return err
		}
		return l.end(tx, id, lab.Stop{Status: u.Result.Status, Message: u.Result.Message})
	})
}

// End ends a run whose worker gave no verdict. Its last checkpoint stands as its result.
func (l *Lease) End(ctx context.Context, id int64, why lab.Stop) error {
	return l.queue.db.Write(ctx, func(tx *sql.Tx) error { return l.end(tx, id, why) })
}

func (l *Lease) end(tx *sql.Tx, id int64, why lab.Stop) error {
	_, err := tx.Exec(`UPDATE run SET status = ?, message = ?, owner = NULL, updated = ? WHERE id = ? AND owner = ?`,
		why.Status, why.Message, time.Now().UnixNano(), id, l.owner)
	return err
}
