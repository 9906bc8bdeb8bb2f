package store

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// exportVersion is the version of the export format.
const exportVersion = 1

// A line is a line of an export: a run, with its log and its first records, or
// more records of the run on the line before.
type line struct {
	Version int `json:"lab_export"`
	*runs.Run
	Continues string          `json:"continues,omitempty"` // that run's uid
	Values    json.RawMessage `json:"record_list,omitempty"`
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

func (s *Store) exportRun(ctx context.Context, out *json.Encoder, id int64) error {
	run, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if !run.Status.Done() {
		return fmt.Errorf("run %d is %s; only a run that has ended can be exported", id, run.Status)
	}
	next := line{Version: exportVersion, Run: &run}
	if run.Log, err = s.Log(ctx, id); err != nil {
		return err
	}
	for written := int64(0); next.Run != nil || written < run.Records; next = (line{Version: exportVersion, Continues: run.UID}) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if written < run.Records {
			batch, err := s.joinedPage(ctx, id, written)
			if err != nil {
				return err
			}
			next.Values = batch.JSON
			written += batch.Count
		}
		if err := out.Encode(next); err != nil {
			return err
		}
	}
	return nil
}

// joinedPage returns a page of records as one batch, without decoding them. A batch must begin after skip.
func (s *Store) joinedPage(ctx context.Context, id, skip int64) (joined runs.Batch, err error) {
	batches, _, err := s.page(ctx, id, recordsKind, skip)
	if err != nil {
		return joined, err
	}
	if len(batches) == 0 {
		return joined, fmt.Errorf("run %d was pruned during its export", id)
	}
	joined = batches[0]
	for _, batch := range batches[1:] {
		joined.JSON[len(joined.JSON)-1] = ','
		joined.JSON = append(joined.JSON, batch.JSON[1:]...)
		joined.Count += batch.Count
	}
	return joined, nil
}
