package engine

// Finding native workloads that leave a goroutine behind in every cycle.
//
// The number of goroutines in the process says little, because parallel tests
// start their own. So the driver takes a profiler label, which the runtime hands
// on to every goroutine that descends from it, and only those are counted.
//
// A library may well start some goroutines once, or keep a pool of them. So those
// that are there after the first cycle or throughput sample are not counted. The
// rest are a leak only if there are more than any pool would have, or nearly one for
// every later cycle: of the run, of one set, or in throughput mode of one actor.
// They must also outlast the closing of the states, and then a wait.

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
)

const (
	// Goroutines are a leak if there are leakedPerCycle for each cycle, or maxPooled
	// in all. A run of fewer than minLeakCycles cannot tell a leak from a small pool.
	leakedPerCycle = 0.9
	minLeakCycles  = 50
	maxPooled      = 10_000
	// A pool may grow with the threads. An HTTP client keeps two goroutines for each connection.
	pooledPerThread = 4
	// A run is first checked when the process has this many more goroutines than
	// at its start, before a leak uses up the memory.
	manyGoroutines = 2 * maxPooled
	// Leaked goroutines that keep working, as with a fast ticker, use up the CPUs far
	// sooner. So it is also checked when this many stay runnable for busyPatience.
	busyGoroutines = 32
	busyPatience   = 20 * time.Millisecond
	// leakPatience is how long the number of goroutines must not fall.
	leakPatience = 2 * time.Second

	runLabel = "lab.run"
)

var lastRunID atomic.Int64

type leakCheck struct {
	run *run
	id  string // the value of the label

	// The goroutines in the process at which checkMidRun checks: in any case, and if they are busy.
	nextCheck, nextBusyCheck int

	baseline        int // the run's goroutines that are there to stay
	baselineIsFinal bool
	firstBaseline   int     // from before any cycle
	baselineCycles  []int64 // what cyclesBySource gave at the final baseline
}

// startLeakCheck labels the calling goroutine.
func startLeakCheck(r *run) *leakCheck {
	id := strconv.FormatInt(lastRunID.Add(1), 10)
	pprof.SetGoroutineLabels(pprof.WithLabels(r.ctx, pprof.Labels(runLabel, id)))
	now := runtime.NumGoroutine()
	return &leakCheck{run: r, id: id, nextCheck: now + manyGoroutines, nextBusyCheck: now + minLeakCycles}
}

// setBaseline accepts the goroutines that the run has now.
func (c *leakCheck) setBaseline() {
	const worthAProfile = 16 // goroutines in the process
	if runtime.NumGoroutine() >= worthAProfile {
		c.baseline = c.leftovers().count
	}
}

// checkMidRun is called while no thread runs. It may close the fresh states.
func (c *leakCheck) checkMidRun() error {
	r := c.run
	if !c.baselineIsFinal && c.cycles() > 0 {
		c.baselineIsFinal = true
		c.firstBaseline = c.baseline
		c.baselineCycles = c.cyclesBySource()
		c.setBaseline()
	}
	laterHookMayStopThem := !r.plan.Fresh && (r.hooks.Close != nil || r.hooks.EndOfSet != nil || r.hooks.After != nil)
	if laterHookMayStopThem {
		return nil
	}
	goroutines := runtime.NumGoroutine()
	due := goroutines >= c.nextCheck
	if goroutines >= c.nextBusyCheck && c.cycles() >= minLeakCycles {
		c.nextBusyCheck = goroutines + goroutines/4
		due = due || manyStayRunnable()
	}
	if !due {
		return nil
	}
	c.nextCheck = max(c.nextCheck, 2*goroutines)
	r.closeStates(0)
	return c.check()
}

// manyStayRunnable gives up the CPU between looks, so that goroutines which have
// only just been started can get to their first wait.
func manyStayRunnable() bool {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	for start := time.Now(); time.Since(start) < busyPatience; time.Sleep(timerResolution) {
		metrics.Read(runnable)
		if runnable[0].Value.Uint64() < busyGoroutines {
			return false
		}
	}
	return true
}

func (c *leakCheck) cycles() (sum int64) {
	for _, record := range c.run.record.sets {
		sum += record.set.Cycles
	}
	return sum
}

// cyclesBySource returns the cycles of each thing that may leak by itself: the
// whole run, and then each set, or in throughput mode each actor of each set.
func (c *leakCheck) cyclesBySource() []int64 {
	counts := []int64{c.cycles()}
	for _, record := range c.run.record.sets {
		if record.set.Calls == nil {
			counts = append(counts, record.set.Cycles)
			continue
		}
		for _, actor := range record.set.Calls.Actors {
			counts = append(counts, actor.Calls)
		}
	}
	return counts
}

