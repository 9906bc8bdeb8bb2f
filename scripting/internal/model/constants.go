package model

import (
	"math/bits"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A constant is a register's value, if that is the same whenever a position is reached.
type constant struct {
	value int64
	known bool
}

type constants []constant

func (regs constants) of(o ir.Operand) constant {
	if o.IsReg {
		return regs[o.Reg]
	}
	return constant{o.Const, true}
}

func (regs constants) update(in *ir.Instr) {
	a, b := regs.of(in.A), regs.of(in.B)
	if in.Op.HasDst() {
		regs[in.Dst] = constant{}
	}
	if in.Op.HasOK() {
		regs[in.OK] = constant{}
	}
	if in.Op.Class() == ir.Arithmetic && a.known && b.known {
		v, err := ir.Eval(in.Op, in.Cond, a.value, b.value)
		regs[in.Dst] = constant{v, err == nil}
	}
}

// meet forgets what other does not confirm, and reports whether there was any.
func (regs constants) meet(other constants) (changed bool) {
	for i, c := range regs {
		if c.known && c != other[i] {
			regs[i], changed = constant{}, true
		}
	}
	return changed
}

// maxVariants is how many ways into a position are followed apart, so that a
// short loop over a thread's own part of an array is seen to keep to it.
const maxVariants = 64

// resolve propagates constants through a routine to find the cells of each site.
// Its answer is of no use if the budget ends, but then no search starts.
func (p *program) resolve(r *routine, id constant, b *budget) []site {
	type arrival struct {
		pc   int
		regs constants
	}
	sites := slices.Repeat([]site{{cell: unreached}}, len(r.Code))
	apart := 0
	if slices.ContainsFunc(r.Code, func(in ir.Instr) bool { return in.Index.IsReg }) {
		apart = maxVariants
	}
	variants := map[int][]constants{} // past those kept apart, the last stands for the rest
	pending := []arrival{{0, make(constants, r.Regs)}}
	pending[0].regs[ir.ID] = id
	for ; len(pending) > 0 && !b.spent(); pending = pending[1:] {
		regs, pc := slices.Clone(pending[0].regs), pending[0].pc
		for ; r.Code[pc].Op.Class() != ir.Control; pc++ {
			p.reach(&sites[pc], &r.Code[pc], regs)
			regs.update(&r.Code[pc])
		}
		sites[pc].cell = anyCell
		for _, next := range regs.feasible(&r.Code[pc], r.next[pc]) {
			known := variants[next]
			b.work += int64(r.Regs + len(known) + pc - pending[0].pc)
			if slices.ContainsFunc(known, func(v constants) bool { return slices.Equal(v, regs) }) {
				continue
			}
			if len(known) <= apart {
				known = append(known, slices.Clone(regs))
			} else if !known[apart].meet(regs) {
				continue
			}
			variants[next], pending = known, append(pending, arrival{next, known[len(known)-1]})
		}
	}
	return sites
}

// reach adds to a site the cell that its instruction uses with these registers.
func (p *program) reach(s *site, in *ir.Instr, regs constants) {
	at := anyCell
	switch index := regs.of(in.Index); {
	case !in.Op.HasCell():
	case index.known && p.inRange(in.Field, index.value):
		at = p.cellAt(in.Field, index.value)
		s.cells |= at.set()
	default:
		all := uint64(1)<<min(p.Fields[in.Field].Len, 64) - 1
		s.cells |= cellSet(bits.RotateLeft64(all, int(p.first[in.Field])))
	}
	if s.cell != unreached && s.cell != at {
		at = anyCell
	}
	s.cell = at
}

// feasible narrows the successors of a Branch on constants.
func (regs constants) feasible(in *ir.Instr, next []int) []int {
	a, b := regs.of(in.A), regs.of(in.B)
	if in.Op != ir.Branch || !a.known || !b.known {
		return next
	}
	taken := ir.Bit(in.Cond.Holds(a.value, b.value))
	return next[taken : taken+1]
}
