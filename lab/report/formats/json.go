package formats

import (
	"encoding/json"
	"io"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func runsJSON(w io.Writer, list []runs.Run) error {
	encoder := json.NewEncoder(w)
	for _, run := range list {
		if err := encoder.Encode(withEmptyLists(run)); err != nil {
			return err
		}
	}
	return nil
}

// withEmptyLists returns a copy of a run in which the lists that readers loop
// over are empty and not nil, which encoding/json would write as null.
func withEmptyLists(run runs.Run) runs.Run {
	run.OutcomeFields = append([]string{}, run.OutcomeFields...)
	run.Sets = append([]lab.Set{}, run.Sets...)
	for i := range run.Sets {
		if run.Sets[i].Outcomes == nil {
			run.Sets[i].Outcomes = []lab.Outcome{}
		}
	}
	return run
}
