package compile

// This file builds the graph of basic blocks.
//
// The compiler follows one path at a time. The state of a path is the block
// that it is writing and the current value of each mutable local. branch forks
// the path and compiles one arm after the other. jump ends a path at a label, and
// leaves its state there. join starts one new path from all that have reached
// a label, with their states merged.
//
// A path that has ended leaves c.block nil, and whatever is compiled then comes to nothing.

import (
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A block is straight-line code that ends in a Jump, Branch, Fail or Return.
type block struct {
	code      []ir.Instr
	end       ir.Instr
	target    *block // where a Jump goes, or a Branch whose comparison holds
	otherwise *block // where a Branch goes if it does not
	pc        int    // where layOut puts the block
}

// enter starts a path at a new block.
func (c *compiler) enter(b *block) {
	c.blocks = append(c.blocks, b)
	c.block = b
}

func (c *compiler) newRegister() ir.Reg {
	c.nextReg++
	return c.nextReg - 1
}

// located returns an instruction with the current place in the script.
func (c *compiler) located(in ir.Instr) ir.Instr {
	in.Line = c.line
	in.Calls = c.calls()
	return in
}

// emit adds an instruction to the path, and returns its Dst, which is a new register.
func (c *compiler) emit(in ir.Instr) ir.Operand {
	onlyReads := in.Op.Class() == ir.Arithmetic || in.Op == ir.Load || in.Op == ir.Len || in.Op == ir.Threads
	if c.readOnly && !onlyReads {
		c.refuse("outcome may only read the state and compute; do this in an actor, or in end_of_cycle")
	}
	c.spend(1)
	if c.block == nil {
		return ir.K(0)
	}
	if in.Op.HasDst() {
		in.Dst = c.newRegister()
	}
	c.instructions++
	c.block.code = append(c.block.code, c.located(in))
	return ir.R(in.Dst)
}

// A move copies an operand into a register.
type move struct {
	dst ir.Reg
	src ir.Operand
}

// addMoves adds moves to a block, which may have ended already. They are the
// only instructions that write a register which others write too.
func (c *compiler) addMoves(b *block, moves []move) {
	c.instructions += len(moves)
	for _, m := range moves {
		b.code = append(b.code, c.located(ir.Instr{Op: ir.Move, Dst: m.dst, A: m.src}))
	}
}

// endPath ends the current block with an instruction, and the path with it.
func (c *compiler) endPath(end ir.Instr) {
	if c.block != nil {
		c.block.end = c.located(end)
		c.block = nil
	}
}

// branch compiles both ways on from a comparison, or only the one that can be
// taken. Each of the two must end its path.
func (c *compiler) branch(test comparison, ifTrue, ifFalse func()) {
	c.spend(1 + len(c.mutable))
	if c.block == nil {
		return
	}
	if holds, known := test.result(); known {
		if holds {
			ifTrue()
		} else {
			ifFalse()
		}
		return
	}
	fork := c.block
	fork.target = &block{}
	fork.otherwise = &block{}
	c.instructions++
	c.endPath(ir.Instr{Op: ir.Branch, Cond: test.cond, A: test.a, B: test.b})

	atFork := valuesOf(c.mutable)
	c.enter(fork.target)
	ifTrue()
	setValues(c.mutable, atFork)
	c.enter(fork.otherwise)
	ifFalse()
}

// search compiles a binary search for the range that key lies in, and a path for
// each range. Range i begins at starts[i], and starts is sorted. The key must not
// be below starts[0]. Each path must end.
func (c *compiler) search(key ir.Operand, starts []int64, path func(i int)) {
	var between func(lo, hi int)
	between = func(lo, hi int) {
		if lo == hi {
			path(lo)
			return
		}
		mid := (lo + hi + 1) / 2
		c.branch(comparison{ir.Lt, key, ir.K(starts[mid])},
			func() { between(lo, mid-1) },
			func() { between(mid, hi) })
	}
	between(0, len(starts)-1)
}

// A label is a place ahead where paths join.
type label struct {
	locals int // how many of c.mutable are in scope there
	// wantsValue is set where a test must bring the value that it tested, as the left of "a or b" must.
	wantsValue bool
	edges      []edge
}

// An edge is the end of a path at a label.
type edge struct {
	from    *block
	locals  []*value
	results []*value
}

func (c *compiler) newLabel() *label { return &label{locals: len(c.mutable)} }

// jump ends the path at a label, to which it brings some results.
func (c *compiler) jump(to *label, results ...*value) {
	c.spend(1 + to.locals)
	if c.block == nil {
		return
	}
	to.edges = append(to.edges, edge{from: c.block, locals: valuesOf(c.mutable[:to.locals]), results: results})
	c.endPath(ir.Instr{Op: ir.Jump})
}

// join goes on from a label, and returns the results that its paths brought.
// The current path, if there is one, falls through to the label with no results.
func (c *compiler) join(at *label) []*value {
	c.jump(at)
	if len(at.edges) == 0 {
		return nil
	}
	c.enter(&block{})
	resultCount := 0
	for _, e := range at.edges {
		e.from.target = c.block
		resultCount = max(resultCount, len(e.results))
	}
	for i := range at.locals {
		c.mutable[i].value = c.merge(at.edges, func(e edge) *value { return e.locals[i] })
	}
	results := make([]*value, resultCount)
	for i := range results {
		results[i] = c.merge(at.edges, func(e edge) *value { return nth(e.results, i) })
	}
	return results
}

// joinValue is join, for a label to which each path brings one result.
func (c *compiler) joinValue(at *label) *value { return nth(c.join(at), 0) }
