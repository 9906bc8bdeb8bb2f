package outer

import (
	"fmt"
	"iter"
	"math"

	lua "github.com/yuin/gopher-lua"
)

// Constants are the outer values that compiled code relies on. The compiler
// reads each through one of the methods, which take the name and the line to
// report if it changes. The zero value is an empty set.
type Constants struct {
	list  []Constant
	noted map[place]bool
}

// A Constant is one outer value, as it was at compile time.
type Constant struct {
	Name string // as a message should call it: "step", "the table config.steps"
	Line int    // the first that reads it

	place   place
	value   lua.LValue   // unless the place is a whole table
	entries []lua.LValue // of a whole table: key, value, key, value, in the order of Next
}

// A place is something that the compiler can read.
type place struct {
	kind     placeKind
	variable                // for a metatable or a whole table, only the table is set
	function *lua.LFunction // whose environment is meant
}

type placeKind int

const (
	oneVariable placeKind = iota
	metatable
	environment
	wholeTable
)

// Variable returns the value of a name that a closure does not declare.
func (c *Constants) Variable(closure *lua.LFunction, name string, line int) lua.LValue {
	v := variableNamed(closure, name)
	if v.upvalue == nil {
		// setfenv would make the name mean another variable.
		c.note(place{kind: environment, function: closure}, "the environment that holds "+name, line)
	}
	c.note(place{kind: oneVariable, variable: v}, name, line)
	return v.get()
}

// Entry returns one entry of a table, without consulting its metatable.
func (c *Constants) Entry(table *lua.LTable, key lua.LValue, name string, line int) lua.LValue {
	v := variable{table: table, key: key}
	c.note(place{kind: oneVariable, variable: v}, name, line)
	return v.get()
}

// Metatable returns the metatable of a table, or Lua's nil.
func (c *Constants) Metatable(table *lua.LTable, name string, line int) lua.LValue {
	c.note(place{kind: metatable, variable: variable{table: table}}, "the metatable of "+name, line)
	return table.Metatable
}

// Table notes that code relies on all of a table, as it does to take its length
// or to index it at run time.
func (c *Constants) Table(table *lua.LTable, name string, line int) {
	c.note(place{kind: wholeTable, variable: variable{table: table}}, "the table "+name, line)
}

func (c *Constants) note(p place, name string, line int) {
	if c.noted[p] {
		return
	}
	if c.noted == nil {
		c.noted = map[place]bool{}
	}
	c.noted[p] = true

	constant := Constant{Name: name, Line: line, place: p}
	if p.kind == wholeTable {
		for key, value := p.table.Next(lua.LNil); key != lua.LNil; key, value = p.table.Next(key) {
			constant.entries = append(constant.entries, key, value)
		}
	} else {
		constant.value = p.read()
	}
	c.list = append(c.list, constant)
}

// read returns what a place of one value holds now.
func (p place) read() lua.LValue {
	switch p.kind {
	case oneVariable:
		return p.get()
	case metatable:
		return p.table.Metatable
	case environment:
		return p.function.Env
	default:
		panic(fmt.Sprintf("outer: a place of kind %d has no one value", p.kind))
	}
}

// Len returns how many constants there are.
func (c *Constants) Len() int { return len(c.list) }

// Values yields the value of each constant that is not a whole table.
func (c *Constants) Values() iter.Seq[lua.LValue] {
	return func(yield func(lua.LValue) bool) {
		for _, constant := range c.list {
			if constant.value != nil && !yield(constant.value) {
				return
			}
		}
	}
}

// Changed returns the first constant that no longer has its value, or nil.
func (c *Constants) Changed() *Constant {
	for i := range c.list {
		if !c.list[i].intact() {
			return &c.list[i]
		}
	}
	return nil
}

// Within returns the constants that code with the given reach could change.
func (c *Constants) Within(reach *Reach) *Constants {
	within := &Constants{}
	for _, constant := range c.list {
		// An environment has no variable. Only setfenv changes one, and it makes a reach unbounded.
		if reach.mayChange(constant.place.variable) {
			within.list = append(within.list, constant)
		}
	}
	return within
}

func (c *Constant) intact() bool {
	if c.place.kind != wholeTable {
		return same(c.place.read(), c.value)
	}
	table := c.place.table
	key, value := table.Next(lua.LNil)
	for i := 0; i < len(c.entries); i += 2 {
		if key != c.entries[i] || !same(value, c.entries[i+1]) {
			return false
		}
		key, value = table.Next(key)
	}
	return key == lua.LNil
}

// same is ==, except that NaN is the same as itself.
func same(a, b lua.LValue) bool {
	return a == b || isNaN(a) && isNaN(b)
}

func isNaN(v lua.LValue) bool {
	n, ok := v.(lua.LNumber)
	return ok && math.IsNaN(float64(n))
}