// threshold returns the fewest goroutines that are a leak.
func (c *leakCheck) threshold() int {
	sets := c.run.record.sets
	baseline, baselineCycles, baselineThreads := c.baseline, c.baselineCycles, sets[0].set.Threads
	// A first sample that was most of the run would hide a leak in the baseline.
	if baselineCycles != nil && 2*baselineCycles[0] > c.cycles() {
		baseline = c.firstBaseline
		baselineCycles = nil
		baselineThreads = 1
	}
	leaked := maxPooled
	for source, cycles := range c.cyclesBySource() {
		if source < len(baselineCycles) {
			cycles -= baselineCycles[source]
		}
		// The baseline has taken some of the cycles of a run that is just long enough.
		if cycles >= leakedPerCycle*minLeakCycles {
			leaked = min(leaked, int(leakedPerCycle*float64(cycles)))
		}
	}
	addedThreads := 0
	for _, record := range sets {
		addedThreads = max(addedThreads, record.set.Threads-baselineThreads)
	}
	return baseline + pooledPerThread*addedThreads + leaked
}

// check returns an error if the cycles so far have leaked. Their states must be closed.
func (c *leakCheck) check() error {
	cycles := c.cycles()
	if cycles < minLeakCycles {
		return nil
	}
	threshold := c.threshold()
	c.run.waiting.Store(true)
	defer c.run.waiting.Store(false)

	var left leftovers
	started, lastFall := time.Now(), time.Now()
	for pause := time.Millisecond; c.run.ctx.Err() == nil && runtime.NumGoroutine() >= threshold; pause *= 2 {
		before := left.count
		left = c.leftovers()
		if left.count < threshold {
			return nil
		}
		if left.count < before {
			lastFall = time.Now()
		}
		// A sleep ends by itself, so a goroutine in one gets as long as a call would.
		stuck := time.Since(lastFall) > leakPatience && !left.sleeping
		if stuck || time.Since(started) > max(c.run.plan.Stall, leakPatience) {
			return fmt.Errorf("the workload leaks goroutines: %s left %s running; stop them in the actors or in Close\n\n%s are in:\n%s",
				display.Plural(cycles, "cycle"), display.Plural(left.count, "goroutine"), display.Count(left.alike), left.commonest.trace())
		}
		// Some libraries stop their goroutines from a finalizer.
		runtime.GC()
		pause = min(pause, leakPatience/8)
		select {
		case <-time.After(pause):
		case <-c.run.ctx.Done():
		}
	}
	return nil
}

// leftovers describes the goroutines that the user's code has started in a run.
type leftovers struct {
	count     int
	commonest goroutine // the stack that most of them have
	alike     int       // how many have it
	sleeping  bool      // it is in time.Sleep
}

// leftovers reads the goroutine profile, which unlike a stack dump has the labels.
// It has a paragraph for each stack, the commonest first:
//
//	12 @ 0x47d4ae 0x4152fc
//	# labels: {"lab.run":"3"}
//	#	0x4152fb	example.com/pool.worker+0x1b	/src/pool/pool.go:41
func (c *leakCheck) leftovers() leftovers {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder takes every write
	_, paragraphs, _ := strings.Cut(profile.String(), "\n")

	var left leftovers
	for paragraph := range strings.SplitSeq(paragraphs, "\n\n") {
		if !strings.Contains(paragraph, fmt.Sprintf("%q:%q", runLabel, c.id)) {
			continue
		}
		count, g := parseProfileRecord(paragraph)
		if len(g.ownCallers()) > 0 { // the driver or a worker
			continue
		}
		left.count += count
		if count > left.alike {
			left.commonest = g
			left.alike = count
			left.sleeping = len(g.frames) > 0 && g.frames[0].function == "time.Sleep"
		}
	}
	return left
}

func parseProfileRecord(paragraph string) (count int, g goroutine) {
	head, _, _ := strings.Cut(paragraph, " ")
	count, _ = strconv.Atoi(head)
	for line := range strings.Lines(paragraph) {
		// The columns are padded with tabs.
		columns := strings.FieldsFunc(line, func(r rune) bool { return r == '\t' || r == '\n' })
		if len(columns) == 4 {
			function, _, _ := strings.Cut(columns[2], "+0x")
			g.frames = append(g.frames, frame{function, columns[3]})
		}
	}
	return count, g
}
