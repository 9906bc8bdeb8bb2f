package queue

// The runs of a comparison take turns, so they are all running at once. They still
// measure one at a time, and keep every other run of the store waiting.

import (
	"context"
	"database/sql"
	"time"

	"github.com/contentionlab/contentionlab/internal/database"
)

// ClaimRest marks all the queued runs of the lease as running, if one of its runs is
// running already. It returns how many of its runs are then running.
func (l *Lease) ClaimRest(ctx context.Context) (running int, err error) {
	const isRunning = `FROM run WHERE owner = ?1 AND +status = 'running'`
	err = l.queue.db.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE run SET status = 'running', started = ?2, updated = ?2
			WHERE owner = ?1 AND +status = 'queued' AND EXISTS (SELECT 1 `+isRunning+`)`, l.owner, time.Now().UnixNano())
		if err != nil {
			return err
		}
		return tx.QueryRow(`SELECT count(*) `+isRunning, l.owner).Scan(&running)
	})
	return running, err
}

// AnyCancelRequested reports whether someone has asked for any of the lease's runs to be stopped.
func (l *Lease) AnyCancelRequested(ctx context.Context) (requested bool, err error) {
	err = l.queue.db.Read(ctx, func(db database.Querier) error {
		return db.QueryRow(`SELECT EXISTS (SELECT 1 FROM run WHERE owner = ? AND cancel)`, l.owner).Scan(&requested)
	})
	return requested, err
}
