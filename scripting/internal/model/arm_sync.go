package model

// This file is what locks, channels and their like do on Arm.
//
// Go makes each step that writes with an atomic instruction that acquires and releases,
// which is a full barrier. A step that only reads is a load. It stays in order with
// sequentially consistent accesses and with other such steps. It may go ahead of any
// other access, and unless it acquires, any other may go ahead of it.

import (
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// isPoll reports whether an instruction may only read, and never waits.
func (p *program) isPoll(in *ir.Instr) bool {
	if in.Op == ir.Select {
		return onlyPolls(in)
	}
	return p.mayOnlyRead(in) && primitive.Of(p.Fields[in.Field].Kind).MethodFor(in.Op).Awaits == ""
}

// An earlySync is a step that only reads, taken on a state that the cell no longer has.
type earlySync struct {
	way
	effect
}

// findEarlySyncs returns those of a thread's next instruction, which is of the class ir.Sync.
func (mem *arm) findEarlySyncs(t *thread) (steps []earlySync) {
	in := t.instr()
	m := mem.machine
	if mem.isLookahead && m.isPoll(in) {
		steps = append(steps, earlySync{way{failingLater, mem.of(t).now()}, effect{onlyReads: true}})
	}
	if !t.pending || !mem.siteOf(t).readsEarly {
		return steps
	}
	op := in
	if in.Op == ir.Select {
		op = &in.Cases[0]
	}
	own := mem.of(t)
	field := &m.Fields[op.Field]
	for i := range own.pastValues(m.cellOf(t), own.earliestRead(in)) {
		past := own.history[i]
		move := primitive.Of(field.Kind).Step(primitive.View{
			Op: op.Op, Phase: t.phase, A: t.value(op.A), Field: field, Used: m.usedOps[op.Field],
			Word: past.old, Queued: past.queued, Queue: make([]int64, past.queued), // a step that only reads only counts them
		})
		switch {
		case move.GivesUp != "":
			steps = append(steps, earlySync{way{message: i}, effect{onlyReads: true, words: move.GivesUp}})
		case move.OnlyReads:
			steps = append(steps, earlySync{way{message: i}, effectOfMove(op, &move)})
		}
	}
	return steps
}

// takeEarlySync takes one of the steps that findEarlySyncs returns.
func (mem *arm) takeEarlySync(t *thread, choice int64) {
	step := mem.findEarlySyncs(t)[choice]
	m := mem.machine
	if m.races != nil && step.acquires && m.carries(m.cellOf(t), valueClock) {
		t.knows |= knowsNow
	}
	step.at = mem.readSync(t, step.way, step.acquires)
	m.finish(t, step.effect)
}

// synchronize orders a thread's next instruction, of the class ir.Sync, which is about to end.
func (mem *arm) synchronize(t *thread, eff effect) moment {
	if eff.onlyReads && mem.machine.mayOnlyRead(t.instr()) {
		return mem.readSync(t, way{message: mem.of(t).now()}, eff.acquires)
	}
	mem.settle(t)
	return moment{}
}

func (mem *arm) readSync(t *thread, w way, acquires bool) moment {
	own := mem.of(t)
	in := t.instr()
	c := mem.machine.cellOf(t)
	read := mem.timeRead(t, c, w)
	own.lastRelease.raise(read.value)
	own.control.raise(own.readiness(in.Index).pick)
	if acquires {
		own.acquire(read)
	}
	for _, reg := range in.Writes() {
		own.regs[reg] = read
	}
	at := own.moment(read.value, mem.machine.trace)
	if w.message == own.now() || !own.history[w.message].folded {
		own.forget(c, w.message)
	}
	return at
}
