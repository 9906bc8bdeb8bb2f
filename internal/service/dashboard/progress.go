package dashboard

// This file says what a queued run waits for, and how long a running one has left.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// longestBlockerName keeps the status line short.
const longestBlockerName = 30

// progress returns a run's status line, and a link to any other run that it names.
func (p pages) progress(ctx context.Context, run runs.Run) (string, []document.Link, error) {
	switch {
	case run.Status == lab.Queued:
		return p.waitsFor(ctx, run)
	case run.Status == lab.Running:
		return "Running for " + wholeSeconds(time.Since(run.Started)) + timeLeft(run) + ".", nil, nil
	case run.Started.IsZero():
		return "Never started.", nil, nil
	}
	return endedAt(run.Ended), nil, nil
}

// groupProgress is like progress, for the runs of a group, oldest first.
func (p pages) groupProgress(ctx context.Context, group []runs.Run) (string, []document.Link, error) {
	if !slices.ContainsFunc(group, func(run runs.Run) bool { return run.Status != lab.Queued }) {
		return p.waitsFor(ctx, group[0])
	}
	var ended int
	var firstStart, lastEnd time.Time
	for _, run := range group {
		if run.Status.Done() {
			ended++
		}
		if !run.Started.IsZero() && (firstStart.IsZero() || run.Started.Before(firstStart)) {
			firstStart = run.Started
		}
		if run.Ended.After(lastEnd) {
			lastEnd = run.Ended
		}
	}
	if ended == len(group) {
		return endedAt(lastEnd), nil, nil
	}
	status := fmt.Sprintf("%s of %s ended", display.Count(ended), display.Plural(len(group), "run"))
	if ended > 0 && !firstStart.IsZero() { // The rest are taken to go at the pace of those.
		left := lastEnd.Sub(firstStart)/time.Duration(ended)*time.Duration(len(group)-ended) - time.Since(lastEnd)
		status += leftClause("about", left)
	}
	return status + ".", nil, nil
}

func endedAt(t time.Time) string { return "Ended " + t.Local().Format(time.DateTime) + "." }

// leftClause is such as ", with about 12s left". It is empty unless some time is left.
func leftClause(howExact string, left time.Duration) string {
	if left <= 0 {
		return ""
	}
	return ", with " + howExact + " " + wholeSeconds(left) + " left"
}

func wholeSeconds(d time.Duration) string { return max(d, time.Second).Round(time.Second).String() }

// timeLeft is the leftClause of a run in progress.
func timeLeft(run runs.Run) string {
	// A search has a budget, and stops before its end once it has its answer.
	var budgetLeft time.Duration
	spent := time.Since(run.Started)
	switch {
	case run.Left > 0:
		return leftClause("about", run.Left)
	case run.Settings.PoolSize:
		budgetLeft = cmp.Or(run.Settings.Duration, scaling.DefaultBudget) - spent
	case run.Kind == runs.Test && run.Settings.Duration > 0:
		budgetLeft = run.Settings.Duration - spent
	case run.Kind == runs.Test && run.Schedules > 0:
		budgetLeft = spent / time.Duration(run.Schedules) * time.Duration(run.Settings.Cycles-run.Schedules)
	}
	return leftClause("up to", budgetLeft)
}

// waitsFor follows the queue's rule: one run at a time, oldest first, but Go tests side by side.
func (p pages) waitsFor(ctx context.Context, run runs.Run) (string, []document.Link, error) {
	running, err := p.store.List(ctx, runs.Filter{Status: lab.Running, Brief: true})
	if err != nil {
		return "", nil, err
	}
	if run.Kind == runs.Test {
		running = slices.DeleteFunc(running, func(other runs.Run) bool { return other.Kind == runs.Test })
		if len(running) == 0 {
			return "Waits for lab test to build its package, and to reach it.", nil, nil
		}
	}
	queued, err := p.store.Count(ctx, runs.Filter{Status: lab.Queued, Before: run.ID})
	if err != nil {
		return "", nil, err
	}
	older := display.Plural(queued, "older queued run")
	switch {
	case len(running) == 0 && queued == 0:
		return "About to start.", nil, nil
	case len(running) == 0:
		return "Waits for " + older + ".", nil, nil
	}
	blocker := running[0]
	status := fmt.Sprintf("Waits for run %d (%s%s)", blocker.ID, display.Shorten(blocker.Title(), longestBlockerName), timeLeft(blocker))
	if queued > 0 {
		status += ", and then for " + older
	}
	return status + ".", []document.Link{{Text: fmt.Sprint("Open run ", blocker.ID), Address: runPath(blocker.ID)}}, nil
}
