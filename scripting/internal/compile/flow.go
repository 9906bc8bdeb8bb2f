package compile

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A block is straight-line code that ends in a Jump, Branch, Fail or Return.
type block struct {
	code    []ir.Instr
	end     ir.Instr
	yes, no *block // where a Jump or Branch goes; where a Branch otherwise goes
	pc      int
}

func (c *compiler) enter(b *block) {
	if c.block = nil; c.err == nil {
		c.blocks, c.block = append(c.blocks, b), b
	}
}

func (c *compiler) register() ir.Reg {
	c.regs++
	return c.regs - 1
}

// emit adds an instruction, and returns the new register that it writes.
func (c *compiler) emit(in ir.Instr) ir.Operand {
	if c.readOnly && in.Op >= ir.Random && in.Op != ir.Load {
		c.refuse("outcome may only read the state and compute; do this in an actor, or in end_of_cycle")
	}
	if !c.spend(1) {
		return ir.K(0)
	}
	if in.Op.HasDst() {
		in.Dst = c.register()
	}
	in.Line = c.line
	c.code++
	c.block.code = append(c.block.code, in)
	return ir.R(in.Dst)
}

func (c *compiler) move(b *block, dst ir.Reg, src ir.Operand) {
	c.code++
	b.code = append(b.code, ir.Instr{Op: ir.Move, Dst: dst, A: src, Line: c.line})
}

// finish ends the current block, and the path with it.
func (c *compiler) finish(end ir.Instr) {
	if c.block != nil {
		end.Line = c.line
		c.block.end, c.block = end, nil
	}
}

// branch compiles both ways on from a comparison, or the only one that can be taken.
func (c *compiler) branch(t comparison, yes, no func()) {
	if !c.spend(1 + len(c.mutable)) {
		return
	}
	if !t.a.IsReg && !t.b.IsReg {
		if t.cond.Holds(t.a.Const, t.b.Const) {
			no = yes
		}
		no()
		return
	}
	from, vars := c.block, c.snapshot(len(c.mutable))
	from.yes, from.no = &block{}, &block{}
	c.code++
	c.finish(ir.Instr{Op: ir.Branch, Cond: t.cond, A: t.a, B: t.b})
	c.enter(from.yes)
	yes()
	c.restore(vars)
	c.enter(from.no)
	no()
}

func (c *compiler) snapshot(n int) []*value {
	values := make([]*value, n)
	for i := range values {
		values[i] = c.mutable[i].value
	}
	return values
}

func (c *compiler) restore(values []*value) {
	for i, v := range values {
		c.mutable[i].value = v
	}
}

// A label is a place ahead where paths join.
type label struct {
	vars    int  // how many mutable variables are in scope there
	carries bool // the outcome of a test is wanted there as a value
	edges   []edge
}

// An edge is a path to a label. Its block is left open for the moves of the join.
type edge struct {
	from          *block
	vars, results []*value
}

func (c *compiler) label() *label { return &label{vars: len(c.mutable)} }

// jump ends the path at a label, to which it brings results.
func (c *compiler) jump(l *label, results ...*value) {
	if c.spend(1 + l.vars) {
		l.edges = append(l.edges, edge{c.block, c.snapshot(l.vars), results})
		c.finish(ir.Instr{Op: ir.Jump})
	}
}

// join goes on from a label, and returns what its paths brought.
func (c *compiler) join(l *label) []*value {
	c.jump(l)
	if len(l.edges) == 0 || c.err != nil {
		return nil
	}
	c.enter(&block{})
	most := 0
	from := make([]*block, len(l.edges))
	for i, e := range l.edges {
		e.from.yes, from[i], most = c.block, e.from, max(most, len(e.results))
	}
	column := func(of func(edge) *value) *value {
		values := make([]*value, len(l.edges))
		for i, e := range l.edges {
			values[i] = of(e)
		}
		return c.merge(from, values)
	}
	for i := range l.vars {
		c.mutable[i].value = column(func(e edge) *value { return e.vars[i] })
	}
	results := make([]*value, most)
	for i := range results {
		results[i] = column(func(e edge) *value { return nth(e.results, i) })
	}
	return results
}

