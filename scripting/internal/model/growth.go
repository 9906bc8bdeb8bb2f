package model

// This file says why a search could not finish, where one value is to blame.
//
// A loop that waits for another thread can go round any number of times. If it counts its
// turns, each gives a new state, and no budget is enough. A value is blamed on two grounds:
//
//   - In the code, a loop adds to it, and no count ends that loop. So a long for loop, or a
//     counter that is reset at some limit, is not blamed: a larger budget would finish those.
//   - In the states, it has had many values, and later states have some that earlier ones lack.
//
// Neither proves that it grows for ever, and no finding depends on this file.

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

const (
	growthSamples = 4096 // states to look at, which takes about a millisecond
	// Each level of a search may be several times the last, and a turn of a loop takes a
	// few levels. So the early states, which later ones are compared with, are a small share.
	earlyShare = 16
	// A value has grown if it spans this many more integers than there are threads, which
	// is beyond what each thread's adding one would give.
	leastGrowth = 6
	growthWork  = 20 * WorkPerMillisecond
)

// A holder is a register that has some value just before the instruction at a position.
type holder struct {
	pc  int
	reg ir.Reg
}

// A codeEdge is a way from one position to the next.
type codeEdge struct{ from, to int }

// A counter is a local or a field to which a loop may add without end.
type counter struct {
	routine *routine
	step    *ir.Instr       // it adds to the local, or writes the field
	holders map[holder]bool // where the local is; nil for a field

	seen            bool
	least, greatest int64
	growsLate       bool
}

// blameGrowth returns words to follow the reason why the search is incomplete, or "".
func (s *search) blameGrowth(c *Cycle) string {
	if errors.Is(s.err, errNative) {
		return ""
	}
	b := s.budget.extra(growthWork)
	var counters []*counter
	for i, class := range s.classes {
		if i == 0 || s.classes[i-1].routine != class.routine {
			counters = append(counters, (&loopAnalysis{routine: class.routine, budget: b}).endlessCounters()...)
		}
	}
	if len(counters) == 0 || b.spent() {
		return ""
	}

	states := s.states.len()
	for n := 0; n < states && !b.spent(); n += 1 + states/growthSamples {
		s.loadNode(node(n))
		b.work += int64(len(counters) * (len(s.threads) + len(s.changed)))
		for _, counter := range counters {
			counter.observe(s.machine, n > states/earlyShare)
		}
	}
	counters = slices.DeleteFunc(counters, func(c *counter) bool {
		return !c.growsLate || c.span() < uint64(len(s.threads)+leastGrowth)
	})
	if len(counters) == 0 {
		return ""
	}
	worst := slices.MaxFunc(counters, func(a, b *counter) int { return cmp.Compare(a.span(), b.span()) })
	name := "the local " + worst.step.Local
	if worst.holders == nil {
		name = "s." + s.Fields[worst.step.Field].Name
	}
	return fmt.Sprintf(", because %s grows without end at %s:%d, and each value is a new state; stop counting at a small limit, as in: if n < 3 then n = n + 1 end",
		name, s.File, c.line(worst.step.Line).Number)
}

func (c *counter) span() uint64 { return uint64(c.greatest - c.least) }

// observe notes the values that the counter has in the machine's state.
func (c *counter) observe(m *machine, late bool) {
	note := func(value int64) {
		if !c.seen {
			c.seen = true
			c.least, c.greatest = value, value
		}
		c.growsLate = c.growsLate || late && (value < c.least || value > c.greatest)
		c.least, c.greatest = min(c.least, value), max(c.greatest, value)
	}
	if c.holders == nil {
		for _, e := range m.changed {
			if field, _ := m.locate(e.cell); field == &m.Fields[c.step.Field] {
				note(e.value - m.initial[e.cell])
			}
		}
		return
	}
	for i := range m.threads {
		t := &m.threads[i]
		if t.routine != c.routine || t.status != running {
			continue
		}
		for _, reg := range t.liveAt(t.pc) {
			if c.holders[holder{t.pc, reg}] {
				note(t.regs[reg])
			}
		}
	}
}

// A loopAnalysis finds the counters of one routine.
type loopAnalysis struct {
	*routine
	budget *budget
}

func adds(in *ir.Instr) bool { return in.Op == ir.Add || in.Op == ir.Sub }

