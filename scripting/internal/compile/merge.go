package compile

// This file gives a variable one value where paths join.
//
// If it is an integer on every path, that is the phi node of SSA form: each path
// moves its integer into one new register. But it may as well be one table on
// this path and another on that, or a lock here and nil there, and no register
// can hold those.
//
// So each thing that is known before the run, such as "an integer", "a cell of
// s.locks" or "this table", is an identity, and gets a number, its tag. Values of
// one identity differ only in their operands, and merge as integers do. Values of
// several identities merge into a choice. A choice has an option for each of them,
// and a register in which each path leaves the tag of the one that it brought.
//
// Whatever needs to know what a value is calls split or each. They branch on the
// tag, and compile the operation once for each option.
//
// The options of a choice are sorted by tag, and none is a choice itself. An
// option's register is written only on the paths that bring that option, and
// only those paths depend on it.

import (
	"cmp"
	"maps"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An identity is all of a value that must be known before the run.
type identity struct {
	kind    kind
	number  uint64 // the bits, since a NaN is not equal to itself
	text    string
	node    *ir.Node
	table   *lua.LTable
	fn      function
	message *value // a message may have many operands, so it merges only with itself
}

func (v *value) identity() identity {
	id := identity{kind: v.kind, number: math.Float64bits(v.number), node: v.node, table: v.table}
	switch v.kind {
	case kindString, kindBuiltin, kindAbsent: // the text of a table or a nil only serves messages
		id.text = v.text
	case kindFunc:
		id.fn = *v.fn
	case kindMessage:
		id.message = v
	}
	return id
}

// An option is one thing that a value can be.
type option struct {
	tag   int64
	value *value
}

// optionsOf returns the options of a choice. Any other value is its own only option.
func (c *compiler) optionsOf(v *value) []option {
	if v.kind == kindChoice {
		return v.options
	}
	id := v.identity()
	tag, ok := c.tags[id]
	if !ok {
		tag = int64(len(c.tags))
		c.tags[id] = tag
	}
	return []option{{tag, v}}
}

// tagOf returns the operand that holds a value's tag at run time.
func (c *compiler) tagOf(v *value) ir.Operand {
	if v.kind == kindChoice {
		return v.operand
	}
	return ir.K(c.optionsOf(v)[0].tag)
}

// findOption returns the option with a tag, or nil.
func findOption(options []option, tag int64) *value {
	i, found := slices.BinarySearchFunc(options, tag, func(o option, tag int64) int { return cmp.Compare(o.tag, tag) })
	if !found {
		return nil
	}
	return options[i].value
}

// mayBe reports whether a value, or any option of it, satisfies a predicate.
func (v *value) mayBe(predicate func(*value) bool) bool {
	if v.kind != kindChoice {
		return predicate(v)
	}
	return slices.ContainsFunc(v.options, func(o option) bool { return predicate(o.value) })
}

// merge returns one value for what each edge brings, and adds the moves that make it so.
func (c *compiler) merge(edges []edge, brought func(edge) *value) *value {
	c.spend(len(edges))
	if c.block == nil {
		return nilValue
	}
	values := make([]*value, len(edges))
	for i, e := range edges {
		values[i] = brought(e)
	}
	merged := c.union(values, shareOperands)
	if c.block == nil { // past a limit, so the union is not whole
		return nilValue
	}
	for i, e := range edges {
		c.addMoves(e.from, c.movesInto(merged, values[i]))
	}
	return merged
}

// An operandRule says when a union gets registers of its own.
type operandRule bool

const (
	shareOperands operandRule = false // only where the values' operands differ
	ownRegisters  operandRule = true  // always, as a loop will move other values in later
)

// union returns a value that can stand for any of some values, once movesInto
// has filled its registers. If it passes a limit, it ends the path.
func (c *compiler) union(values []*value, rule operandRule) *value {
	if rule == shareOperands && allEqual(values) {
		return values[0]
	}
	byTag := map[int64][]*value{}
	var tags []ir.Operand
	for _, v := range values {
		c.spend(1 + len(v.options))
		if c.block == nil {
			return nilValue
		}
		tags = append(tags, c.tagOf(v))
		for _, o := range c.optionsOf(v) {
			byTag[o.tag] = append(byTag[o.tag], o.value)
		}
	}
	var options []option
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		alike := byTag[tag]
		merged := c.unionOfAlike(alike, rule)
		if merged.kind == kindNil && len(byTag) > 1 {
			merged = nilOnSomePath
		}
		options = append(options, option{tag, merged})
	}
	if len(options) == 1 {
		return options[0].value
	}
	return &value{kind: kindChoice, operand: c.commonOperand(tags, rule), options: options}
}

