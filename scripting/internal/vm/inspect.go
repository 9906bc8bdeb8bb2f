package vm

// The engine's watchdog calls these methods while the threads run. They read what
// each thread has published, with no synchronization, so an answer may be stale.

import (
	"fmt"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

//go:norace
func (r *runner) Progress(thread int) uint64 { return r.threads[thread].calls }

//go:norace
func (r *runner) Inspect() []engine.ThreadStatus {
	var unfinished []engine.ThreadStatus
	oldest := idle
	for i, t := range r.threads {
		state := t.state
		if state < oldest {
			oldest = state
			unfinished = unfinished[:0]
		}
		if state == oldest && state != idle {
			unfinished = append(unfinished, t.status(i))
		}
	}
	if len(unfinished) > 0 {
		unfinished = append(unfinished, r.yetToStart(r.threads[unfinished[0].Thread].begun)...)
	}
	for i := range r.readers {
		for _, t := range r.readers[i].threads {
			if t.state != idle {
				unfinished = append(unfinished, engine.ThreadStatus{Thread: engine.OutcomeThread, Place: t.status(0).Place, Doing: "is running"})
			}
		}
	}
	return unfinished
}

// yetToStart describes the threads that are in no call, and have begun fewer than so many
// cycles. They are only short of a CPU, and may be what the others wait for.
//
//go:norace
func (r *runner) yetToStart(cycles int) (statuses []engine.ThreadStatus) {
	for i, t := range r.threads {
		if t.state == idle && t.begun < cycles {
			statuses = append(statuses, engine.ThreadStatus{Thread: i, Place: t.placeOf(&t.code[0]), Doing: "has yet to start"})
		}
	}
	return statuses
}

func (r *runner) Interrupt() {
	if r.strategy == sharedColumns { // no thread blocks, so each sees the signal by itself
		return
	}
	for _, t := range r.threads {
		select {
		case t.interrupt <- struct{}{}:
		default:
		}
		in, cell := t.published()
		if cell == nil {
			continue
		}
		r.released.Store(true)
		in.layout.primitive.Runtime.Unblock(cell)
	}
}

// published returns what the thread last published. It writes the two words one at
// a time, so a cell that is not of the instruction's field is from another moment.
//
//go:norace
func (t *thread) published() (*instr, unsafe.Pointer) {
	if in, cell := t.insideOf(); cell != nil {
		return in, cell
	}
	in, cell := t.at, t.cell
	if in == nil || cell == nil || in.source.Op.Class() != ir.Sync || !in.layout.has(cell) {
		return in, nil
	}
	return in, cell
}

//go:norace
func (t *thread) status(index int) engine.ThreadStatus {
	in, cell := t.published()
	if in == nil {
		return engine.ThreadStatus{Thread: index, Place: t.placeOf(&t.code[0]), Doing: "is running"}
	}
	status := engine.ThreadStatus{Thread: index, Place: t.placeOf(in)}
	if cell != nil && in.selection != nil {
		status.Doing = in.selection.awaits(t.program.Fields, in.source, t.state)
	} else if cell != nil {
		status.Doing = primitive.Awaits(in.layout.field, in.source.Op, in.layout.indexOf(cell))
	}
	if cell != nil && in.selection != nil && in.selection.hasTimeout {
		if in.waits { // it will time out, and go round its loop
			status.Wait, status.Retries = engine.MayBeWaiting, t.spins
		}
		return status
	}
	if cell != nil {
		status.Retries = t.retries
		if t.isBlocked(in, cell) {
			status.Wait = engine.Blocked
		}
		return status
	}
	if in.waits {
		status.Wait, status.Retries = engine.MayBeWaiting, t.spins
	}
	switch {
	case in.op == ir.Sleep:
		status.Doing = "sleeps"
	case in.op == ir.Call:
		status.Doing = "is in " + t.program.Natives[in.source.Target].Name
	case in.waits:
		status.Doing = "spins, waiting for the state to change"
	default:
		status.Doing = "is in a loop"
	}
	return status
}

// isBlocked reports whether the thread's operation on a cell may need another thread to act first.
//
//go:norace
func (t *thread) isBlocked(in *instr, cell unsafe.Pointer) bool {
	l, op := &in.layout, in.source.Op
	switch {
	case l.guarded:
		return t.awaitsChange(t.state)
	case l.inWord:
		return l.primitive.Step(primitive.View{Field: l.field, Op: op, Word: *(*int64)(cell)}).Kind == primitive.Blocks
	case in.selection != nil:
		return in.selection.mayWait
	default:
		return l.primitive.Runtime.Blocks(op, cell)
	}
}

func (r *runner) placeOf(in *instr) string {
	return fmt.Sprintf("%s:%d", r.program.File, in.source.Line)
}

// A polling is where a thread was seen to poll a lock. If it is the same twice, the thread has not got past it in between.
type polling struct {
	at        *instr
	state     int
	performed uint64
}

// publishOldest tells the watchdog where the oldest of a column thread's spans has got to.
//
//go:norace
func (t *thread) publishOldest() {
	oldest := t.spans.slot(t.spans.head)
	for i := t.spans.head; i != t.spans.tail; i++ {
		if s := t.spans.slot(i); s.from < oldest.from {
			oldest = s
		}
	}
	in := oldest.at
	t.state = oldest.from
	if !in.polls {
		t.publish(in, nil)
		return
	}
	if now := (polling{in, t.state, t.performed}); now != t.lastSeen {
		t.lastSeen = now
		t.retries = 0
	}
	t.retries++
	// It publishes only once, so that the watchdog never sees a waiting thread without its cell.
	var cell unsafe.Pointer
	if index := *in.index.of(t.state); in.inRange(index) {
		cell = in.layout.cell(index, t.state)
	}
	t.publish(in, cell)
}
