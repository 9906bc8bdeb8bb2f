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
//
// Under `lab test`, workloads and checks run on its scheduler, on any number of CPUs,
// and a failure gets a timeline. A test that measures throughput is skipped there.
package labtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/control"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/linear"
)

// An Option changes how a result is judged.
type Option int

// SkipInconclusive skips the test, instead of failing it, if the result is inconclusive.
const SkipInconclusive Option = 1

// Run runs the workload, and stops the test as failed, with the outcome table,
// unless it passed. A pass logs the table, for go test -v.
//
// An actor may report with t.Error, and the run stops soon after the first. So any
// workload of several threads that has no length gets one second.
//
// Under -short, Cycles is cut too, down to 10,000, unless a kept state or a
// hook could depend on the number.
func Run[S any](t testing.TB, w lab.Workload[S], opts ...Option) lab.Result {
	t.Helper()
	defer takeTurn(t)()
	ctx, cancel := contextBeforeDeadline(t)
	defer cancel()
	maxDuration := shorten(ctx, &w)
	res, table := runWorkload(ctx, t, w, maxDuration)
	conclude(ctx, t, res.Status, table, opts)
	return res
}

// turn keeps the runs of parallel subtests apart under `lab test`.
var turn sync.Mutex

// takeTurn waits until no other run is under way, and returns the function that ends
// the turn. It does nothing except under `lab test`, where a failure's timeline is that of
// the last cycle. For the same reason, it skips a subtest that comes after a failure.
func takeTurn(t testing.TB) (end func()) {
	t.Helper()
	scheduler := control.Lookup()
	if scheduler == nil {
		return func() {}
	}
	turn.Lock()
	if scheduler.Failed() {
		turn.Unlock()
		t.SkipNow()
	}
	return turn.Unlock
}

// runWorkload returns the result with its table. A set that has too few cycles at
// the end of its Duration goes on for up to maxDuration.
func runWorkload[S any](ctx context.Context, t testing.TB, w lab.Workload[S], maxDuration time.Duration) (lab.Result, string) {
	t.Helper()
	if w.Mode == lab.Throughput && control.Lookup() != nil {
		t.Skipf("throughput cannot be measured on the fake clock of lab test")
	}
	w.Name = cmp.Or(w.Name, t.Name())
	ctx = engine.WithTweaks(ctx, engine.Tweaks{ExternalFailure: watchForFailure(t), MaxDuration: maxDuration})
	res, err := lab.Run(ctx, w)
	if err != nil {
		t.Fatalf("the workload could not be run: %v", err)
	}
	return res, summary.Text(res)
}

var errTestFailed = errors.New("the test reported a failure while the workload ran")

// watchForFailure returns a function that tells whether the test has failed since
// this call. If it had failed before, a new failure cannot be seen.
func watchForFailure(t testing.TB) func() error {
	watchable := notYetFailed(t)
	return func() error {
		if watchable && t.Failed() {
			return errTestFailed
		}
		return nil
	}
}

func notYetFailed(t testing.TB) (ok bool) {
	// A stand-in for a test embeds a nil TB, and panics in the methods that it leaves out.
	defer func() { _ = recover() }()
	return !t.Failed()
}

// Linear runs [linear.Check], and stops the test as failed, with the report, unless it passed.
func Linear[T any](t testing.TB, spec linear.Spec[T], opts ...Option) linear.Report {
	t.Helper()
	defer takeTurn(t)()
	ctx, cancel := contextBeforeDeadline(t)
	defer cancel()
	spec.Duration = fitDuration(ctx, cutForShort(cmp.Or(spec.Duration, linear.DefaultDuration)), 1)
	spec.Stall = fitStall(ctx, cmp.Or(spec.Stall, linear.DefaultStall))
	rep, err := linear.Check(ctx, spec)
	if err != nil {
		t.Fatalf("the check could not be run: %v", err)
	}
	conclude(ctx, t, statusOf(rep.Verdict), rep.String(), opts)
	return rep
}

func statusOf(verdict linear.Verdict) lab.Status {
	switch verdict {
	case linear.Passed:
		return lab.Passed
	case linear.Inconclusive:
		return lab.Inconclusive
	case linear.Violated:
		return lab.Failed
	case linear.Hung:
		return lab.Hung
	}
	panic(fmt.Sprintf("labtest: unknown verdict %v", verdict))
}

// conclude logs the text of a pass, and otherwise stops the test with it.
func conclude(ctx context.Context, t testing.TB, status lab.Status, text string, opts []Option) {
	t.Helper()
	if status != lab.Passed && ctx.Err() != nil {
		text += "\nStopped: " + context.Cause(ctx).Error()
	}
	// A run that the test's deadline cut short must not be skipped quietly.
	skip := status == lab.Inconclusive && ctx.Err() == nil && slices.Contains(opts, SkipInconclusive)
	switch {
	case status == lab.Passed:
		t.Logf("\n%s", text)
	case skip:
		t.Skipf("\n%s", text)
	default:
		t.Fatalf("\n%s", text)
	}
}
