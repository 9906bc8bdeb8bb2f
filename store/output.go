package store

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// pageBytes is about how much of a run's records or log is in memory at a time.
const pageBytes = 1 << 20

// Records returns some of the records that follow the first skip of a run's,
// in order. It returns none only when there are no more.
func (s *Store) Records(ctx context.Context, id, skip int64) ([]runs.Record, error) {
	return s.RecordRange(ctx, id, skip, math.MaxInt64)
}

// RecordRange is like Records, but returns no more than most, and reads no further than it must.
func (s *Store) RecordRange(ctx context.Context, id, skip, most int64) ([]runs.Record, error) {
	page, err := s.readPage(ctx, id, database.RecordBatch, skip, most)
	if err != nil {
		return nil, err
	}
	var records []runs.Record
	for _, batch := range page.batches {
		more, err := batch.Unpack()
		if err != nil || int64(len(more)) != batch.Count {
			return nil, s.db.Wrap(fmt.Errorf("the records of run %d are corrupt", id))
		}
		records = append(records, more...)
	}
	records = records[page.surplus:]
	return records[:min(int64(len(records)), most)], nil
}

// Log returns the lines that a run has printed.
func (s *Store) Log(ctx context.Context, id int64) ([]string, error) {
	var lines []string
	for {
		page, err := s.readPage(ctx, id, database.LogBatch, int64(len(lines)), math.MaxInt64)
		if err != nil || len(page.batches) == 0 {
			return lines, err
		}
		for _, batch := range page.batches {
			var more []string
			err := json.Unmarshal(batch.JSON, &more)
			if err != nil || int64(len(more)) != batch.Count {
				return nil, s.db.Wrap(fmt.Errorf("the log of run %d is corrupt", id))
			}
			lines = append(lines, more...)
		}
	}
}

// A page is consecutive batches of a run's records or log.
type page struct {
	batches []runs.Batch
	surplus int64 // how many items of the first batch come before those that were asked for
}

// readPage returns batches from the one that holds item skip+1, until they have enough items or bytes.
func (s *Store) readPage(ctx context.Context, id int64, kind database.BatchKind, skip, enough int64) (page, error) {
	var p page
	err := s.db.Read(ctx, func(q database.Querier) error {
		p = page{}
		rows, err := q.Query(`SELECT last, count, json FROM batch WHERE run = ? AND kind = ? AND last > ? ORDER BY last`, id, kind, skip)
		if err != nil {
			return err
		}
		defer rows.Close()
		size := 0
		last := skip
		for size < pageBytes && last-skip < enough && rows.Next() {
			var count int64
			var text []byte
			if err := rows.Scan(&last, &count, &text); err != nil {
				return err
			}
			if len(p.batches) == 0 {
				p.surplus = max(0, skip-(last-count))
			}
			p.batches = append(p.batches, runs.Batch{Count: count, JSON: text})
			size += len(text)
		}
		return rows.Err()
	})
	return p, err
}