// nth pads a list of values with nil, as Lua does.
func nth(values []*value, i int) *value {
	if i < len(values) {
		return values[i]
	}
	return nilValue
}

// merge returns one value that is values[i] on the path through from[i].
func (c *compiler) merge(from []*block, values []*value) *value {
	if !c.spend(len(values)) || !slices.ContainsFunc(values, func(v *value) bool { return v != values[0] }) {
		return values[0]
	}
	type group struct {
		from   []*block
		values []*value
	}
	var groups []group
	positions := map[identity]int{}
	picks := make([]ir.Operand, len(values))
	for i, v := range values {
		at, ok := positions[v.identity()]
		if !ok {
			at, positions[v.identity()], groups = len(groups), len(groups), append(groups, group{})
		}
		groups[at] = group{append(groups[at].from, from[i]), append(groups[at].values, v)}
		picks[i] = ir.K(int64(at))
	}
	options := make([]*value, len(groups))
	for i, g := range groups {
		options[i] = c.mergeAlike(g.from, g.values)
	}
	if len(options) == 1 {
		return options[0]
	}
	return &value{kind: kindChoice, operand: c.common(from, picks), options: options}
}

// mergeAlike merges values that differ in no more than their operands and origins.
func (c *compiler) mergeAlike(from []*block, values []*value) *value {
	if len(values) == 1 {
		return values[0]
	}
	merged := *values[0]
	merged.test, merged.origin = nil, nil
	var operands []ir.Operand
	var cells []*value
	var loads []ir.Reg
	for _, v := range values {
		operands = append(operands, v.operand)
		if v.origin != nil && c.spend(len(v.origin.loads)) {
			cells, loads = append(cells, v.origin.cell), append(loads, v.origin.loads...)
		}
	}
	merged.operand = c.common(from, operands)
	if len(cells) == len(values) {
		slices.Sort(loads)
		merged.origin = &origin{c.merge(from, cells), slices.Compact(loads)}
	}
	return &merged
}

func (c *compiler) common(from []*block, operands []ir.Operand) ir.Operand {
	if !slices.ContainsFunc(operands, func(o ir.Operand) bool { return o != operands[0] }) {
		return operands[0]
	}
	dst := c.register()
	for i, b := range from {
		c.move(b, dst, operands[i])
	}
	return ir.R(dst)
}

// dispatch compiles one path for each position from lo to hi, found by binary
// search. below gives the test for a position less than the one it is passed.
func (c *compiler) dispatch(lo, hi int, below func(int) comparison, path func(int)) {
	if lo == hi {
		path(lo)
		return
	}
	mid := (lo + hi + 1) / 2
	c.branch(below(mid), func() { c.dispatch(lo, mid-1, below, path) }, func() { c.dispatch(mid, hi, below, path) })
}

// split compiles a path for each thing that a value can be. Each must end.
func (c *compiler) split(v *value, path func(*value)) {
	if v.kind != kindChoice {
		path(v)
		return
	}
	c.dispatch(0, len(v.options)-1,
		func(i int) comparison { return comparison{ir.Lt, v.operand, ir.K(int64(i))} },
		func(i int) { c.split(v.options[i], path) })
}

// eachList applies f to each thing that a value can be, and merges the results.
func (c *compiler) eachList(v *value, f func(*value) []*value) []*value {
	if v.kind != kindChoice {
		return f(v)
	}
	done := c.label()
	c.split(v, func(v *value) { c.jump(done, f(v)...) })
	return c.join(done)
}

func (c *compiler) each(v *value, f func(*value) *value) *value {
	if v.kind != kindChoice {
		return f(v)
	}
	return nth(c.eachList(v, func(v *value) []*value { return []*value{f(v)} }), 0)
}
