package compile

import (
	"math"
	"slices"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A loop is the head of a loop, where each variable that the loop may assign
// has a register of its own.
type loop struct {
	head *block
	vars []*value
}

// unsettled stands, in a loop, for a variable that entered it as no integer or boolean.
var unsettled = &value{text: "a variable that a loop assigns must start as an integer or a boolean"}

func (c *compiler) openLoop(body ast.Stmt) *loop {
	assigned := names{}
	if body != nil && len(c.mutable) > 0 {
		assigned = c.assignments(body)
	}
	if !c.spend(len(c.mutable)) {
		return nil
	}
	for _, v := range c.mutable {
		_, named := assigned[v.name]
		switch {
		case !v.shared && (v.frame != c.frame || !named):
		case v.value.kind == kindInt || v.value.kind == kindBool:
			own := c.register()
			c.move(c.block, own, v.value.operand)
			v.value = &value{kind: v.value.kind, operand: ir.R(own)}
		default:
			v.value = unsettled
		}
	}
	l := &loop{head: &block{}, vars: c.snapshot(len(c.mutable))}
	c.block.yes = l.head
	c.finish(ir.Instr{Op: ir.Jump})
	c.enter(l.head)
	return l
}

// again ends the path by going back to the head of a loop.
func (c *compiler) again(l *loop) {
	if c.block == nil {
		return
	}
	// The new values pass through temporaries, since they may be each other's old ones.
	var moves []ir.Instr
	for i, old := range l.vars {
		if v := c.mutable[i]; v.value != old && old != unsettled {
			now := c.scalar(v.value, old.kind == kindBool, v.name+", which keeps one type in a loop,")
			moves = append(moves, ir.Instr{Dst: old.operand.Reg, A: c.emit(ir.Instr{Op: ir.Move, A: now})})
		}
	}
	if c.block == nil {
		return
	}
	for _, m := range moves {
		c.move(c.block, m.Dst, m.A)
	}
	c.block.yes = l.head
	c.finish(ir.Instr{Op: ir.Jump})
}

// breakable compiles a loop that ends at the label which body is given.
func (c *compiler) breakable(body func(exit *label)) {
	outer := c.frame.exit
	exit := c.label()
	c.frame.exit = exit
	c.scoped(func() { body(exit) })
	c.frame.exit = outer
	c.join(exit)
}

func (c *compiler) while(s *ast.WhileStmt) {
	c.breakable(func(exit *label) {
		first := len(c.blocks)
		l, body := c.openLoop(s), c.label()
		c.test(s.Condition, body, exit)
		c.join(body)
		tested := len(c.blocks)
		c.body(s.Stmts)
		c.again(l)
		// With the test laid out after the body, a turn takes one jump, not two.
		if c.err == nil && tested > first {
			c.steps += len(c.blocks) - first
			c.blocks = append(c.blocks[:first], slices.Concat(c.blocks[tested-1:], c.blocks[first:tested-1])...)
		}
	})
}

func (c *compiler) repeat(s *ast.RepeatStmt) {
	c.breakable(func(exit *label) {
		l, more := c.openLoop(s), c.label()
		c.scoped(func() {
			c.statements(s.Stmts)
			c.test(s.Condition, exit, more)
		})
		c.join(more)
		c.again(l)
	})
}

func (c *compiler) numericFor(s *ast.NumberForStmt) {
	first := c.integer(c.expr(s.Init), "the start of a for loop")
	bound, step := c.expr(s.Limit), ir.K(1)
	if s.Step != nil {
		step = c.integer(c.expr(s.Step), "the step of a for loop")
	}
	c.count(s, first, c.limit(bound, step), step, func(i *value) {
		c.scoped(func() {
			c.declare(s.Name, i)
			c.statements(s.Stmts)
		})
	})
}

// limit returns the last integer that a loop may reach. It can be given as math.huge.
func (c *compiler) limit(v *value, step ir.Operand) ir.Operand {
	if v.kind != kindFraction || step.IsReg || math.IsNaN(v.number) {
		return c.integer(v, "the limit of a for loop")
	}
	last := math.Ceil(v.number)
	if step.Const > 0 {
		last = math.Floor(v.number)
	}
	const largest = 1<<63 - 1024 // that a float64 holds
	return ir.K(int64(min(max(last, -largest), largest)))
}

// count compiles a counted loop, tested at the bottom. tree, if not nil, is its text.
func (c *compiler) count(tree ast.Stmt, first, limit, step ir.Operand, body func(i *value)) {
	c.breakable(func(exit *label) {
		leave := func() { c.jump(exit) }
		within := func(i ir.Operand) {
			more := c.label()
			stay := func() { c.jump(more) }
			c.branch(comparison{ir.Gt, step, ir.K(0)},
				func() { c.branch(comparison{ir.Le, i, limit}, stay, leave) },
				func() { c.branch(comparison{ir.Ge, i, limit}, stay, leave) })
			c.join(more)
		}
		within(first)
		counter := &variable{name: "the counter", value: integer(first), shared: true}
		c.mutable = append(c.mutable, counter)
		l := c.openLoop(tree)
		counter.shared = false // nothing in the body can assign it
		i := counter.value
		body(i)
		next := c.compute(ir.Add, i.operand, step)
		if beyond := limit.Const + step.Const; !limit.IsReg && !step.IsReg && (beyond < limit.Const) != (step.Const < 0) {
			// A step past the limit would wrap around, so the test comes before the step.
			limit = ir.K(limit.Const - step.Const)
			within(i.operand)
		} else {
			within(next)
		}
		counter.value = integer(next)
		c.again(l)
	})
}
