// Package labtest runs workloads, linearizability checks and waits from Go tests.
//
//	labtest.Run(t, workload)          // fails t with the outcome table
//	labtest.Linear(t, spec)           // fails t with the shrunken scenario
//	labtest.Sweep(b, workload)        // a sub-benchmark for each thread count
//	labtest.Eventually(t, condition)  // also Consistently and Await
//
// Under -short, [Run] and [Linear] get a tenth of their duration, down to
// 100 ms. Runs and waits stop ahead of the test binary's -timeout, so that the
// test ends with what was found and not with a dump of all goroutines.
//
// A result that is inconclusive, as on a machine with one usable CPU, fails
// the test unless it opts for [SkipInconclusive].
package labtest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/linear"
	"github.com/contentionlab/contentionlab/lab/report"
)

// An Option changes how a result is judged.
type Option int

// SkipInconclusive skips the test, instead of failing it, if the result is inconclusive.
const SkipInconclusive Option = 1

// Run runs the workload, and stops the test as failed, with the outcome table,
// unless it passed. A pass logs the table, for go test -v.
//
// Under -short, Cycles is cut too, down to 10,000, unless a kept state or a
// hook could depend on the number.
func Run[S any](t testing.TB, w lab.Workload[S], opts ...Option) lab.Result {
	t.Helper()
	ctx, cancel := bounded(t)
	defer cancel()
	fit(ctx, &w)
	res, table := run(ctx, t, w)
	judge(ctx, t, res.Status, table, opts)
	return res
}

func run[S any](ctx context.Context, t testing.TB, w lab.Workload[S]) (lab.Result, string) {
	t.Helper()
	w.Name = cmp.Or(w.Name, t.Name())
	res, err := lab.Run(ctx, w)
	if err != nil {
		t.Fatalf("the workload could not be run: %v", err)
	}
	var table strings.Builder
	_ = report.Text(&table, res) // a Builder takes every write
	return res, table.String()
}

// fit shortens a workload for -short and the test's deadline.
func fit[S any](ctx context.Context, w *lab.Workload[S]) {
	if w.Duration == 0 && w.Cycles == 0 && (w.Mode == lab.Stress || w.Mode == lab.Throughput) {
		w.Duration = time.Second
	}
	w.Duration = share(ctx, w.Duration, max(len(w.Threads), 1))
	counted := w.EndOfCycle != nil || w.EndOfSet != nil || w.After != nil || !w.Fresh && w.Mode != lab.Stress
	if testing.Short() && !counted && w.Cycles > 10_000 {
		w.Cycles = max(w.Cycles/10, 10_000)
	}
	w.Stall = stall(ctx, cmp.Or(w.Stall, lab.DefaultStall))
}

// Linear runs [linear.Check], and stops the test as failed, with the report, unless it passed.
func Linear[T any](t testing.TB, spec linear.Spec[T], opts ...Option) linear.Report {
	t.Helper()
	ctx, cancel := bounded(t)
	defer cancel()
	spec.Duration = share(ctx, cmp.Or(spec.Duration, linear.DefaultDuration), 1)
	spec.Stall = stall(ctx, cmp.Or(spec.Stall, linear.DefaultStall))
	rep, err := linear.Check(ctx, spec)
	if err != nil {
		t.Fatalf("the check could not be run: %v", err)
	}
	status := lab.Failed
	switch rep.Verdict {
	case linear.Passed:
		status = lab.Passed
	case linear.Inconclusive:
		status = lab.Inconclusive
	case linear.Violated, linear.Hung:
	}
	judge(ctx, t, status, rep.String(), opts)
	return rep
}

func judge(ctx context.Context, t testing.TB, status lab.Status, text string, opts []Option) {
	t.Helper()
	if status != lab.Passed && ctx.Err() != nil {
		text += "\nStopped: " + context.Cause(ctx).Error()
	}
	switch {
	case status == lab.Passed:
		t.Logf("\n%s", text)
	case status == lab.Inconclusive && ctx.Err() == nil && slices.Contains(opts, SkipInconclusive):
		t.Skipf("\n%s", text)
	default:
		t.Fatalf("\n%s", text)
	}
}
