package vm

import (
	"fmt"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// These methods look at threads, and signal them, while they run.

//go:norace
func (g *stage) Progress() (calls uint64) {
	for _, t := range g.threads {
		calls += t.calls
	}
	return calls
}

//go:norace
func (g *stage) Look() []engine.Activity {
	var unfinished []engine.Activity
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
				unfinished = append(unfinished, engine.Activity{Thread: -1, Place: t.activity(i).Place, Doing: "is running"})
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
func (t *thread) activity(index int) engine.Activity {
	in, cell := t.seen()
	if in == nil {
		return engine.Activity{Thread: index, Place: t.placeOf(&t.code[0]), Doing: "is running"}
	}
	a := engine.Activity{Thread: index, Place: t.placeOf(in), Doing: "is in a loop", Expectant: in.waits, Droppable: in.idles, Turns: t.waited}
	switch {
	case cell != nil && in.field.Kind != ir.Chan:
		a.Doing, a.Blocked = in.field.Awaits(in.source.Op, in.place.indexOf(cell)), holders(cell) != 0
		a.Expectant, a.Droppable = false, false
	case cell != nil:
		a.Doing, a.Blocked, a.Expectant, a.Droppable = in.field.Awaits(in.op, in.place.indexOf(cell)), true, true, true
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

func (g *stage) Signal(signal engine.Signal) {
	// Nothing may undo a failure's Halt, nor a late timer's Finish a Drop.
	old := engine.Signal(g.signal.Load())
	for old != engine.Halt && (signal != engine.Finish || old == engine.Proceed) && !g.signal.CompareAndSwap(int32(old), int32(signal)) {
		old = engine.Signal(g.signal.Load())
	}
	if g.divided || signal < engine.Drop && old != engine.Drop {
		return
	}
	for _, t := range g.threads {
		t.notify(signal)
	}
}

// notify ends the thread's wait, or takes back the notice of a Drop that is over.
func (t *thread) notify(signal engine.Signal) {
	if signal == engine.Proceed && len(t.wake) > 0 {
		<-t.wake
	}
	if signal < engine.Drop {
		return
	}
	select {
	case t.wake <- struct{}{}:
	default:
	}
	// A Go lock has no other way out than to be unlocked.
	if in, cell := t.seen(); signal == engine.Halt && cell != nil && in.field.Kind != ir.Chan {
		pry(in.field.Kind, cell)
	}
}
