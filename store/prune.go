package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Finished returns the ids of the runs that the filter selects and that have
// ended, newest first. It leaves out the newest keep of them and, unless
// endedBy is zero, those that ended later.
func (s *Store) Finished(ctx context.Context, f runs.Filter, keep int, endedBy time.Time) (ids []int64, err error) {
	err = s.read(ctx, func(db *sql.DB) error {
		ids = nil
		kept := 0
		return s.scan(db, f, `id, status, owner, updated`, func(rows *sql.Rows, dead []string) error {
			var id, updated int64
			var status lab.Status
			var owner sql.NullString
			err := rows.Scan(&id, &status, &owner, &updated)
			switch {
			case !status.Done() && !slices.Contains(dead, owner.String):
			case kept < keep:
				kept++
			case endedBy.IsZero() || !time.Unix(0, updated).After(endedBy):
				ids = append(ids, id)
			}
			return err
		})
	})
	return ids, err
}

// Delete deletes those of the runs that have ended, with their records and
// logs, and gives the space back to the disk.
func (s *Store) Delete(ctx context.Context, ids []int64) error {
	for i, some := range slices.Collect(slices.Chunk(ids, 4000)) {
		if i > 0 {
			time.Sleep(breather)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.write(ctx, func(tx *sql.Tx) error { return s.delete(tx, some) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) delete(tx *sql.Tx, ids []int64) error {
	if err := s.reap(tx); err != nil {
		return err
	}
	scripts, err := column[[]byte](tx, `DELETE FROM run
		WHERE id IN (SELECT value FROM json_each(?)) AND status NOT IN ('queued', 'running') RETURNING script`, jsonList(ids))
	if err != nil {
		return err
	}
	for _, hash := range slices.CompactFunc(scripts, slices.Equal) {
		if _, err := tx.Exec(`DELETE FROM script WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM run WHERE script = ?1)`, hash); err != nil {
			return err
		}
	}
	// The pragma frees one page for each row that is read from it.
	return each(tx, func(*sql.Rows) error { return nil }, `PRAGMA incremental_vacuum`)
}
