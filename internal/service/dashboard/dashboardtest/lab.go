// Package dashboardtest serves a dashboard on loopback, over runs that a test
// controls. The HTTP tests and the browser tests, which are in a module of their
// own, both use it.
package dashboardtest

import (
	"context"
	"slices"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

// BrokenScript is the one script that does not load.
const BrokenScript = "broken"

// A Lab is a dashboard.Lab with a real store. It carries out no run: the test is their supervisor.
type Lab struct {
	// Polls delivers the query of each poll. The poll waits until that is received.
	Polls chan condition.Query

	t       *testing.T
	fixture queuetest.Fixture
	lease   *queue.Lease
}

func newLab(t *testing.T) *Lab {
	fixture := queuetest.New(t)
	lease := queuetest.Must(fixture.Queue.Lease(t.Context()))
	t.Cleanup(lease.Release)
	return &Lab{Polls: make(chan condition.Query), t: t, fixture: fixture, lease: lease}
}

// Add stores runs as one group, and returns the id of the first. Those whose status is not
// queued are started and given their result, finding and log. As in any store, they must take their turn.
func (l *Lab) Add(group ...runs.Run) int64 {
	l.t.Helper()
	queued := queuetest.Must(l.lease.Add(l.t.Context(), group...))
	for i, run := range group {
		if run.Status != lab.Queued {
			l.Update(queued[i].ID, runs.Update{Result: &run.Result, RecommendedThreads: run.RecommendedThreads, Finding: run.Finding, Log: run.Log})
		}
	}
	return queued[0].ID
}

// Update stores an update of a run, which it starts if need be.
func (l *Lab) Update(id int64, update runs.Update) {
	l.t.Helper()
	if ahead := queuetest.Must(l.lease.Claim(l.t.Context(), id)); ahead != 0 {
		l.t.Fatalf("run %d cannot start before run %d has ended", id, ahead)
	}
	queuetest.Check(l.t, l.lease.Commit(l.t.Context(), id, update))
}

// Runs returns all the runs with their scripts, oldest first.
func (l *Lab) Runs() []runs.Run {
	var all []runs.Run
	for _, id := range slices.Backward(l.fixture.IDs(runs.Filter{})) {
		all = append(all, queuetest.Must(l.fixture.Get(l.t.Context(), id)))
	}
	return all
}

// Store returns the lab's store.
func (l *Lab) Store() *store.Store { return l.fixture.Store }

// Submit queues one run for each request.
func (l *Lab) Submit(ctx context.Context, reqs ...runs.Request) ([]runs.Run, error) {
	var drafts []runs.Run
	for _, req := range reqs {
		if req.Script == BrokenScript {
			return nil, runs.ErrScript
		}
		drafts = append(drafts, runs.Run{Request: req})
	}
	return l.lease.Add(ctx, drafts...)
}

// Cancel ends a run as cancelled, unless it has ended.
func (l *Lab) Cancel(ctx context.Context, id int64) (runs.Run, error) {
	if err := l.lease.End(ctx, id, lab.Stop{Status: lab.Cancelled}); err != nil {
		return runs.Run{}, err
	}
	return l.fixture.Get(ctx, id)
}

// CancelGroup is Cancel for each run of a group.
func (l *Lab) CancelGroup(ctx context.Context, group string) ([]runs.Run, error) {
	for _, id := range l.fixture.IDs(runs.Filter{Group: group}) {
		if _, err := l.Cancel(ctx, id); err != nil {
			return nil, err
		}
	}
	return l.fixture.Group(ctx, group)
}

// Poll sends its query to Polls. No condition is ever met, so it then times out.
func (l *Lab) Poll(ctx context.Context, query condition.Query) (condition.Answer, error) {
	l.Polls <- query
	if !query.Once {
		<-ctx.Done()
	}
	return condition.Answer{Verdict: condition.TimedOut}, nil
}
