package contentionlab

import (
	"context"
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/internal/service/supervisor"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/results"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// RunInTurns is Run for two scripts that are to be compared. Each workload of a takes
// short turns with its counterpart in b, until it is clear whether b is slower by more
// than the limit: 0.1 is 10%. With a nil limit they go on until each set has a verdict.
//
// It returns each side's runs as they ended, for [scaling.MatchRuns] and [scaling.CompareAll].
func (l *Lab) RunInTurns(ctx context.Context, events daemon.Events, a, b runs.Request, limit *float64) (inA, inB []runs.Run, err error) {
	marker := l.beginSubmission(ctx)
	defer marker.Close()
	workerA, workerB := worker.New(l.workers), worker.New(l.workers)
	defer workerA.Reset()
	defer workerB.Reset()
	draftsA, err := draftRuns(ctx, workerA, []runs.Request{a})
	if err != nil {
		return nil, nil, err
	}
	draftsB, err := draftRuns(ctx, workerB, []runs.Request{b})
	if err != nil {
		return nil, nil, err
	}
	markTurns(draftsA, draftsB)

	lease, err := l.queue.Lease(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer lease.Release()
	queued, err := lease.Add(ctx, slices.Concat(draftsA, draftsB)...)
	if err != nil {
		return nil, nil, err
	}
	marker.Stored()
	matches := scaling.MatchRuns(queued[:len(draftsA)], queued[len(draftsA):])
	comparison := supervisor.Comparison{Matches: matches, A: workerA, B: workerB, Limit: limit, Seed: a.Seed}
	if err := (supervisor.Supervisor{Queue: l.queue, Events: events}).RunInTurns(ctx, lease, comparison); err != nil {
		return nil, nil, err
	}
	// The verdict rests on what is stored, so that it is the same when it is shown again.
	return l.RanInTurns(context.WithoutCancel(ctx), queued[0].ID)
}

// markTurns says of each run which side it is on, and which run it takes turns with.
func markTurns(a, b []runs.Run) {
	for i, match := range scaling.MatchRuns(a, b) {
		for side, run := range map[string]*runs.Run{"A": match.A, "B": match.B} {
			if run != nil {
				run.Turns = &results.Turns{Side: side, Match: i + 1, Runs: len(a) + len(b)}
			}
		}
	}
}

// RanInTurns returns all the runs of the call of RunInTurns that made the run with this id.
func (l *Lab) RanInTurns(ctx context.Context, id int64) (inA, inB []runs.Run, err error) {
	run, err := l.Get(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	if run.Turns == nil {
		return nil, nil, fmt.Errorf("run %d is not from a comparison of two scripts, so name another run to compare it with", id)
	}
	group, err := l.GroupWithScripts(ctx, run.Group)
	if err != nil {
		return nil, nil, err
	}
	// What is left could pass a gate that the whole did not.
	if len(group) != run.Turns.Runs {
		return nil, nil, fmt.Errorf("the store has only %d of the %d runs of that comparison; name two of them to compare those", len(group), run.Turns.Runs)
	}
	inA, inB = scaling.SplitSides(group)
	return inA, inB, nil
}

// GroupWithScripts is like Group, but each run has its script, which a comparison needs.
func (l *Lab) GroupWithScripts(ctx context.Context, group string) ([]runs.Run, error) {
	list, err := l.List(ctx, runs.Filter{Group: group, Brief: true})
	if err != nil {
		return nil, err
	}
	slices.Reverse(list)
	for i, listed := range list {
		list[i], err = l.Get(ctx, listed.ID)
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}
