package store

import (
	"context"
	"errors"
	"io"

	"github.com/contentionlab/contentionlab/lab/runs"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadExport returns the runs of an export, with the ids that they had, and without their
// records and logs. It checks the export as Import does, and touches no store.
func ReadExport(ctx context.Context, name string, export io.Reader) ([]runs.Run, error) {
	reader := newExportReader(name, transform.NewReader(export, unicode.BOMOverride(transform.Nop)))
	var list []runs.Run
	for {
		_, err := reader.next(ctx)
		if errors.Is(err, io.EOF) {
			return list, nil
		}
		if err != nil {
			return nil, err
		}
		run := *reader.run
		run.Log = nil
		list = append(list, run)
		if err := reader.skipRun(ctx); err != nil {
			return nil, err
		}
	}
}
