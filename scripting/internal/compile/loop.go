package compile

import (
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// withExit compiles a loop, and goes on from the label at which it is left.
func (c *compiler) withExit(loop func(exit *label)) {
	enclosing := c.frame.loopExit
	exit := c.newLabel()
	c.frame.loopExit = exit
	loop(exit)
	c.frame.loopExit = enclosing
	c.join(exit)
}

func (c *compiler) whileLoop(s *ast.WhileStmt) {
	c.withExit(func(exit *label) {
		headAt := len(c.blocks)
		bodyAt := headAt
		c.iterate(c.carriedBy(s), func() {
			body := c.newLabel()
			c.test(s.Condition, body, exit)
			bodyAt = len(c.blocks)
			c.join(body)
			c.scopedStatements(s.Stmts)
		})
		// With the test laid out after the body, a turn takes one jump and not two.
		c.steps += len(c.blocks) - headAt
		copy(c.blocks[headAt:], slices.Concat(c.blocks[bodyAt:], c.blocks[headAt:bodyAt]))
	})
}

func (c *compiler) repeatLoop(s *ast.RepeatStmt) {
	c.withExit(func(exit *label) {
		c.iterate(c.carriedBy(s), func() {
			again := c.newLabel()
			c.inScope(func() { // the condition can see the body's locals
				c.statements(s.Stmts)
				c.test(s.Condition, exit, again)
			})
			c.join(again)
		})
	})
}

// A counting is the three numbers at the top of a for loop.
type counting struct{ first, limit, step ir.Operand }

func (c *compiler) forLoop(s *ast.NumberForStmt) {
	first := c.wantInteger(c.expr(s.Init), "the start of a for loop")
	limit := c.expr(s.Limit)
	step := ir.K(1)
	if s.Step != nil {
		step = c.wantInteger(c.expr(s.Step), "the step of a for loop")
	}
	limit = c.each(limit, func(limit *value) *value { return integer(c.integerLimit(limit, step)) })
	c.countedLoop(counting{first, limit.operand, step}, c.carriedBy(s), func(i *value) {
		c.inScope(func() {
			c.declare(s.Name, i)
			c.statements(s.Stmts)
		})
	})
}

// ipairsLoop compiles for i, v in ipairs(list), as a loop that counts and reads list[i] at each turn.
func (c *compiler) ipairsLoop(s *ast.GenericForStmt) {
	call, isCall := s.Exprs[0].(*ast.FuncCallExpr)
	if !isCall || len(s.Exprs) > 1 || call.Receiver != nil || len(call.Args) != 1 || !c.expr(call.Func).isBuiltin("ipairs") {
		c.refuse("%s can use for ... in only with ipairs; write for i, v in ipairs(t) do, or count: for i = 1, #t do; "+
			"to drain a channel, call v, ok = s.ch:recv() in a loop until ok is false", c.subject)
		return
	}
	list := c.expr(call.Args[0])
	length := c.each(list, c.listLength)
	c.countedLoop(counting{ir.K(1), length.operand, ir.K(1)}, c.carriedBy(s), func(i *value) {
		c.inScope(func() {
			values := []*value{i}
			if len(s.Names) > 1 && s.Names[1] != "_" { // a load that the script does not want could be a race
				values = append(values, c.each(list, func(list *value) *value { return c.presentElement(list, i) }))
			}
			for position, name := range s.Names {
				c.declare(name, nth(values, position))
			}
			c.statements(s.Stmts)
		})
	})
}

// listLength returns how many elements ipairs gives, which for a table is up to its first nil.
func (c *compiler) listLength(list *value) *value {
	switch list.kind {
	case kindArray:
		return c.length(list)
	case kindTable:
		c.Constants.Table(list.table, list.text, c.line)
		length := 0
		for list.table.RawGet(lua.LNumber(length+1)) != lua.LNil {
			length++
		}
		c.spend(length)
		return integer(ir.K(int64(length)))
	default:
		return c.mistyped(list, "the argument of ipairs", "an array of the state or a constant table")
	}
}

// presentElement returns list[i], where that is known to exist. So it is never nil, and an integer is no condition.
func (c *compiler) presentElement(list, i *value) *value {
	return c.each(c.index(list, i), func(element *value) *value {
		if element.kind == kindAbsent {
			return c.mistyped(element, "an element", "present")
		}
		return element
	})
}

// integerLimit returns the last integer that a loop may reach. Its limit may be
// a constant such as 2.5 or math.huge.
func (c *compiler) integerLimit(limit *value, step ir.Operand) ir.Operand {
	if limit.kind != kindFraction || step.IsReg || math.IsNaN(limit.number) {
		return c.wantInteger(limit, "the limit of a for loop")
	}
	last := math.Ceil(limit.number)
	if step.Const > 0 {
		last = math.Floor(limit.number)
	}
	const largest = 1<<63 - 1024 // the largest int64 that a float64 holds
	return ir.K(int64(min(max(last, -largest), largest)))
}

// countedLoop compiles a for loop. It tests once on the way in and then at the
// bottom, so a turn takes one jump, and the first test is usually known.
func (c *compiler) countedLoop(count counting, carried []*variable, body func(i *value)) {
	c.withExit(func(exit *label) {
		c.exitIfPast(count.first, count.limit, count.step, exit)
		// The body gets a copy, since assigning its variable does not change the count.
		counter := &variable{value: integer(count.first)}
		c.iterate(append(carried, counter), func() {
			i := counter.value
			body(i)
			next := c.compute(ir.Add, i.operand, count.step)
			if count.wrapsPastLimit() {
				c.exitIfPast(i.operand, ir.K(count.limit.Const-count.step.Const), count.step, exit)
			} else {
				c.exitIfPast(next, count.limit, count.step, exit)
			}
			counter.value = integer(next)
		})
	})
}

// wrapsPastLimit reports whether a step beyond the limit is known to wrap around
// at 64 bits, so that the count must be tested before the step is added.
func (count counting) wrapsPastLimit() bool {
	if count.limit.IsReg || count.step.IsReg {
		return false
	}
	wentDown := count.limit.Const+count.step.Const < count.limit.Const
	return wentDown != (count.step.Const < 0)
}

// exitIfPast leaves a loop if i is past its limit, in the direction of its step.
func (c *compiler) exitIfPast(i, limit, step ir.Operand, exit *label) {
	within := c.newLabel()
	stay := func() { c.jump(within) }
	leave := func() { c.jump(exit) }
	c.branch(comparison{ir.Gt, step, ir.K(0)},
		func() { c.branch(comparison{ir.Le, i, limit}, stay, leave) },
		func() { c.branch(comparison{ir.Ge, i, limit}, stay, leave) })
	c.join(within)
}
