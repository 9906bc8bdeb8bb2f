package vm

import (
	"fmt"
	"unsafe"

	"github.com/contentionlab/contentionlab/lab"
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
func (g *stage) Look() []lab.Activity {
	var unfinished []lab.Activity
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
				unfinished = append(unfinished, lab.Activity{Thread: i, Place: t.activity(i).Place, Doing: "is in the outcome function"})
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

func (t *thread) activity(index int) lab.Activity {
	in, cell := t.seen()
	if in == nil {
		return lab.Activity{Thread: index, Place: t.placeOf(&t.code[0]), Doing: "is running"}
	}
	a := lab.Activity{Thread: index, Place: t.placeOf(in), Doing: "is in a loop", Expectant: in.waits}
	switch {
	case cell != nil && in.field.Kind != ir.Chan:
		a.Doing, a.Blocked = in.field.Awaits(in.source.Op, in.place.indexOf(cell)), holders(cell) != 0
		a.Expectant = false
	case cell != nil:
		a.Doing, a.Blocked, a.Expectant = in.field.Awaits(in.op, in.place.indexOf(cell)), true, true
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

func (g *stage) Signal(signal lab.Signal) {
	if signal == lab.Proceed {
		g.proceed()
		return
	}
	// A timer's Finish may come after a failure's Halt.
	for old := g.signal.Load(); old < int32(signal) && !g.signal.CompareAndSwap(old, int32(signal)); {
		old = g.signal.Load()
	}
	if signal == lab.Finish || g.divided {
		return
	}
	for _, t := range g.threads {
		t.disturb()
	}
}

// disturb ends the thread's wait. A Go lock has no other way out than to be unlocked.
func (t *thread) disturb() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
	if in, cell := t.seen(); cell != nil && in.field.Kind != ir.Chan {
		pry(in.field.Kind, cell)
	}
}

// proceed follows the return of all threads. Calls that were dropped give up their locks.
func (g *stage) proceed() {
	if lab.Signal(g.signal.Swap(int32(lab.Proceed))) < lab.Drop {
		return
	}
	for _, t := range g.threads {
		select {
		case <-t.wake:
		default:
		}
	}
	for field, f := range g.program.Fields {
		for i := int64(0); (f.Kind == ir.Mutex || f.Kind == ir.RWMutex) && i < int64(f.Len); i++ {
			pry(f.Kind, g.memory.places[field].cell(i+1, 0))
		}
	}
}
