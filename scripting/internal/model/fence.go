package model

// This file says where a fence between two accesses goes, and puts it into the code.
//
// Helper functions are inlined, so the two accesses may come from different helpers, and
// "between their lines" would then mean nothing. The fence belongs in the innermost function
// that they have in common: right after the first access if that is the function's own, and
// otherwise right after the call that contains it.

import (
	"cmp"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A fenceEdge is a way from one instruction of an actor to the next, on which a fence
// goes. Its positions are those of the compiled code.
type fenceEdge struct{ actor, from, to int }

func compareEdges(a, b fenceEdge) int { return cmp.Or(a.actor-b.actor, a.from-b.from, a.to-b.to) }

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

// withFences returns a copy of an actor's code with a fence on each of its edges among
// fences. For each new position, origin has the old one that it came from.
func withFences(code []ir.Instr, actor int, fences []fenceEdge) (fenced []ir.Instr, origin []int) {
	fenced = make([]ir.Instr, 0, len(code)+len(fences))
	origin = make([]int, 0, cap(fenced))
	newPosition := make([]int, len(code))
	for pc, in := range code {
		newPosition[pc] = len(fenced)
		onJump := in.Op.Jumps() && slices.Contains(fences, fenceEdge{actor: actor, from: pc, to: in.Target})
		onFallThrough := slices.Contains(fences, fenceEdge{actor: actor, from: pc, to: pc + 1})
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

// appendFenced appends the instruction at pc, with a fence on either way out of it or on both.
// The targets of jumps are still old positions.
func appendFenced(code []ir.Instr, in ir.Instr, pc int, onJump, onFallThrough bool) []ir.Instr {
	fence := ir.Instr{Op: ir.Fence, Order: ir.SeqCst, Line: in.Line}
	switch {
	case onJump && (in.Op == ir.Jump || onFallThrough):
		return append(code, fence, in)
	case onJump:
		skip := in
		skip.Cond = in.Cond.Not()
		skip.Target = pc + 1
		return append(code, skip, fence, ir.Instr{Op: ir.Jump, Target: in.Target, Line: in.Line})
	case onFallThrough:
		return append(code, in, fence)
	default:
		return append(code, in)
	}
}
