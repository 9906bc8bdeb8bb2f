package model

// This file finds the cells that each instruction may use. The reductions are only
// as good as this answer: s.flag[id] must be seen to be a different cell in each
// thread, and so must the cells of a short loop over a thread's own part of an array.
//
// The method is constant propagation. It runs the code on registers that are either
// known or unknown, and takes both ways of a branch that it cannot decide. To follow
// short loops exactly, it keeps the first few register files that reach a position
// apart. Later ones are merged into one, whose registers can only turn unknown, so
// the analysis ends.

import (
	"math/bits"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A constant is what an analysis knows of a register. Its zero value is unknown.
type constant struct {
	value int64
	known bool
}

func known(value int64) constant { return constant{value: value, known: true} }

// constants is a register file in which values may be unknown.
type constants []constant

func (regs constants) operand(o ir.Operand) constant {
	if o.IsReg {
		return regs[o.Reg]
	}
	return known(o.Const)
}

// execute sets the results of an instruction. Only those of arithmetic on known values are known.
func (regs constants) execute(in *ir.Instr) {
	a := regs.operand(in.A)
	b := regs.operand(in.B)
	if in.Op.HasDst() {
		regs[in.Dst] = constant{}
	}
	if in.Op.HasOK() {
		regs[in.OK] = constant{}
	}
	if in.Op == ir.Select {
		regs[in.Chosen] = constant{}
	}
	if in.Op.Class() != ir.Arithmetic || !a.known || !b.known {
		return
	}
	if value, err := ir.Eval(in.Op, in.Cond, a.value, b.value); err == nil {
		regs[in.Dst] = known(value)
	}
}

// feasibleSuccessors returns the positions that can follow pc, given the registers.
func (regs constants) feasibleSuccessors(r *routine, pc int) []int {
	in := &r.Code[pc]
	a := regs.operand(in.A)
	b := regs.operand(in.B)
	switch {
	case in.Op != ir.Branch || !a.known || !b.known:
		return r.successors[pc]
	case in.Cond.Holds(a.value, b.value):
		return r.successors[pc][1:]
	default:
		return r.successors[pc][:1]
	}
}

// merge forgets each value that other does not share, and reports whether there was any.
func (regs constants) merge(other constants) (changed bool) {
	for i, c := range regs {
		if c.known && c != other[i] {
			regs[i] = constant{}
			changed = true
		}
	}
	return changed
}

// maxVariants is how many register files are kept apart at one position. A longer
// loop over an array would fill a cellSet anyway.
const maxVariants = cellSetBits

// variants holds the register files that have reached one position.
type variants []constants

// add notes a register file, and returns the one with which to go on from the
// position, or nil if nothing is new. Beyond the first few, all are merged into one.
func (v *variants) add(regs constants, keptApart int) constants {
	if slices.ContainsFunc(*v, func(seen constants) bool { return slices.Equal(seen, regs) }) {
		return nil
	}
	if len(*v) <= keptApart {
		*v = append(*v, slices.Clone(regs))
		return (*v)[len(*v)-1]
	}
	merged := (*v)[keptApart]
	changed := merged.merge(regs)
	if !changed {
		return nil
	}
	return merged
}

// A partialState is a thread's position and what is known of its registers there.
type partialState struct {
	pc   int
	regs constants
}

// resolveSites returns the routine's sites, with their cells, for a thread with this id.
// It gives up if the budget ends.
func (p *program) resolveSites(r *routine, id constant, b *budget) []site {
	sites := slices.Repeat([]site{{cell: unreached}}, len(r.Code))
	keptApart := 0
	if slices.ContainsFunc(r.Code, func(in ir.Instr) bool { return in.Index.IsReg }) {
		keptApart = maxVariants // otherwise there is no index to learn
	}
	reached := make([]variants, len(r.Code))

	start := make(constants, r.Regs)
	start[ir.ID] = id
	queue := []partialState{{pc: 0, regs: start}}
	for ; len(queue) > 0 && !b.spent(); queue = queue[1:] {
		regs := slices.Clone(queue[0].regs)
		pc := queue[0].pc
		for ; r.Code[pc].Op.Class() != ir.Control; pc++ {
			for op := range r.Code[pc].Operations {
				p.reach(&sites[pc], op, regs)
			}
			regs.execute(&r.Code[pc])
		}
		sites[pc].cell = anyCell
		for _, next := range regs.feasibleSuccessors(r, pc) {
			b.work += int64(r.Regs + len(reached[next]) + pc - queue[0].pc)
			variant := reached[next].add(regs, keptApart)
			if variant != nil {
				queue = append(queue, partialState{pc: next, regs: variant})
			}
		}
	}
	return sites
}

// reach adds to a site the cells that its instruction may use with these registers.
func (p *program) reach(s *site, in *ir.Instr, regs constants) {
	used := anyCell
	if in.Op.HasCell() {
		index := regs.operand(in.Index)
		if index.known && p.inRange(in.Field, index.value) {
			used = p.cellAt(in.Field, index.value)
			s.cells |= used.set()
		} else {
			s.cells |= p.cellsOfField(in.Field)
		}
	}
	if s.cell != unreached && s.cell != used {
		used = anyCell
	}
	s.cell = used
}

func (p *program) cellsOfField(field int) cellSet {
	lowBits := uint64(1)<<min(p.Fields[field].Len, cellSetBits) - 1
	return cellSet(bits.RotateLeft64(lowBits, int(p.firstCell[field])))
}
