package model

// This file says where a fence between two accesses goes, and puts it into the code.
//
// Helper functions are inlined, so the two accesses may come from different helpers, and
// "between their lines" would then mean nothing. The fence belongs in the innermost function
// that they have in common: right after the first access if that is the function's own, and
// otherwise right after the call that contains it.

import (
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A fenceEdge is a way from one instruction of an actor to the next, on which a fence
// goes. Its positions are those of the compiled code.
type fenceEdge struct{ actor, from, to int }

// An accessLine is the accesses of one kind that a line makes to a field, wherever they were inlined.
type accessLine struct {
	line, field int
	op          ir.Op
}

func lineOfAccess(in *ir.Instr) accessLine {
	return accessLine{line: in.Line, field: in.Field, op: in.Op}
}

// A patch is the changes that advice makes to the code.
type patch struct {
	fences map[fenceEdge]ir.Order
	orders map[accessLine]ir.Order
}

// joinOrders returns the weakest of C's orders that includes two others.
func joinOrders(a, b ir.Order) ir.Order {
	if min(a, b) == ir.Acquire && max(a, b) == ir.Release {
		return ir.AcqRel
	}
	return max(a, b)
}

// A fencePlace is where one fence goes, as a script has it and as the code does.
type fencePlace struct {
	afterLine, beforeLine int
	edges                 []fenceEdge // a call can have several ways out
}

// placeFence returns the place for a fence between the instructions at two positions of an actor.
func placeFence(f *ir.Func, actor, earlierPC, laterPC int) fencePlace {
	earlier := &f.Code[earlierPC]
	later := &f.Code[laterPC]
	depth := commonCalls(earlier, later)
	place := fencePlace{afterLine: lineAtDepth(earlier, depth), beforeLine: lineAtDepth(later, depth)}

	// The fence goes on each way out of the earlier access, or out of the call that contains it.
	inside := func(pc int) bool { return pc == earlierPC || commonCalls(&f.Code[pc], earlier) > depth }
	for pc := range f.Code {
		for _, next := range f.Next(pc) {
			if inside(pc) && !inside(next) {
				place.edges = append(place.edges, fenceEdge{actor: actor, from: pc, to: next})
			}
		}
	}
	return place
}

// commonCalls returns how many inlined calls contain both instructions.
func commonCalls(a, b *ir.Instr) int {
	n := 0
	for n < len(a.Calls) && n < len(b.Calls) && a.Calls[n] == b.Calls[n] {
		n++
	}
	return n
}

// lineAtDepth returns the line at which an instruction is run, in the function that is some calls deep.
func lineAtDepth(in *ir.Instr, depth int) int {
	if depth < len(in.Calls) {
		return in.Calls[depth].Line
	}
	return in.Line
}

// apply returns a copy of an actor's code with the patch's orders and fences. For each
// new position, origin has the old one that it came from.
func (p patch) apply(code []ir.Instr, actor int) (fenced []ir.Instr, origin []int) {
	fenced = make([]ir.Instr, 0, len(code)+len(p.fences))
	origin = make([]int, 0, cap(fenced))
	newPosition := make([]int, len(code))
	for pc, in := range code {
		newPosition[pc] = len(fenced)
		if order, ok := p.orders[lineOfAccess(&in)]; ok {
			in.Order = joinOrders(in.Order, order)
		}
		onFallThrough := p.fences[fenceEdge{actor: actor, from: pc, to: pc + 1}]
		onJump := noFence
		if in.Op.Jumps() {
			onJump = p.fences[fenceEdge{actor: actor, from: pc, to: in.Target}]
		}
		fenced = appendFenced(fenced, in, pc, onJump, onFallThrough)
		for len(origin) < len(fenced) {
			origin = append(origin, pc)
		}
	}
	for pc := range fenced {
		if in := &fenced[pc]; in.Op.Jumps() {
			in.Target = newPosition[in.Target]
		}
	}
	return fenced, origin
}

// noFence is the order of an edge that has no fence.
const noFence = ir.Unordered

// appendFenced appends the instruction at pc, with a fence on either way out of it or on both.
// The targets of jumps are still old positions.
func appendFenced(code []ir.Instr, in ir.Instr, pc int, onJump, onFallThrough ir.Order) []ir.Instr {
	fence := ir.Instr{Op: ir.Fence, Order: joinOrders(onJump, onFallThrough), Line: in.Line}
	switch {
	case onJump != noFence && (in.Op == ir.Jump || onFallThrough != noFence):
		return append(code, fence, in)
	case onJump != noFence:
		skip := in
		skip.Cond = in.Cond.Not()
		skip.Target = pc + 1
		return append(code, skip, fence, ir.Instr{Op: ir.Jump, Target: in.Target, Line: in.Line})
	case onFallThrough != noFence:
		return append(code, in, fence)
	default:
		return append(code, in)
	}
}
