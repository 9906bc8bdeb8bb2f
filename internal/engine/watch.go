package engine

import (
	"context"
	"errors"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

const (
	watchPeriod    = 25 * time.Millisecond
	progressPeriod = 100 * time.Millisecond
	// Many outcomes make a snapshot costly. Progress is then reported less often, so
	// as to take a hundredth of the time, but at least once in maxProgressPeriod.
	progressCostRatio = 100
	maxProgressPeriod = 2 * time.Second
)

// watch waits for the driver, reports progress and notices hangs. It returns why
// the run stopped early, or nil.
func (r *run) watch(driverDone <-chan struct{}) error {
	ticker := time.NewTicker(watchPeriod)
	defer ticker.Stop()
	dog := newWatchdog(r)
	progressDue := time.Now().Add(progressPeriod)
	for {
		select {
		case <-driverDone:
			return r.completeHang(context.Cause(r.ctx))
		case <-r.ctx.Done():
			r.shutDown(driverDone)
			return r.completeHang(context.Cause(r.ctx))
		case <-ticker.C:
		}
		if err := r.externalFailure(); err != nil {
			r.fail(err)
		}
		switch hang := dog.check(); {
		case hang == nil:
		case hang.timedOut: // the threads may be well, so they get to finish their cycle
			r.stop(hang)
		default:
			r.fail(hang)
		}
		if now := time.Now(); r.plan.Progress != nil && now.After(progressDue) {
			progress := r.snapshot(false)
			progress.Left = r.plan.timeLeft(progress.Sets)
			r.plan.Progress(progress)
			pause := min(progressCostRatio*time.Since(now), maxProgressPeriod)
			// Half a tick early, or every report would slip to the tick after.
			progressDue = now.Add(max(pause, progressPeriod-watchPeriod/2))
		}
	}
}

// The stages of stopping a run.
const (
	abortPeriod  = 10 * time.Millisecond // between two attempts to abort the threads
	abandonAfter = 100 * time.Millisecond
	// A healthy run of native threads gets longer. A slow call cannot be cut short,
	// and a thread that is aborted may leave another waiting for it for good.
	nativeAbortAfter   = 200 * time.Millisecond
	nativeAbandonAfter = time.Second
	// Once the run is abandoned, the driver returns at once unless it is stuck in a hook.
	driverGrace = 20 * time.Millisecond
)

// shutDown lets a stopped run end between two cycles, then aborts its threads,
// and at last abandons whatever is stuck.
func (r *run) shutDown(driverDone <-chan struct{}) {
	var abortAfter time.Duration
	giveUpAfter := abandonAfter
	_, faulty := errors.AsType[results.Stop](context.Cause(r.ctx))
	if r.traits.Threads == Native && !faulty {
		abortAfter = nativeAbortAfter
		giveUpAfter = nativeAbandonAfter
	}
	ticker := time.NewTicker(abortPeriod)
	defer ticker.Stop()
	for start := time.Now(); time.Since(start) < giveUpAfter; {
		select {
		case <-driverDone:
			return
		case <-ticker.C:
		}
		if time.Since(start) > abortAfter {
			r.abortThreads()
		}
	}
	close(r.abandoned)
	select {
	case <-driverDone:
	case <-time.After(driverGrace):
	}
}
