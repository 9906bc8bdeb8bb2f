package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Add creates the store if need be, queues the runs together, and returns them
// with their ids. With no owner they are the daemon's to take.
func (s *Store) Add(ctx context.Context, owner string, drafts ...runs.Run) ([]runs.Run, error) {
	if err := s.create(ctx); err != nil {
		return nil, err
	}
	added := slices.Clone(drafts)
	err := s.write(ctx, func(tx *sql.Tx) error {
		for i := range added {
			run := &added[i]
			run.UID, run.Status, run.Submitted = rand.Text(), lab.Queued, time.Now().UTC()
			if err := insert(tx, run, owner); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// insert stores a run without its records and log, and sets its id.
func insert(tx *sql.Tx, run *runs.Run, owner string) error {
	hash := sha256.Sum256([]byte(run.Script))
	if _, err := tx.Exec(`INSERT OR IGNORE INTO script VALUES (?, ?)`, hash[:], run.Script); err != nil {
		return err
	}
	bare := run.Request
	bare.Script = ""
	request, errRequest := json.Marshal(bare)
	machine, errMachine := json.Marshal(run.Machine)
	if err := errors.Join(errRequest, errMachine); err != nil {
		return err
	}
	err := tx.QueryRow(`INSERT INTO run (uid, name, mode, status, message, owner, recommended_threads, submitted, started, updated, script, request, machine)
		VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		run.UID, run.Name, run.Mode, run.Status, run.Message, owner, run.RecommendedThreads, run.Submitted.UnixNano(),
		nanoseconds(run.Started), cmp.Or(run.Ended, run.Submitted).UnixNano(), hash[:], string(request), string(machine)).Scan(&run.ID)
	if err != nil {
		return err
	}
	return putResult(tx, run.ID, &run.Result)
}

func putResult(tx *sql.Tx, id int64, result *lab.Result) error {
	brief := *result
	brief.State, brief.Sets = nil, slices.Clone(result.Sets)
	for i := range brief.Sets {
		brief.Sets[i].Outcomes, brief.Sets[i].Model = nil, nil
	}
	short, errShort := json.Marshal(brief)
	whole, errWhole := json.Marshal(result)
	if err := errors.Join(errShort, errWhole); err != nil {
		return err
	}
	_, err := tx.Exec(`INSERT INTO result VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET brief = ?2, json = ?3`, id, string(short), string(whole))
	return err
}

// Next returns the id of the oldest queued run that is the daemon's to take, or 0.
func (s *Store) Next(ctx context.Context) (id int64, err error) {
	err = s.read(ctx, func(db *sql.DB) error {
		return db.QueryRow(`SELECT coalesce((SELECT id FROM run WHERE status = 'queued' AND +owner IS NULL ORDER BY id LIMIT 1), 0)`).Scan(&id)
	})
	return id, err
}

// Claim marks a queued run as running under owner, unless another is ahead of
// it: then it returns that one's id. Runs start one at a time, oldest first,
// but one that waits for a daemon holds up no other while none serves.
// A run that is no longer queued is left as it is.
func (s *Store) Claim(ctx context.Context, id int64, owner string) (ahead int64, err error) {
	// Waiting must not commit, or those who wait would wake each other without end.
	err = s.read(ctx, func(db *sql.DB) (err error) {
		ahead, err = s.ahead(db, id)
		return err
	})
	if ahead != 0 || err != nil {
		return ahead, err
	}
	err = s.write(ctx, func(tx *sql.Tx) (err error) {
		if err := s.reap(tx); err != nil {
			return err
		}
		if ahead, err = s.ahead(tx, id); ahead != 0 || err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE run SET status = 'running', owner = ?1, started = ?2, updated = ?2 WHERE id = ?3 AND status = 'queued'`,
			owner, time.Now().UnixNano(), id)
		return err
	})
	return ahead, err
}

func (s *Store) ahead(db querier, id int64) (int64, error) {
	dead, err := s.deadOwners(db)
	if err != nil {
		return 0, err
	}
	served, err := s.held(daemonLock)
	if err != nil {
		return 0, err
	}
	ids, err := column[int64](db, `SELECT id FROM (
			SELECT id, owner FROM run WHERE status = 'running'
			UNION ALL SELECT id, owner FROM run WHERE status = 'queued' AND id < ?1 AND (?2 OR owner IS NOT NULL))
		WHERE coalesce(owner, '') NOT IN (SELECT value FROM json_each(?3))
			AND (SELECT status FROM run WHERE id = ?1) = 'queued'
		LIMIT 1`, id, served, jsonList(dead))
	return cmp.Or(ids...), err
}

// Commit stores an update of a run that owner has claimed.
func (s *Store) Commit(ctx context.Context, id int64, owner string, u runs.Update) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		t := tail{run: id}
		err := tx.QueryRow(`UPDATE run SET updated = ? WHERE id = ? AND owner = ? RETURNING records, log_lines, log_bytes`,
			time.Now().UnixNano(), id, owner).Scan(&t.records, &t.logLines, &t.logBytes)
		if errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("run %d was taken out of it while it ran", id)
		}
		if err != nil {
			return err
		}
		if err := t.extend(tx, u.Records, u.Log); err != nil || u.Result == nil {
			return err
		}
		if err := putResult(tx, id, u.Result); err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE run SET revision = revision + 1, recommended_threads = ? WHERE id = ?`, u.RecommendedThreads, id)
		if err != nil || !u.Final() {
			return err
		}
		return end(tx, id, owner, u.Result.Status, u.Result.Message)
	})
}

// End ends a run of owner's that could not end itself. Its last checkpoint stands as its result.
func (s *Store) End(ctx context.Context, id int64, owner string, status lab.Status, message string) error {
	return s.write(ctx, func(tx *sql.Tx) error { return end(tx, id, owner, status, message) })
}

func end(tx *sql.Tx, id int64, owner string, status lab.Status, message string) error {
	_, err := tx.Exec(`UPDATE run SET status = ?, message = ?, owner = NULL, updated = ? WHERE id = ? AND owner = ?`,
		status, message, time.Now().UnixNano(), id, owner)
	return err
}

// Cancel ends the given runs that are queued, and asks the supervisor of one
// that is running to stop it. It leaves runs that have ended as they are.
func (s *Store) Cancel(ctx context.Context, ids ...int64) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		if err := s.reap(tx); err != nil {
			return err
		}
		_, err := tx.Exec(`UPDATE run SET status = 'cancelled', message = 'cancelled before it started', owner = NULL, updated = ?
			WHERE id IN (SELECT value FROM json_each(?)) AND +status = 'queued'`, time.Now().UnixNano(), jsonList(ids))
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE run SET cancel = 1 WHERE id IN (SELECT value FROM json_each(?)) AND +status = 'running'`, jsonList(ids))
		return err
	})
}

// Cancelling reports whether someone has asked for a running run to be stopped.
func (s *Store) Cancelling(ctx context.Context, id int64) (asked bool, err error) {
	err = s.read(ctx, func(db *sql.DB) error {
		return db.QueryRow(`SELECT EXISTS (SELECT 1 FROM run WHERE id = ? AND cancel)`, id).Scan(&asked)
	})
	return asked, err
}
