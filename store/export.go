package store

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// exportVersion is the version of the export format. Adding a field does not change it.
const exportVersion = 1

// An exportLine is a line of an export. It holds either a run, with its log and
// its first page of records, or one more page of the records of the run before.
type exportLine struct {
	Version int `json:"lab_export"`
	*runs.Run
	Continues  string          `json:"continues,omitempty"` // the uid of the run before
	RecordList json.RawMessage `json:"record_list,omitempty"`
}

// Export writes the runs, which must have ended, as JSON lines that Import reads.
func (s *Store) Export(ctx context.Context, w io.Writer, ids []int64) error {
	out := bufio.NewWriterSize(w, 1<<16)
	encoder := json.NewEncoder(out)
	for _, id := range ids {
		if err := s.exportRun(ctx, encoder, id); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (s *Store) exportRun(ctx context.Context, encoder *json.Encoder, id int64) error {
	run, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if !run.Status.Done() {
		return fmt.Errorf("run %d is %s; only a run that has ended can be exported", id, run.Status)
	}
	run.Log, err = s.Log(ctx, id)
	if err != nil {
		return err
	}
	line := exportLine{Version: exportVersion, Run: &run}
	var written int64
	for ctx.Err() == nil {
		if written < run.Records {
			records, err := s.recordPage(ctx, id, written)
			if err != nil {
				return err
			}
			line.RecordList = records.JSON
			written += records.Count
		}
		if err := encoder.Encode(line); err != nil {
			return err
		}
		if written >= run.Records {
			return nil
		}
		line = exportLine{Version: exportVersion, Continues: run.UID}
	}
	return ctx.Err()
}

// recordPage returns a page of records as one batch, without decoding them. A
// batch must begin right after the first skip records.
func (s *Store) recordPage(ctx context.Context, id, skip int64) (runs.Batch, error) {
	page, err := s.readPage(ctx, id, database.RecordBatch, skip, math.MaxInt64)
	if err != nil {
		return runs.Batch{}, err
	}
	if len(page.batches) == 0 {
		return runs.Batch{}, fmt.Errorf("run %d was pruned during its export", id)
	}
	joined := page.batches[0]
	for _, batch := range page.batches[1:] {
		// The lists [a] and [b] become [a,b].
		joined.JSON[len(joined.JSON)-1] = ','
		joined.JSON = append(joined.JSON, batch.JSON[1:]...)
		joined.Count += batch.Count
	}
	return joined, nil
}
