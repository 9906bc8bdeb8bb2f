package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/words"
	"github.com/contentionlab/contentionlab/lab/results"
)

const (
	watchPeriod    = 25 * time.Millisecond
	progressPeriod = 100 * time.Millisecond
	// Threads must be seen blocked this many times in a row to be called
	// deadlocked: one that has just been woken still looks blocked.
	deadlockLooks = 12
	mostListed    = 16 // threads in a message
)

// watch waits for the conductor, reports progress and notices hangs. It returns why the run stopped early, or nil.
func (r *run) watch(conductor <-chan struct{}) error {
	ticker := time.NewTicker(watchPeriod)
	defer ticker.Stop()
	start := time.Now()
	dog := watchdog{run: r, looked: start}
	due := start.Add(progressPeriod)
	for {
		select {
		case <-conductor:
			return context.Cause(r.ctx)
		case <-r.ctx.Done():
			return r.windDown(conductor)
		case <-ticker.C:
		}
		now := time.Now()
		if message := dog.look(now); message != "" {
			r.fail(results.Stop{Status: results.Hung, Message: message})
		} else if r.plan.Timeout > 0 && now.Sub(start) > r.plan.Timeout {
			r.timedOut = true
			sc := r.scene.Load()
			r.stop(results.Stop{Status: results.Hung, Message: fmt.Sprintf("the run did not end within its timeout of %v%s", r.plan.Timeout, r.whereabouts(sc, sc.look()))})
		}
		if r.plan.Progress != nil && now.After(due) {
			r.plan.Progress(r.snapshot(false))
			// Many outcomes make a snapshot dear, and it must stay a small part of the run.
			due = now.Add(max(progressPeriod-watchPeriod/2, min(100*time.Since(now), 2*time.Second)))
		}
	}
}

// windDown lets a stopped run end at a cycle's boundary, then halts it, then gives up on what is stuck.
func (r *run) windDown(conductor <-chan struct{}) error {
	cause := context.Cause(r.ctx)
	var stop results.Stop
	faulty := errors.As(cause, &stop)
	grace, orderly := 100*time.Millisecond, time.Duration(0)
	if r.traits.Opaque && !faulty {
		// A slow call cannot be cut short, and a thread that is halted may leave another waiting for it.
		grace, orderly = time.Second, 200*time.Millisecond
	}
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for start := time.Now(); time.Since(start) < grace; {
		select {
		case <-conductor:
			return cause
		case <-ticker.C:
		}
		if time.Since(start) > orderly || r.plan.Mode == results.Throughput {
			r.halt()
		}
	}
	close(r.abandoned)
	select {
	case <-conductor:
	case <-time.After(20 * time.Millisecond): // it is stuck in a hook
	}
	if r.traits.Opaque && stop.Status == results.Hung {
		for _, s := range firstFew(r.stacks()) {
			stop.Message += fmt.Sprintf("\n\n%s is stuck:\n%s", s.name, s.text)
		}
		return stop
	}
	return cause
}

func firstFew[T any](list []T) []T { return list[:min(len(list), mostListed)] }

// A watchdog measures the time in which a run makes no progress.
type watchdog struct {
	*run
	looked   time.Time
	progress uint64
	stalled  time.Duration
	blocked  int // looks in a row at which all unfinished threads were
}

// look returns a message if the run is hung.
func (d *watchdog) look(now time.Time) string {
	// A long gap means that the whole process was stopped, which is not the workload's doing.
	gap := min(now.Sub(d.looked), 10*watchPeriod)
	d.looked = now
	sc, progress := d.scene.Load(), d.beats.Load()
	if sc != nil {
		progress += sc.stage.Progress()
	}
	if progress != d.progress || d.resting.Load() {
		d.progress, d.stalled, d.blocked = progress, 0, 0
		return ""
	}
	d.stalled += gap
	if hook := d.hook.Load(); hook != nil {
		if d.stalled < d.plan.Stall {
			return ""
		}
		message := fmt.Sprintf("the %s hook did not return within the stall limit of %v", *hook, d.plan.Stall)
		if place := d.subject.Where(*hook); place != "" {
			return place + ": " + message
		}
		return message
	}
	threads := sc.look()
	if d.blocked++; !allBlocked(threads) {
		d.blocked = 0
	}
	switch {
	case d.blocked >= deadlockLooks:
		return "deadlock: every unfinished thread is blocked" + d.whereabouts(sc, threads)
	case d.stalled >= d.plan.Stall:
		return fmt.Sprintf("no thread finished a cycle within the stall limit of %v%s", d.plan.Stall, d.whereabouts(sc, threads))
	}
	return ""
}

func (sc *scene) look() []Activity {
	if sc == nil {
		return nil
	}
	return sc.stage.Look()
}

func allBlocked(threads []Activity) bool {
	return len(threads) > 0 && !slices.ContainsFunc(threads, func(a Activity) bool { return !a.Blocked })
}

// whereabouts lists what unfinished threads are doing, a line for all that do the same.
func (r *run) whereabouts(sc *scene, threads []Activity) string {
	var distinct []Activity
	alike := map[string]int{}
	for _, a := range threads {
		if alike[a.Place+a.Doing]++; alike[a.Place+a.Doing] == 1 {
			distinct = append(distinct, a)
		}
	}
	var text strings.Builder
	for _, a := range firstFew(distinct) {
		who := "the outcome function"
		if a.Thread >= 0 {
			who = r.threadNamer(sc.cast)(a.Thread)
		}
		fmt.Fprintf(&text, "\n%s: %s %s", a.Place, who, a.Doing)
		if others := alike[a.Place+a.Doing] - 1; others > 0 && a.Thread >= 0 {
			fmt.Fprintf(&text, ", like %s", words.Count(others, "other thread"))
		}
	}
	if more := len(distinct) - mostListed; more > 0 {
		fmt.Fprintf(&text, "\nand %d more", more)
	}
	return text.String()
}
