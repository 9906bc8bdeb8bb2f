package database

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"slices"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// An Origin says how a run comes to be in the store.
type Origin struct {
	Owner    string // the supervisor that will carry it out; empty for the daemon
	Imported bool   // it was carried out elsewhere
}

// An Inserter stores runs in one transaction. A script is stored once, however many runs it has.
type Inserter struct {
	Tx *sql.Tx

	// These are of the last run's script. The runs of a suite share a text that
	// grows with their number, so hashing it for each would take quadratic time.
	script string
	hash   []byte
}

// Insert stores a run without its records and log, and returns its new id.
func (in *Inserter) Insert(run runs.Run, origin Origin) (id int64, err error) {
	if in.hash == nil || run.Script != in.script {
		hash := sha256.Sum256([]byte(run.Script))
		if _, err := in.Tx.Exec(`INSERT OR IGNORE INTO script VALUES (?, ?)`, hash[:], run.Script); err != nil {
			return 0, err
		}
		in.script = run.Script
		in.hash = hash[:]
	}
	request := run.Request
	request.Script = ""
	started := sql.NullInt64{Int64: run.Started.UnixNano(), Valid: !run.Started.IsZero()}
	updated := cmp.Or(run.Ended, run.Submitted)
	err = in.Tx.QueryRow(`INSERT INTO run (
			uid, group_id, kind, name, mode, status, message, owner, imported, recommended_threads,
			submitted, started, updated, script, request, machine, key_format, finding)
		VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		run.UID, run.Group, run.Kind, run.Name, run.Mode, run.Status, run.Message, origin.Owner, origin.Imported, run.RecommendedThreads,
		run.Submitted.UnixNano(), started, updated.UnixNano(), in.hash, JSON(request), JSON(run.Machine), JSON(run.KeyFormat), JSON(run.Finding),
	).Scan(&id)
	if err != nil {
		return 0, err
	}
	return id, PutResult(in.Tx, id, run.Result)
}

// PutResult replaces a run's result. It also stores a brief form for lists.
func PutResult(tx *sql.Tx, id int64, result lab.Result) error {
	_, err := tx.Exec(`INSERT INTO result VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET brief = ?2, json = ?3`, id, JSON(brief(result)), JSON(result))
	return err
}

// brief returns a result without the parts that can run to megabytes.
func brief(result lab.Result) lab.Result {
	result.State = nil
	result.Sets = slices.Clone(result.Sets)
	for i := range result.Sets {
		result.Sets[i].Outcomes = nil
		result.Sets[i].Model = nil
	}
	result.Workloads = slices.Clone(result.Workloads)
	for i, workload := range result.Workloads {
		result.Workloads[i] = brief(workload)
	}
	return result
}

// JSON returns an argument for a statement, which stores the value as JSON text.
func JSON[T any](value T) driver.Valuer { return jsonArgument[T]{value} }

type jsonArgument[T any] struct{ value T }

func (a jsonArgument[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(a.value)
	return string(text), err
}
