package store

import (
	"context"
	"database/sql"

	"github.com/contentionlab/contentionlab/lab/runs"
)

const markColumns = `id, uid, ` + statusColumn + `, revision, records`

func scanMark(rows *sql.Rows) (mark runs.Mark, err error) {
	err = rows.Scan(&mark.ID, &mark.UID, &mark.Status, &mark.Revision, &mark.Records)
	return mark, err
}

// Mark returns how far the newest run that the filter selects has got. Its ID is 0 if there is none.
func (s *Store) Mark(ctx context.Context, f runs.Filter) (runs.Mark, error) {
	f.Limit = 1
	marks, err := s.Marks(ctx, f)
	if len(marks) == 0 {
		return runs.Mark{}, err
	}
	return marks[0], nil
}

// Marks returns how far each of the runs that the filter selects has got, newest first.
func (s *Store) Marks(ctx context.Context, f runs.Filter) ([]runs.Mark, error) {
	return selectRows(ctx, s, markColumns, matching(f).newestFirst(f), scanMark)
}

// NewestGroup returns how far each run of the newest group has got, oldest
// first. Imported runs do not count. If name is not empty, nor do runs of other names.
func (s *Store) NewestGroup(ctx context.Context, name string) ([]runs.Mark, error) {
	sel := selection{order: ` ORDER BY id`}
	eligible := `NOT imported`
	if name != "" {
		eligible += ` AND name = :name`
		// The + keeps SQLite from using the index of names where that of groups is better.
		sel.where(`+name = :name`, "name", name)
	}
	sel.conditions = append(sel.conditions,
		`imported = 0`,
		`group_id = (SELECT group_id FROM run WHERE `+eligible+` ORDER BY id DESC LIMIT 1)`)
	return selectRows(ctx, s, markColumns, sel, scanMark)
}

// Submission reports whether a command has begun to submit runs that the store
// does not hold. Call it before NewestGroup, or runs that are stored in between are missed.
func (s *Store) Submission() (runs.Submission, error) { return s.db.Submission() }
