package dashboard

// The pages and the API share these ways to reach a run.

import (
	"context"
	"net/http"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

// getRun returns the run with its log.
func getRun(ctx context.Context, s *store.Store, id int64) (runs.Run, error) {
	run, err := s.Get(ctx, id)
	if err != nil {
		return runs.Run{}, err
	}
	run.Log, err = s.Log(ctx, id)
	return run, err
}

// cancelRun cancels the run that a path names, and returns it once it has ended.
func cancelRun(lab Lab, r *http.Request) (runs.Run, error) {
	id, err := readRunID(r)
	if err != nil {
		return runs.Run{}, err
	}
	ctx, stop := context.WithTimeout(r.Context(), maxWait)
	defer stop()
	return lab.Cancel(ctx, id)
}

// cancelGroup is like cancelRun, for the whole group of that run.
func cancelGroup(lab Lab, r *http.Request) ([]runs.Run, error) {
	id, err := readRunID(r)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(r.Context(), maxWait)
	defer stop()
	member, err := lab.Store().Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return lab.CancelGroup(ctx, member.Group)
}