// unionOfAlike is union, for values of one identity.
func (c *compiler) unionOfAlike(values []*value, rule operandRule) *value {
	if !values[0].hasOperand() || rule == shareOperands && allEqual(values) {
		return values[0]
	}
	var operands []ir.Operand
	var cells []*value
	for _, v := range values {
		operands = append(operands, v.operand)
		if v.loadedFrom != nil {
			cells = append(cells, v.loadedFrom)
		}
	}
	merged := *values[0]
	merged.operand = c.commonOperand(operands, rule)
	merged.comparison = nil
	merged.loadedFrom = nil
	if len(cells) == len(values) {
		merged.loadedFrom = c.union(cells, rule)
	}
	return &merged
}

// hasOperand reports whether values with the identity of v can differ at run time.
func (v *value) hasOperand() bool {
	if v.node != nil {
		return v.node.Enclosing() != nil
	}
	return v.kind == kindInt || v.kind == kindBool || v.kind == kindAbsent
}

func (c *compiler) commonOperand(operands []ir.Operand, rule operandRule) ir.Operand {
	if rule == shareOperands && allEqual(operands) {
		return operands[0]
	}
	return ir.R(c.newRegister())
}

func allEqual[T comparable](items []T) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return item != items[0] })
}

// covers reports whether a union that has its own registers can stand for v too.
func (c *compiler) covers(union, v *value) bool {
	for _, o := range c.optionsOf(v) {
		into := findOption(c.optionsOf(union), o.tag)
		if into == nil {
			return false
		}
		if into.loadedFrom == nil {
			continue
		}
		if o.value.loadedFrom == nil || !c.covers(into.loadedFrom, o.value.loadedFrom) {
			return false
		}
	}
	return true
}

// movesInto returns the moves after which a union stands for v, which it must cover.
func (c *compiler) movesInto(union, v *value) []move {
	if union == v {
		return nil
	}
	var moves []move
	add := func(dst, src ir.Operand) {
		if dst != src {
			moves = append(moves, move{dst.Reg, src})
		}
	}
	add(c.tagOf(union), c.tagOf(v))
	for _, o := range c.optionsOf(v) {
		into := findOption(c.optionsOf(union), o.tag)
		add(into.operand, o.value.operand)
		if into.loadedFrom != nil {
			moves = append(moves, c.movesInto(into.loadedFrom, o.value.loadedFrom)...)
		}
	}
	return moves
}

// split compiles a path for each thing that a value can be. Each path must end.
func (c *compiler) split(v *value, path func(*value)) {
	if v.kind != kindChoice {
		path(v)
		return
	}
	c.spend(len(v.options))
	if c.block == nil {
		return
	}
	tags := make([]int64, len(v.options))
	for i, o := range v.options {
		tags[i] = o.tag
	}
	c.search(v.operand, tags, func(i int) { path(v.options[i].value) })
}

// eachList applies an operation to each thing that a value can be, and merges the results.
func (c *compiler) eachList(v *value, operation func(*value) []*value) []*value {
	if v.kind != kindChoice {
		return operation(v)
	}
	done := c.newLabel()
	c.split(v, func(v *value) { c.jump(done, operation(v)...) })
	return c.join(done)
}

// each is eachList, for an operation with one result.
func (c *compiler) each(v *value, operation func(*value) *value) *value {
	if v.kind != kindChoice {
		return operation(v)
	}
	return nth(c.eachList(v, func(v *value) []*value { return []*value{operation(v)} }), 0)
}

// eachPair is each, for an operation on two values.
func (c *compiler) eachPair(a, b *value, operation func(a, b *value) *value) *value {
	return c.each(a, func(a *value) *value {
		return c.each(b, func(b *value) *value { return operation(a, b) })
	})
}
