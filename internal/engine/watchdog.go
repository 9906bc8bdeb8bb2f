package engine

// The watchdog tells a hung run from a slow one. A run is hung if:
//
//   - a hook, or all threads together, make no progress for the stall limit;
//   - in throughput mode, any one thread stays in a call for the stall limit;
//   - every unfinished thread is blocked, which is a deadlock and is known at once;
//   - or the plan's timeout has passed.
//
// A busy machine must cause none of the first three. So time in which the whole
// process was stopped is not counted, a thread that may be starved by the others
// is judged only after they have stopped, and a deadlock rests on evidence that
// does not depend on time.

import (
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

const (
	// maxCountedGap is the most time that is counted between two checks. A longer
	// gap means that the process was stopped, which is not the workload's doing.
	maxCountedGap = 10 * watchPeriod
	// checksPerRound is how often in a row all threads must say that they are
	// blocked before the costlier evidence is gathered.
	checksPerRound = 6
	// The evidence must hold for two rounds in a row. One would show that each thread has
	// waited at some moment, but a thread may have got further since, and then lost its CPU.
	// The second shows that all were still waiting at the end of the first.
	deadlockRounds = 2
	// A drain that comes no nearer to its end for this many stall limits is given up.
	// Slow calls can follow each other there, so one stall limit would be too few.
	drainStalls = 2
)

// An activeSet is what the watchdog needs to know of the workers that are running.
type activeSet struct {
	setup   Setup
	runner  Runner   // nil while lockstep times its empty cycle
	barrier *barrier // nil in throughput mode
	sample  *sample  // nil in the other modes
}

func (s *activeSet) progress() (sum uint64) {
	for thread := range s.setup.Actors {
		sum += s.runner.Progress(thread)
	}
	return sum
}

// statuses describes the unfinished threads, as far as they are known. Of a
// runner that is no Inspector, that is only which throughput threads are in a call.
func (s *activeSet) statuses() []ThreadStatus {
	if inspector, ok := s.runner.(Inspector); ok {
		return inspector.Inspect()
	}
	if s.sample == nil {
		return nil
	}
	var statuses []ThreadStatus
	busy, _ := s.sample.busyThreads()
	for thread := range busy {
		if busy[thread] {
			statuses = append(statuses, ThreadStatus{Thread: thread, Wait: MayBeWaiting})
		}
	}
	return statuses
}

// allWait reports whether there are threads, and all say that they wait at least so firmly.
func allWait(statuses []ThreadStatus, least Wait) bool {
	return len(statuses) > 0 && !slices.ContainsFunc(statuses, func(s ThreadStatus) bool { return s.Wait < least })
}

// surelyWaiting reports whether the same threads were waiting at two moments, and
// none of them is merely short of a CPU. See ThreadStatus for the evidence.
func (r *run) surelyWaiting(before, now []ThreadStatus, least Wait) bool {
	if !allWait(now, least) || len(before) != len(now) {
		return false
	}
	var mustBeParked []int
	for i, status := range now {
		switch {
		case status.Thread != before[i].Thread || status.Place != before[i].Place:
			return false
		case status.Retries == 0:
			mustBeParked = append(mustBeParked, status.Thread)
		case status.Retries <= before[i].Retries:
			return false
		}
	}
	if len(mustBeParked) == 0 {
		return true
	}
	parked := map[int]bool{}
	for _, g := range allGoroutines() {
		if who, ok := r.ownerOf(g); ok && who != driver {
			parked[who.worker] = g.parked()
		}
	}
	return !slices.ContainsFunc(mustBeParked, func(thread int) bool { return !parked[thread] })
}

func (r *run) ownerOf(g goroutine) (owner, bool) {
	who, ok := r.goroutines.Load(g.id)
	if !ok {
		return owner{}, false
	}
	return who.(owner), true
}

type watchdog struct {
	run              *run
	started, checked time.Time

	progress uint64        // of the whole run, at the last check
	stalled  time.Duration // since that last changed

	blocked       []ThreadStatus // at the start of this round of checks
	blockedChecks int            // in a row at which all unfinished threads were

	calls callWatch
}

// A callWatch follows the calls of one throughput sample.
type callWatch struct {
	sample   *sample
	progress []uint64        // by thread, at the last check
	inCall   []time.Duration // by thread, since that last changed

	fewestInFlight int
	drainStalled   time.Duration // since that last fell
}

func newWatchdog(r *run) *watchdog {
	now := time.Now()
	return &watchdog{run: r, started: now, checked: now}
}

// check returns a fault if the run is hung.
func (d *watchdog) check() *fault {
	now := time.Now()
	gap := min(now.Sub(d.checked), maxCountedGap)
	d.checked = now

	set := d.run.active.Load()
	if set != nil && set.sample != nil {
		if hang := d.checkCalls(set, gap); hang != nil {
			return hang
		}
	}
	if hang := d.checkProgress(set, gap); hang != nil {
		return hang
	}
	if timeout := d.run.plan.Timeout; timeout > 0 && now.Sub(d.started) > timeout {
		hang := d.hang(set, "the run did not end within its timeout of %v", timeout)
		hang.timedOut = true
		return hang
	}
	return nil
}

func (d *watchdog) checkProgress(set *activeSet, gap time.Duration) *fault {
	r := d.run
	progress := r.heartbeat.Load()
	canHang := !r.waiting.Load() && (set == nil || set.runner != nil)
	if canHang && set != nil {
		progress += set.progress()
	}
	if progress != d.progress || !canHang {
		d.progress = progress
		d.stalled = 0
		d.blockedChecks = 0
		return nil
	}
	d.stalled += gap

	hook := r.hook.Load()
	if hook == nil && set != nil && d.deadlocked(set) {
		hang := d.hang(set, "deadlock: every unfinished thread is blocked")
		hang.kind = explain.Deadlock
		hang.word = DeadlockWord
		return hang
	}
	inSample := set != nil && set.sample != nil // checkCalls names the thread there
	if d.stalled < r.plan.Stall || inSample {
		return nil
	}
	hang := d.stall(set, "no thread finished a cycle within the stall limit of %v", r.plan.Stall)
	if hook != nil {
		hang = d.hang(nil, "the %s hook did not return within the stall limit of %v", *hook, r.plan.Stall)
	}
	hang.stalled = true
	return hang
}

func (d *watchdog) deadlocked(set *activeSet) bool {
	statuses := set.statuses()
	// In throughput mode an idle thread can still be given a call, which may release the rest.
	someIdle := set.sample != nil && len(statuses) < len(set.setup.Actors)
	if someIdle || !allWait(statuses, Blocked) {
		d.blockedChecks = 0
		return false
	}
	if d.blockedChecks == 0 {
		d.blocked = statuses
	}
	d.blockedChecks++
	if d.blockedChecks%checksPerRound != 0 {
		return false
	}
	// The threads may have moved on while the evidence was gathered.
	if !d.run.surelyWaiting(d.blocked, statuses, Blocked) || d.run.heartbeat.Load()+set.progress() != d.progress {
		d.blockedChecks = 0
		return false
	}
	d.blocked = statuses
	return d.blockedChecks >= deadlockRounds*checksPerRound
}

// checkCalls looks for a throughput thread that stays in one call.
//
// Such a thread may only be starved by the others, or far back in their queue. So
// at half of the stall limit the sample is ended, which stops the others. The
// thread is then hung only if the other half passes without the drain getting on.
func (d *watchdog) checkCalls(set *activeSet, gap time.Duration) *fault {
	w, stall := &d.calls, d.run.plan.Stall
	busy, inFlight := set.sample.busyThreads()
	if w.sample != set.sample {
		*w = callWatch{
			sample:         set.sample,
			progress:       make([]uint64, len(busy)),
			inCall:         make([]time.Duration, len(busy)),
			fewestInFlight: len(busy),
		}
	}
	for thread := range busy {
		progress := set.runner.Progress(thread)
		w.inCall[thread] += gap
		if !busy[thread] || progress != w.progress[thread] {
			w.inCall[thread] = 0
		}
		w.progress[thread] = progress
	}
	longest := slices.Max(w.inCall)
	if longest >= stall/2 {
		set.sample.end()
	}
	w.drainStalled += gap
	if !set.sample.ended() || inFlight < w.fewestInFlight {
		w.drainStalled = 0
	}
	w.fewestInFlight = min(w.fewestInFlight, inFlight)

	switch {
	case longest >= stall && w.drainStalled >= stall/2:
		name := d.run.threadName(&set.setup, slices.Index(w.inCall, longest))
		return d.stall(set, "%s did not finish a call within the stall limit of %v", name, stall)
	case w.drainStalled >= drainStalls*stall:
		return d.hang(set, "the set could not end: for %v, each call that returned left another waiting; "+
			"a set ends only when no thread is in a call, so let a call wait for its turn first and pass it on last", drainStalls*stall)
	}
	return nil
}

// stall is hang, at the stall limit. If every unfinished thread waits for another,
// blocked or spinning, a plan that expects a deadlock has met one.
func (d *watchdog) stall(set *activeSet, format string, args ...any) *fault {
	hang := d.hang(set, format, args...)
	if set != nil && allWait(set.statuses(), MayBeWaiting) {
		hang.word = DeadlockWord
	}
	return hang
}

// hang describes a hang, with what the set's unfinished threads are doing. set may be nil.
func (d *watchdog) hang(set *activeSet, format string, args ...any) *fault {
	hang := &fault{Stop: results.Stop{Status: results.Hung, Message: fmt.Sprintf(format, args...)}}
	if hook := d.run.hook.Load(); hook != nil {
		hang.hook = *hook
	}
	if set != nil {
		hang.Message += d.run.describeThreads(set)
	}
	return hang
}
