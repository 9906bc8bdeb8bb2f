package vm

import (
	"fmt"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// These methods look at threads, and signal them, while they run.

//go:norace
func (g *stage) Progress(thread int) uint64 { return g.threads[thread].calls }

// noteRetry counts a turn that a thread has had on a worker which it may share.
//
//go:norace
func (t *thread) noteRetry() { t.retries++ }

//go:norace
func (g *stage) Inspect() []engine.ThreadStatus {
	var unfinished []engine.ThreadStatus
	oldest := idle
	for i, t := range g.threads {
		state := t.state
		if state < oldest {
			oldest, unfinished = state, unfinished[:0]
		}
		if state == oldest && state != idle {
			unfinished = append(unfinished, t.activity(i))
		}
	}
	for i := range g.judges {
		for _, t := range g.judges[i].thread {
			if t.state != idle {
				unfinished = append(unfinished, engine.ThreadStatus{Thread: engine.OutcomeThread, Place: t.activity(i).Place, Doing: "is running"})
			}
		}
	}
	return unfinished
}

// seen returns what the thread last showed. It writes the two words one at a
// time, so a cell that is not of the instruction's field is from another moment.
//
//go:norace
func (t *thread) seen() (*instr, unsafe.Pointer) {
	in, cell := t.at, t.cell
	if in == nil || in.field == nil || cell == nil || in.field.Kind.Holds() || !in.has(in.place.indexOf(cell)) {
		return in, nil
	}
	return in, cell
}

//go:norace
func (t *thread) activity(index int) engine.ThreadStatus {
	in, cell := t.seen()
	if in == nil {
		return engine.ThreadStatus{Thread: index, Place: t.placeOf(&t.code[0]), Doing: "is running"}
	}
	a := engine.ThreadStatus{Thread: index, Place: t.placeOf(in), Doing: "is in a loop"}
	if cell == nil && in.waits {
		a.Wait, a.Retries = engine.MayBeWaiting, uint64(t.waited)
	} else if t.divided {
		a.Retries = t.retries
	}
	switch {
	case cell != nil && in.field.Kind != ir.Chan:
		a.Doing = in.field.Awaits(in.source.Op, in.place.indexOf(cell))
		if holders(cell) != 0 {
			a.Wait = engine.Blocked
		}
	case cell != nil:
		a.Doing, a.Wait = in.field.Awaits(in.op, in.place.indexOf(cell)), engine.Blocked
	case in.op == ir.Sleep:
		a.Doing = "sleeps"
	case in.op == ir.Call:
		a.Doing = "is in " + t.program.Natives[in.source.Target].Name
	case in.waits:
		a.Doing = "spins, waiting for the state to change"
	}
	return a
}

func (g *stage) placeOf(in *instr) string {
	return fmt.Sprintf("%s:%d", g.program.File, in.source.Line)
}

func (g *stage) Interrupt() {
	if g.divided {
		return
	}
	for _, t := range g.threads {
		select {
		case t.wake <- struct{}{}:
		default:
		}
		// A Go lock has no other way out than to be unlocked.
		if in, cell := t.seen(); cell != nil && in.field.Kind != ir.Chan {
			pry(in.field.Kind, cell)
		}
	}
}
