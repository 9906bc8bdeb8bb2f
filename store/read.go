package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Get returns one run, with its script. The error wraps runs.ErrNotFound if there is none.
func (s *Store) Get(ctx context.Context, id int64) (runs.Run, error) {
	found, err := s.list(ctx, runs.Filter{ID: id, Limit: 1}, `(SELECT text FROM script WHERE hash = script)`)
	if err != nil {
		return runs.Run{}, err
	}
	if len(found) == 0 || found[0].ID != id {
		return runs.Run{}, s.notFound(id)
	}
	return found[0], nil
}

func (s *Store) notFound(id int64) error {
	return fmt.Errorf("%w: %s holds no run %d; `lab history` lists those that it has", runs.ErrNotFound, s.path, id)
}

// List returns the runs that the filter selects, newest first, without their scripts.
func (s *Store) List(ctx context.Context, f runs.Filter) ([]runs.Run, error) {
	return s.list(ctx, f, `''`)
}

func (s *Store) list(ctx context.Context, f runs.Filter, script string) (found []runs.Run, err error) {
	result := "json"
	if f.Brief {
		result = "brief"
	}
	err = s.read(ctx, func(db *sql.DB) error {
		found = []runs.Run{}
		return s.scan(db, f, `id, uid, name, mode, status, message, owner, records, recommended_threads,
			submitted, started, updated, request, machine, (SELECT `+result+` FROM result WHERE result.run = id), `+script,
			func(rows *sql.Rows, dead []string) error {
				run, err := scanRun(rows, dead)
				found = append(found, run)
				return err
			})
	})
	return found, err
}

// Mark returns how far the newest run that the filter selects has got. Its ID is 0 if there is none.
func (s *Store) Mark(ctx context.Context, f runs.Filter) (mark runs.Mark, err error) {
	f.Limit = 1
	err = s.read(ctx, func(db *sql.DB) error {
		return s.scan(db, f, `id, status, owner, revision, records`, func(rows *sql.Rows, dead []string) error {
			var owner sql.NullString
			err := rows.Scan(&mark.ID, &mark.Status, &owner, &mark.Revision, &mark.Records)
			if slices.Contains(dead, owner.String) {
				mark.Status = lab.Interrupted
			}
			return err
		})
	})
	return mark, err
}

// Count returns how many runs the filter selects, whatever its limit.
func (s *Store) Count(ctx context.Context, f runs.Filter) (n int64, err error) {
	err = s.read(ctx, func(db *sql.DB) error {
		dead, err := s.deadOwners(db)
		if err != nil {
			return err
		}
		where, args := selection(f, dead)
		return db.QueryRow(`SELECT count(*) FROM run`+where, args...).Scan(&n)
	})
	return n, err
}

// scan calls row with the given columns of each selected run, newest first.
func (s *Store) scan(db querier, f runs.Filter, columns string, row func(rows *sql.Rows, dead []string) error) error {
	dead, err := s.deadOwners(db)
	if err != nil {
		return err
	}
	where, args := selection(f, dead)
	query := `SELECT ` + columns + ` FROM run` + where + ` ORDER BY id DESC`
	if f.Limit > 0 {
		query += fmt.Sprintf(` LIMIT %d`, f.Limit)
	}
	return each(db, func(rows *sql.Rows) error { return row(rows, dead) }, query, args...)
}

// selection returns the WHERE clause of a filter. The runs of dead owners count as interrupted.
func selection(f runs.Filter, dead []string) (where string, args []any) {
	and := func(clause string, values ...any) {
		if where == "" {
			where = " WHERE " + clause
		} else {
			where += " AND " + clause
		}
		args = append(args, values...)
	}
	if f.ID != 0 {
		and(`id = ?`, f.ID)
	}
	if f.Before != 0 {
		and(`id < ?`, f.Before)
	}
	if f.Name != "" {
		and(`name = ?`, f.Name)
	}
	switch {
	case f.Status == "":
	case len(dead) == 0:
		and(`status = ?`, f.Status)
	case f.Status == lab.Interrupted:
		and(`(status = ? OR owner IN (SELECT value FROM json_each(?)))`, f.Status, jsonList(dead))
	default:
		and(`status = ? AND coalesce(owner, '') NOT IN (SELECT value FROM json_each(?))`, f.Status, jsonList(dead))
	}
	return where, args
}

func scanRun(rows *sql.Rows, dead []string) (runs.Run, error) {
	var (
		run                         runs.Run
		head                        lab.Result // the columns, which outrank the checkpoint's copy
		owner                       sql.NullString
		submitted, started, updated sql.NullInt64
		request, machine, result    sql.RawBytes
	)
	err := rows.Scan(&run.ID, &run.UID, &head.Name, &head.Mode, &head.Status, &head.Message, &owner, &run.Records,
		&run.RecommendedThreads, &submitted, &started, &updated, &request, &machine, &result, &run.Script)
	if err != nil {
		return run, err
	}
	err = errors.Join(json.Unmarshal(request, &run.Request), json.Unmarshal(machine, &run.Machine), json.Unmarshal(result, &run.Result))
	if err != nil {
		return run, fmt.Errorf("run %d is corrupt: %w", run.ID, err)
	}
	run.Name, run.Mode, run.Status, run.Message = head.Name, head.Mode, head.Status, head.Message
	if slices.Contains(dead, owner.String) {
		run.Status, run.Message = lab.Interrupted, diedMessage
	}
	run.Submitted, run.Started = timeOf(submitted), timeOf(started)
	if run.Status.Done() {
		run.Ended = timeOf(updated)
	}
	return run, nil
}

func timeOf(ns sql.NullInt64) time.Time {
	if !ns.Valid {
		return time.Time{}
	}
	return time.Unix(0, ns.Int64).UTC()
}

func nanoseconds(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixNano(), Valid: !t.IsZero()}
}
