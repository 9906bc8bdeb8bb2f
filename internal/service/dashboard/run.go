package dashboard

// The pages and the API share these two ways to reach the run that a path names.

import (
	"context"
	"net/http"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// getRun returns the run with its log.
func getRun(lab Lab, r *http.Request) (runs.Run, error) {
	id, err := readRunID(r)
	if err != nil {
		return runs.Run{}, err
	}
	run, err := lab.Get(r.Context(), id)
	if err != nil {
		return runs.Run{}, err
	}
	run.Log, err = lab.Log(r.Context(), id)
	return run, err
}

// cancelRun returns the run once it has ended.
func cancelRun(lab Lab, r *http.Request) (runs.Run, error) {
	id, err := readRunID(r)
	if err != nil {
		return runs.Run{}, err
	}
	ctx, stop := context.WithTimeout(r.Context(), maxWait)
	defer stop()
	return lab.Cancel(ctx, id)
}