func (a *loopAnalysis) endlessCounters() (counters []*counter) {
	limited := map[codeEdge]bool{} // the edges by which a loop goes on while a count is within its limit
	for pc := range a.Code {
		if adds(&a.Code[pc]) {
			comesBack := func(from holder) bool { return a.feeds(a.follow(from, nil), pc) }
			a.markLimits(limited, pc, comesBack)
		}
	}
	for pc := range a.Code {
		in := &a.Code[pc]
		switch {
		case adds(in) && in.Local != "":
			if a.feeds(a.follow(holder{pc + 1, in.Dst}, limited), pc) {
				counters = append(counters, &counter{routine: a.routine, step: in, holders: a.followResult(pc)})
			}
		case in.Op.Class() == ir.Access && in.Op != ir.Load && a.addsToFieldEndlessly(pc, maps.Clone(limited)):
			counters = append(counters, &counter{routine: a.routine, step: in})
		}
	}
	return counters
}

// addsToFieldEndlessly reports whether the write at pc adds to its field, in a loop that
// neither a count nor that field ends.
func (a *loopAnalysis) addsToFieldEndlessly(write int, limited map[codeEdge]bool) bool {
	isAddition := a.Code[write].Op == ir.FetchAdd
	for pc := range a.Code {
		if in := &a.Code[pc]; in.Op.Class() == ir.Access && in.Op.HasDst() && in.Field == a.Code[write].Field {
			isAddition = isAddition || a.feeds(a.followResult(pc), write)
			a.markLimits(limited, pc, func(from holder) bool { return a.reaches(from.pc, write, nil) })
		}
	}
	if next := &a.Code[write+1]; a.Code[write].Op == ir.CAS && next.Op == ir.Branch {
		// A swap that fails has added nothing, however often it is tried again.
		ifFailed := a.successors[write+1][ir.Bit(next.Cond.Holds(0, next.B.Const))]
		limited[codeEdge{write + 1, ifFailed}] = true
	}
	return isAddition && a.reaches(write+1, write, limited)
}

// markLimits finds the branches on the result of the instruction at pc of which only one way
// goes on with the loop, and marks that way.
func (a *loopAnalysis) markLimits(limited map[codeEdge]bool, pc int, goesOn func(holder) bool) {
	for h := range a.followResult(pc) {
		if a.Code[h.pc].Op != ir.Branch || !slices.Contains(a.Code[h.pc].Reads(), h.reg) {
			continue
		}
		ways := slices.DeleteFunc(slices.Clone(a.successors[h.pc]), func(next int) bool { return !goesOn(holder{next, h.reg}) })
		if len(ways) == 1 {
			limited[codeEdge{h.pc, ways[0]}] = true
		}
	}
}

// feeds reports whether the instruction at pc has one of some holders as an operand.
func (a *loopAnalysis) feeds(holders map[holder]bool, pc int) bool {
	holds := func(o ir.Operand) bool { return o.IsReg && holders[holder{pc, o.Reg}] }
	return holds(a.Code[pc].A) || holds(a.Code[pc].B)
}

func (a *loopAnalysis) followResult(pc int) map[holder]bool {
	return a.follow(holder{pc + 1, a.Code[pc].Dst}, nil)
}

// follow returns everywhere that a value gets to, through moves and sums, without some edges.
func (a *loopAnalysis) follow(from holder, without map[codeEdge]bool) map[holder]bool {
	found := map[holder]bool{}
	for todo := []holder{from}; len(todo) > 0 && !a.budget.spent(); todo = todo[1:] {
		h := todo[0]
		if found[h] || !a.liveness.At(h.pc, h.reg) {
			continue
		}
		found[h] = true
		a.budget.work += workPerMove
		in := &a.Code[h.pc]
		passesOn := (in.Op == ir.Move || adds(in)) && slices.Contains(in.Reads(), h.reg)
		for _, next := range a.successors[h.pc] {
			if without[codeEdge{h.pc, next}] {
				continue
			}
			if passesOn {
				todo = append(todo, holder{next, in.Dst})
			}
			if !slices.Contains(in.Writes(), h.reg) {
				todo = append(todo, holder{next, h.reg})
			}
		}
	}
	return found
}

// reaches reports whether one position leads to another without some edges.
func (a *loopAnalysis) reaches(from, to int, without map[codeEdge]bool) bool {
	found := map[int]bool{from: true}
	for todo := []int{from}; len(todo) > 0 && !a.budget.spent(); todo = todo[1:] {
		a.budget.work += workPerMove
		for _, next := range a.successors[todo[0]] {
			if !found[next] && !without[codeEdge{todo[0], next}] {
				found[next] = true
				todo = append(todo, next)
			}
		}
	}
	return found[to]
}
