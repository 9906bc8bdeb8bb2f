package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// deletesPerTransaction keeps a large prune from holding up a run in progress for long.
const deletesPerTransaction = 4000

// Finished returns the ids of the runs that the filter selects and that have
// ended, newest first. It leaves out the newest keep of them and, unless
// endedBy is zero, those that ended later.
func (s *Store) Finished(ctx context.Context, f runs.Filter, keep int, endedBy time.Time) ([]int64, error) {
	type row struct {
		id, updated int64
		done        bool
	}
	const columns = `id, updated, ` + statusColumn + ` NOT IN ('queued', 'running')`
	selected, err := selectRows(ctx, s, columns, matching(f).newestFirst(f), func(rows *sql.Rows) (r row, err error) {
		err = rows.Scan(&r.id, &r.updated, &r.done)
		return r, err
	})
	var ids []int64
	kept := 0
	for _, run := range selected {
		switch {
		case !run.done:
		case kept < keep:
			kept++
		case endedBy.IsZero() || !time.Unix(0, run.updated).After(endedBy):
			ids = append(ids, run.id)
		}
	}
	return ids, err
}

// Delete deletes those of the runs that have ended, with their records and
// logs, and gives the space back to the disk.
func (s *Store) Delete(ctx context.Context, ids []int64) error {
	first := true
	for some := range slices.Chunk(ids, deletesPerTransaction) {
		if !first {
			time.Sleep(pauseForWriters)
		}
		first = false
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.db.Write(ctx, func(tx *sql.Tx) error { return s.deleteRuns(tx, some) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) deleteRuns(tx *sql.Tx, ids []int64) error {
	if err := s.db.Reap(tx); err != nil {
		return err
	}
	// The foreign keys delete each run's result and batches.
	scripts, err := database.Column[[]byte](tx, `DELETE FROM run
		WHERE id IN (SELECT value FROM json_each(?)) AND status NOT IN ('queued', 'running') RETURNING script`, database.JSONList(ids))
	if err != nil {
		return err
	}
	for _, hash := range slices.CompactFunc(scripts, slices.Equal) {
		if _, err := tx.Exec(`DELETE FROM script WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM run WHERE script = ?1)`, hash); err != nil {
			return err
		}
	}
	// The pragma frees one page for each row that is read from it, so Exec would free only one.
	return database.EachRow(tx, func(*sql.Rows) error { return nil }, `PRAGMA incremental_vacuum`)
}
