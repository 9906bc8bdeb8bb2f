package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// The columns that scanRun reads: runColumns, then a result and a finding.
const (
	runColumns = `id, uid, group_id, kind, name, mode, ` + statusColumn + `, ` + messageColumn + `,
		records, recommended_threads, submitted, started, updated, request, machine, key_format`
	wholeResult = `, (SELECT json FROM result WHERE result.run = id), finding`
	briefResult = `, (SELECT brief FROM result WHERE result.run = id), 'null'`
)

// Get returns one run, with its script. The error wraps runs.ErrNotFound if there is none.
func (s *Store) Get(ctx context.Context, id int64) (runs.Run, error) {
	var sel selection
	sel.where(`id = :id`, "id", id)
	found, err := selectRows(ctx, s, runColumns+wholeResult, sel, scanRun)
	if err != nil {
		return runs.Run{}, err
	}
	if len(found) == 0 {
		return runs.Run{}, s.errNoRun(id)
	}
	run := found[0]
	run.Script, err = s.scriptOf(ctx, id)
	return run, err
}

func (s *Store) errNoRun(id int64) error {
	return fmt.Errorf("%w: %s holds no run %d; `lab history` lists those that it has", runs.ErrNotFound, s.Path(), id)
}

// A script is a text, with the hash that it is stored under.
type script struct {
	hash []byte
	text string
}

// scriptOf returns the text of a run's script. It keeps the last one, because the runs of
// a suite share a text that grows with their number. A copy for each would take quadratic memory.
func (s *Store) scriptOf(ctx context.Context, id int64) (string, error) {
	last := cmp.Or(s.lastScript.Load(), &script{})
	var found *script
	err := s.db.Read(ctx, func(q database.Querier) error {
		return database.EachRow(q, func(rows *sql.Rows) error {
			found = &script{}
			return rows.Scan(&found.hash, &found.text)
		}, `SELECT script, iif(script = ?, '', (SELECT text FROM script WHERE hash = script)) FROM run WHERE id = ?`, last.hash, id)
	})
	switch {
	case err != nil:
		return "", err
	case found == nil:
		return "", s.errNoRun(id) // it has just been pruned
	case bytes.Equal(found.hash, last.hash):
		return last.text, nil
	}
	s.lastScript.Store(found)
	return found.text, nil
}

// List returns the runs that the filter selects, newest first, without their scripts.
func (s *Store) List(ctx context.Context, f runs.Filter) ([]runs.Run, error) {
	result := wholeResult
	if f.Brief {
		result = briefResult
	}
	return selectRows(ctx, s, runColumns+result, matching(f).newestFirst(f), scanRun)
}

// Group returns the runs of a group, oldest first, without their scripts. The error wraps runs.ErrNotFound if there are none.
func (s *Store) Group(ctx context.Context, group string) ([]runs.Run, error) {
	sel := selection{order: ` ORDER BY id`}
	sel.where(`group_id = :group`, "group", group)
	found, err := selectRows(ctx, s, runColumns+wholeResult, sel, scanRun)
	if err == nil && len(found) == 0 {
		return nil, fmt.Errorf("%w: %s holds no group %q", runs.ErrNotFound, s.Path(), group)
	}
	return found, err
}

// Count returns how many runs the filter selects, whatever its limit.
func (s *Store) Count(ctx context.Context, f runs.Filter) (int64, error) {
	counts, err := selectRows(ctx, s, `count(*)`, matching(f), func(rows *sql.Rows) (count int64, err error) {
		err = rows.Scan(&count)
		return count, err
	})
	if len(counts) == 0 {
		return 0, err
	}
	return counts[0], nil
}

func scanRun(rows *sql.Rows) (runs.Run, error) {
	var (
		run     runs.Run
		kind    runs.Kind
		current lab.Result // the name, mode, status and message in the run's own row

		submitted, started, updated                  sql.NullInt64
		request, machine, keyFormat, result, finding sql.RawBytes
	)
	err := rows.Scan(&run.ID, &run.UID, &run.Group, &kind, &current.Name, &current.Mode, &current.Status, &current.Message,
		&run.Records, &run.RecommendedThreads, &submitted, &started, &updated, &request, &machine, &keyFormat,
		&result, &finding)
	if err != nil {
		return run, err
	}
	err = errors.Join(
		json.Unmarshal(request, &run.Request),
		json.Unmarshal(machine, &run.Machine),
		json.Unmarshal(keyFormat, &run.KeyFormat),
		json.Unmarshal(result, &run.Result),
		json.Unmarshal(finding, &run.Finding))
	if err != nil {
		return run, fmt.Errorf("run %d is corrupt: %w", run.ID, err)
	}
	// The row outranks the last checkpoint, which still says "running" if its worker died.
	run.Kind = kind
	run.Name = current.Name
	run.Mode = current.Mode
	run.Status = current.Status
	run.Message = current.Message

	run.Submitted = timeOf(submitted)
	run.Started = timeOf(started)
	if run.Status.Done() {
		run.Ended = timeOf(updated)
	}
	return run, nil
}

func timeOf(nanoseconds sql.NullInt64) time.Time {
	if !nanoseconds.Valid {
		return time.Time{}
	}
	return time.Unix(0, nanoseconds.Int64).UTC()
}
