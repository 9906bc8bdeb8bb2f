package compile

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// index compiles object[key].
func (c *compiler) index(object, key *value) *value {
	if object.kind == kindTable {
		return c.element(object, key)
	}
	place := c.place(object, key)
	if place.kind != kindCell || !c.Fields.List[place.field].Kind.Holds() {
		return place
	}
	f := &c.Fields.List[place.field]
	v := scalar(c.emit(ir.Instr{Op: ir.Load, Order: f.Kind.Order(), Field: place.field, Index: place.operand}), f.Bool)
	v.origin = &origin{place, []ir.Reg{v.operand.Reg}}
	return v
}

// place returns the array or the cell that object[key] names.
func (c *compiler) place(object, key *value) *value {
	switch {
	case object.kind == kindArray:
		return &value{kind: kindCell, field: object.field, operand: c.integer(key, "an index")}
	case object.kind == kindState && key.kind == kindString:
		field, err := c.Fields.Find(key.text)
		if err != nil {
			return c.refuse("%v", err)
		}
		if c.Fields.List[field].Array {
			return &value{kind: kindArray, field: field}
		}
		return &value{kind: kindCell, field: field, operand: ir.K(1)}
	case object.kind == kindState && key.kind != kindAbsent:
		return c.refuse("a field's name must be a constant string, not %s; to pick a cell by number, declare a lab.array", c.describe(key))
	case object.kind == kindState:
		return c.mistyped(key, "", "")
	}
	if object.origin != nil {
		object = object.origin.cell
	}
	if object.kind == kindCell && key.kind == kindString {
		return c.refuse("%s, has no fields; call a method with a colon, as in s.%s:%s()",
			c.describe(object), c.Fields.List[object.field].Name, key.text)
	}
	return c.mistyped(object, "what is indexed", "s, a lab.array or a constant table")
}

// setIndex compiles object[key] = v.
func (c *compiler) setIndex(object, key, v *value) *value {
	if object.kind == kindTable {
		return c.refuse("%s cannot change the outer table %s; keep what threads share in state, as a field or a lab.array", c.subject, object.text)
	}
	place := c.place(object, key)
	if c.block == nil {
		return nilValue
	}
	f := &c.Fields.List[place.field]
	if err := CheckAssignable(f, place.kind == kindArray); err != nil {
		return c.refuse("%v", err)
	}
	stored := c.scalar(v, f.Bool, "a value for s."+f.Name)
	c.emit(ir.Instr{Op: ir.Store, Order: f.Kind.Order(), Field: place.field, Index: place.operand, A: stored})
	return nilValue
}

// cell returns the cell that a value names, or was loaded from. Such a load was
// no read after all, and is dropped.
func (c *compiler) cell(v *value) *value {
	if v.origin == nil {
		return v
	}
	for _, load := range v.origin.loads {
		c.aliases[load] = c.line
	}
	return v.origin.cell
}

// element compiles a read of a constant table.
func (c *compiler) element(t, key *value) *value {
	switch {
	case key.kind == kindString:
		return c.lookUp(t, lua.LString(key.text), t.text+"."+key.text)
	case key.kind == kindInt && key.operand.IsReg:
		return c.pick(t, key.operand)
	case key.kind == kindInt:
		return c.lookUp(t, lua.LNumber(key.operand.Const), t.text+"["+strconv.FormatInt(key.operand.Const, 10)+"]")
	case key.kind == kindBool:
		done := c.label()
		read := func(b bool) func() {
			return func() { c.jump(done, c.lookUp(t, lua.LBool(b), fmt.Sprintf("%s[%t]", t.text, b))) }
		}
		c.branch(key.asTest(), read(true), read(false))
		return nth(c.join(done), 0)
	}
	return c.mistyped(key, "a key of "+t.text, "an integer or a constant string")
}

// chain returns a table and those that it inherits from, through __index.
func (c *compiler) chain(t *value) []*lua.LTable {
	tables := []*lua.LTable{t.table}
	if c.isLibrary(t.table) {
		return tables
	}
	for range lua.MaxTableGetLoop {
		meta, ok := c.Constants.Metatable(tables[len(tables)-1], t.text, c.line).(*lua.LTable)
		if !ok {
			return tables
		}
		index := c.Constants.Entry(meta, lua.LString("__index"), "the metatable of "+t.text, c.line)
		if index == lua.LNil {
			return tables
		}
		parent, ok := index.(*lua.LTable)
		if !ok {
			break
		}
		tables = append(tables, parent)
	}
	c.refuse("%s has an __index that is not a plain table; copy the values into one at the top level", t.text)
	return nil
}

func (c *compiler) lookUp(t *value, key lua.LValue, name string) *value {
	get := func(table *lua.LTable) lua.LValue { return c.Constants.Entry(table, key, name, c.line) }
	if v := get(t.table); v != lua.LNil {
		return c.outer(v, name)
	}
	for _, table := range c.chain(t) {
		if v := get(table); v != lua.LNil {
			return c.outer(v, name)
		}
	}
	missing := &value{text: name + " has no value"}
	if field, ok := key.(lua.LString); ok {
		keys := Keys(t.table)
		c.spend(len(keys))
		if near := suggest.Nearest(string(field), keys); near != "" {
			missing.text += "; did you mean " + t.text + "." + near + "?"
		}
	}
	return missing
}

// isLibrary reports whether a table is the globals, lab or math, which inherit nothing.
func (c *compiler) isLibrary(t *lua.LTable) bool {
	globals := c.frame.fn.closure.Env
	return t == globals || t == globals.RawGetString("lab") || t == globals.RawGetString("math")
}

// maxPick bounds a table that becomes code, an element at a time.
const maxPick = 1 << 16

// pick compiles a read of a constant table at a run-time index, as a search
// among the ranges of indices that give one element or none.
func (c *compiler) pick(t *value, index ir.Operand) *value {
	starts := []int64{math.MinInt64}
	present := map[int64]bool{}
	for _, table := range c.chain(t) {
		c.Constants.Table(table, t.text, c.line)
		for key, _ := table.Next(lua.LNil); key != lua.LNil && c.spend(1); key, _ = table.Next(key) {
			n, isNumber := key.(lua.LNumber)
			if i, whole := Whole(float64(n)); isNumber && whole {
				starts, present[i] = append(starts, i, i+1), true
			}
		}
	}
	if len(present) > maxPick {
		return c.refuse("%s has %d elements, past the limit of 65,536 for a table indexed at run time; fill a lab.array in before instead", t.text, len(present))
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	done, absent := c.label(), &value{kind: kindAbsent, text: t.text, operand: index}
	c.dispatch(0, len(starts)-1,
		func(i int) comparison { return comparison{ir.Lt, index, ir.K(starts[i])} },
		func(i int) {
			if present[starts[i]] {
				c.jump(done, c.element(t, integer(ir.K(starts[i]))))
			} else {
				c.jump(done, absent)
			}
		})
	return nth(c.join(done), 0)
}

// Keys returns the string keys of a table, in order.
func Keys(t *lua.LTable) []string {
	var keys []string
	t.ForEach(func(key, _ lua.LValue) {
		if s, ok := key.(lua.LString); ok {
			keys = append(keys, string(s))
		}
	})
	slices.Sort(keys)
	return keys
}
