package compile

// This file carries variables from one turn of a loop to the next.
//
// The head of a loop is a join, of the way in and the way back. But the body has
// to be compiled before anyone knows what the way back brings. In
//
//	local best
//	for i = 1, n do
//	  if best == nil or s.a[i] > best then best = s.a[i] end
//	end
//
// best is nil on the way in, and only the body shows that it may be an integer.
//
// So the compiler guesses, and then checks: the usual iteration to a fixed point.
// It first assumes that each variable keeps the identities (see merge.go) with
// which it came in, and compiles the body. If the way back brings another, it adds
// that one to the guess, throws the body's code and refusals away, and compiles
// it again. A loop over integers needs one pass, or two.
//
// The passes end because a guess only grows, and a script has only so many
// tables, functions, fields and literals. What the body itself makes is another
// matter. There may be no end of such strings and fractions, and a closure or a
// message refers to registers that the next turn overwrites. Those come round as
// kindLost, which is refused if it is used.

import (
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// carriedBy returns the locals that a loop may assign. It goes by their names, so
// it may return too many, which costs only that they are not constants in the loop.
func (c *compiler) carriedBy(loop ast.Stmt) []*variable {
	if len(c.mutable) == 0 {
		return nil
	}
	assigned := c.assignedIn(loop)
	c.spend(len(c.mutable))
	var carried []*variable
	for _, v := range c.mutable {
		_, named := assigned[v.name]
		// The loop may call a closure whose text lies elsewhere.
		if v.assignedByClosure || named && v.frame == c.frame {
			carried = append(carried, v)
		}
	}
	return carried
}

// iterate compiles a loop. turn compiles its body, and may be called several
// times. A path leaves the loop by a jump to c.frame.loopExit or c.frame.done.
// The path that turn leaves open, if any, goes back to the head.
func (c *compiler) iterate(carried []*variable, turn func()) {
	if c.block == nil {
		return
	}
	start := c.checkpoint()
	entering := valuesOf(carried)
	guesses := make([]*value, len(carried))
	for i, v := range entering {
		guesses[i] = c.union([]*value{v}, ownRegisters)
	}
	for c.block != nil {
		head := &block{}
		c.jumpToHead(head, guesses, entering)
		c.enter(head)
		setValues(carried, guesses)
		turn()

		returning := make([]*value, len(carried))
		for i, v := range carried {
			returning[i] = c.loseIfMadeAfter(start.steps, v.value)
		}
		widened := c.widen(guesses, returning)
		if c.block == nil {
			return
		}
		if !widened {
			c.jumpToHead(head, guesses, returning)
			return
		}
		c.rollBack(start)
	}
}

// loseIfMadeAfter replaces whatever was made after a step by lostValue.
func (c *compiler) loseIfMadeAfter(step int, v *value) *value {
	isNew := func(v *value) bool { return v.madeAt > step }
	if !v.mayBe(isNew) {
		return v
	}
	return c.each(v, func(v *value) *value {
		if isNew(v) {
			return lostValue
		}
		return v
	})
}

// widen makes each guess cover what came back, and reports whether any had to change.
func (c *compiler) widen(guesses, returning []*value) (changed bool) {
	for i, v := range returning {
		c.spend(1 + len(v.options))
		if c.block != nil && !c.covers(guesses[i], v) {
			guesses[i] = c.union([]*value{guesses[i], v}, ownRegisters)
			changed = true
		}
	}
	return changed
}

// jumpToHead ends the path at the head of a loop, with values moved into the head's registers.
func (c *compiler) jumpToHead(head *block, guesses, values []*value) {
	// One variable's new value may be another's old one, as in a, b = b, a. So all
	// are read before any is written. The allocator removes the moves that are needless.
	var reads, writes []move
	for i, v := range values {
		for _, m := range c.movesInto(guesses[i], v) {
			temporary := c.newRegister()
			reads = append(reads, move{temporary, m.src})
			writes = append(writes, move{m.dst, ir.R(temporary)})
		}
	}
	c.addMoves(c.block, reads)
	c.addMoves(c.block, writes)
	c.block.target = head
	c.endPath(ir.Instr{Op: ir.Jump})
}

// A checkpoint is what a pass over a loop's body changes outside itself, as it was before.
type checkpoint struct {
	block        *block
	blockLength  int
	blocks       int
	instructions int
	exitEdges    int
	returnEdges  int
	err          *Error
	steps        int // never rolled back, since the work was done
}

func (c *compiler) checkpoint() checkpoint {
	return checkpoint{
		block:        c.block,
		blockLength:  len(c.block.code),
		blocks:       len(c.blocks),
		instructions: c.instructions,
		exitEdges:    len(c.frame.loopExit.edges),
		returnEdges:  len(c.frame.done.edges),
		err:          c.err,
		steps:        c.steps,
	}
}

func (c *compiler) rollBack(to checkpoint) {
	c.block = to.block
	c.block.code = c.block.code[:to.blockLength]
	c.blocks = c.blocks[:to.blocks]
	c.instructions = to.instructions
	c.frame.loopExit.edges = c.frame.loopExit.edges[:to.exitEdges]
	c.frame.done.edges = c.frame.done.edges[:to.returnEdges]
	c.err = to.err
}
