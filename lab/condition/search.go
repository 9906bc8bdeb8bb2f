package condition

import (
	"cmp"
	"context"
	"fmt"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// A search counts the records that Find has been tried on. A run may record
// values of several types, so a record that Find cannot be evaluated on is no
// error. It is no match, and the answer says how many there were.
type search struct {
	tried       int64
	unfit       int64
	firstMisfit error
}

// judgeFind tries Find on each record that it has not been tried on, run by run.
func (g *group) judgeFind(ctx context.Context, source Source) (judgement, error) {
	for _, run := range g.runs {
		record, err := g.searchRun(ctx, source, run)
		if err != nil {
			return judgement{}, err
		}
		if record != nil {
			j := g.about(run, Met, "")
			j.answer.Record = record
			return j, nil
		}
	}
	reason := ""
	if s := g.search; s.unfit > 0 {
		reason = fmt.Sprintf("it could not be evaluated on %d of %d records: %v", s.unfit, s.tried, s.firstMisfit)
	}
	return g.about(g.last(), "", reason), nil
}

// searchRun returns the next record of a run that meets Find, or nil if there is none so far.
func (g *group) searchRun(ctx context.Context, source Source, run *watchedRun) (*runs.Record, error) {
	for run.searched < run.values.Records {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		records, err := source.Records(ctx, run.mark.ID, run.searched)
		if len(records) == 0 {
			return nil, err
		}
		for i, record := range records {
			run.values.setRecord(record)
			matches, err := g.query.find.evaluate(run.values)
			switch {
			case err != nil:
				g.search.unfit++
				g.search.firstMisfit = cmp.Or(g.search.firstMisfit, err)
			case matches == yes:
				return &records[i], nil
			case matches == unknown && !run.values.Done:
				return nil, nil // the condition needs a value from the run's first checkpoint
			}
			run.searched++
			g.search.tried++
		}
	}
	return nil, nil
}
