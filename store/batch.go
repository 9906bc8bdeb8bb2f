package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// The kinds of batch.
const (
	recordsKind = "records"
	logKind     = "log"
)

const (
	// MaxLog is the most bytes of a run's log that are stored.
	MaxLog     = 1 << 20
	logCutLine = "[the stored log ends here, at its limit of 1 MiB]"
	// pageBytes is about how much of a run's records or log is read at a time.
	pageBytes = 1 << 20
)

// Records returns some of the records that follow the first skip of a run's,
// in order. It returns none only when there are no more.
func (s *Store) Records(ctx context.Context, id, skip int64) ([]runs.Record, error) {
	batches, first, err := s.page(ctx, id, recordsKind, skip)
	var records []runs.Record
	for _, batch := range batches {
		more, err := batch.Unpack()
		if err != nil || int64(len(more)) != batch.Count {
			return nil, s.fault(fmt.Errorf("the records of run %d are corrupt", id))
		}
		records = append(records, more...)
	}
	return records[skip-first:], err
}

// Log returns the lines that a run has printed.
func (s *Store) Log(ctx context.Context, id int64) ([]string, error) {
	var lines []string
	for {
		batches, _, err := s.page(ctx, id, logKind, int64(len(lines)))
		if len(batches) == 0 {
			return lines, err
		}
		for _, batch := range batches {
			var more []string
			if err := json.Unmarshal(batch.JSON, &more); err != nil || int64(len(more)) != batch.Count {
				return nil, s.fault(fmt.Errorf("the log of run %d is corrupt", id))
			}
			lines = append(lines, more...)
		}
	}
}

// page returns batches from the one that holds item skip+1, and how many items come before them.
func (s *Store) page(ctx context.Context, id int64, kind string, skip int64) (batches []runs.Batch, first int64, err error) {
	first = skip
	err = s.read(ctx, func(db *sql.DB) error {
		batches = nil
		rows, err := db.Query(`SELECT last, count, json FROM batch WHERE run = ? AND kind = ? AND last > ? ORDER BY last`, id, kind, skip)
		if err != nil {
			return err
		}
		defer rows.Close()
		for size := 0; size < pageBytes && rows.Next(); {
			var last int64
			var batch runs.Batch
			if err := rows.Scan(&last, &batch.Count, (*[]byte)(&batch.JSON)); err != nil {
				return err
			}
			first = min(first, last-batch.Count)
			batches = append(batches, batch)
			size += len(batch.JSON)
		}
		return rows.Err()
	})
	if err != nil {
		return nil, skip, err
	}
	return batches, first, nil
}

// A tail is how much of a run's records and log is stored.
type tail struct {
	run                         int64
	records, logLines, logBytes int64
}

// extend appends records and lines to the run's. Lines past MaxLog are left out.
func (t *tail) extend(tx *sql.Tx, records runs.Batch, log []string) error {
	before := *t
	if err := t.insert(tx, recordsKind, &t.records, records); err != nil {
		return err
	}
	log = t.fit(log)
	if err := t.insert(tx, logKind, &t.logLines, runs.Batch{Count: int64(len(log)), JSON: []byte(jsonList(log))}); err != nil {
		return err
	}
	if *t == before {
		return nil
	}
	_, err := tx.Exec(`UPDATE run SET records = ?, log_lines = ?, log_bytes = ? WHERE id = ?`, t.records, t.logLines, t.logBytes, t.run)
	return err
}

func (t *tail) insert(tx *sql.Tx, kind string, stored *int64, batch runs.Batch) error {
	if batch.Count == 0 {
		return nil
	}
	*stored += batch.Count
	_, err := tx.Exec(`INSERT INTO batch VALUES (?, ?, ?, ?, ?)`, t.run, kind, *stored, batch.Count, string(batch.JSON))
	return err
}

// fit returns what there is room for of the lines, and counts it.
func (t *tail) fit(lines []string) []string {
	if t.logBytes > MaxLog {
		return nil
	}
	for i, line := range lines {
		room := MaxLog - t.logBytes
		if t.logBytes += int64(len(line)) + 1; t.logBytes <= MaxLog {
			continue
		}
		kept := lines[:i:i]
		if room > 1 {
			kept = append(kept, strings.ToValidUTF8(line[:room-1], ""))
		}
		return append(kept, logCutLine)
	}
	return lines
}
