package compile

// This file reads what the top level made: its tables, and the values in them.
// Each read is noted in c.Constants, so that a hook which changes it is caught.

import (
	"fmt"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// maxElements bounds a table that is indexed at run time, as each element becomes code.
const maxElements = 1 << 16

// fromLua returns a value that the top level made. name is how the script reached it.
func (c *compiler) fromLua(v lua.LValue, name string) *value {
	switch v := v.(type) {
	case *lua.LNilType:
		return &value{kind: kindNil, text: name + " has no value"}
	case lua.LBool:
		return knownBool(bool(v))
	case lua.LNumber:
		return number(float64(v))
	case lua.LString:
		return text(string(v))
	case *lua.LTable:
		return &value{kind: kindTable, table: v, text: name}
	case *lua.LFunction:
		if builtin, ok := c.Builtins[v]; ok {
			return &value{kind: kindBuiltin, text: builtin}
		}
		if tree, ok := c.Source(v); ok {
			return &value{kind: kindFunc, fn: &function{tree: tree, closure: v}}
		}
		return c.refuse("%s cannot be compiled, as it is not a function written in this script", name)
	default:
		return c.refuse("%s is a %s, which %s cannot use; what lab.mutex and its like declare belongs in state, as a field of s",
			name, v.Type(), c.subject)
	}
}

// element compiles table[key].
func (c *compiler) element(table, key *value) *value {
	switch {
	case key.kind == kindString:
		return c.entry(table, lua.LString(key.text), table.text+"."+key.text)
	case key.kind == kindInt && key.operand.IsReg:
		return c.elementAtRunTime(table, key.operand)
	case key.kind == kindInt:
		return c.entry(table, lua.LNumber(key.operand.Const), fmt.Sprintf("%s[%d]", table.text, key.operand.Const))
	case key.kind == kindBool:
		done := c.newLabel()
		read := func(b bool) { c.jump(done, c.entry(table, lua.LBool(b), fmt.Sprintf("%s[%t]", table.text, b))) }
		c.branch(c.truthOf(key, false), func() { read(true) }, func() { read(false) })
		return c.joinValue(done)
	case key.kind == kindAbsent || key.dependsOnPath:
		// In Lua t[nil] is nil. The key is as good a nil as any, and it knows where it came from.
		return key
	default:
		return c.mistyped(key, "a key of "+table.text, "an integer or a constant string")
	}
}

// entry returns table[key] for a key that is known. name is how the script spells that.
func (c *compiler) entry(table *value, key lua.LValue, name string) *value {
	if v := c.Constants.Entry(table.table, key, name, c.line); v != lua.LNil {
		return c.fromLua(v, name)
	}
	if table.table == c.Library && key == lua.LString("threads") {
		return integer(c.emit(ir.Instr{Op: ir.Threads}))
	}
	for _, ancestor := range c.ancestors(table) {
		if v := c.Constants.Entry(ancestor, key, name, c.line); v != lua.LNil {
			return c.fromLua(v, name)
		}
	}
	missing := c.fromLua(lua.LNil, name)
	if field, ok := key.(lua.LString); ok {
		keys := Keys(table.table)
		c.spend(len(keys))
		if nearest := suggest.Nearest(string(field), keys); nearest != "" {
			missing.text += "; did you mean " + table.text + "." + nearest + "?"
		}
	}
	return missing
}

// ancestors returns the tables that a table inherits from through __index, nearest first.
func (c *compiler) ancestors(table *value) []*lua.LTable {
	if c.isLibrary(table.table) {
		return nil
	}
	var found []*lua.LTable
	child := table.table
	for range lua.MaxTableGetLoop { // the interpreter gives up there too, as __index may form a cycle
		metatable, ok := c.Constants.Metatable(child, table.text, c.line).(*lua.LTable)
		if !ok {
			return found
		}
		index := c.Constants.Entry(metatable, lua.LString("__index"), "the metatable of "+table.text, c.line)
		if index == lua.LNil {
			return found
		}
		parent, ok := index.(*lua.LTable)
		if !ok {
			break
		}
		found = append(found, parent)
		child = parent
	}
	c.refuse("%s has an __index that is not a plain table; copy the values into one at the top level", table.text)
	return nil
}

// definesEquality reports whether a table's metatable has an __eq.
func (c *compiler) definesEquality(table *value) bool {
	metatable, ok := c.Constants.Metatable(table.table, table.text, c.line).(*lua.LTable)
	return ok && c.Constants.Entry(metatable, lua.LString("__eq"), "the metatable of "+table.text, c.line) != lua.LNil
}

// isLibrary reports whether a table is the globals or a library. Their __index
// is ours, and only reports a name that is missing.
func (c *compiler) isLibrary(t *lua.LTable) bool {
	globals := c.frame.fn.closure.Env
	return t == globals || t == globals.RawGetString("lab") || t == globals.RawGetString("math")
}

// elementAtRunTime compiles table[index] for an index in a register. There are no
// tables at run time, so the table becomes a binary search with a path for each
// element and for each gap between elements. A gap gives kindAbsent.
func (c *compiler) elementAtRunTime(table *value, index ir.Operand) *value {
	present, hasZero := c.integerKeys(table)
	if len(present) > maxElements {
		return c.refuse("%s has %d elements, past the limit of 65,536 for a table indexed at run time; fill a lab.array in before instead",
			table.text, len(present))
	}
	starts := []int64{math.MinInt64}
	for key := range present {
		starts = append(starts, key, key+1)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)

	absent := &value{kind: kindAbsent, text: table.text, operand: index, tableHasZero: hasZero}
	done := c.newLabel()
	c.search(index, starts, func(i int) {
		if present[starts[i]] {
			c.jump(done, c.foundAt(index, c.element(table, integer(ir.K(starts[i])))))
		} else {
			c.jump(done, absent)
		}
	})
	return c.joinValue(done)
}

// foundAt returns an element of a table as a value that depends on its index. The search
// alone would leave only a control dependency, which on Arm does not order two loads.
func (c *compiler) foundAt(index ir.Operand, element *value) *value {
	if element.kind != kindInt || index.Reg == ir.ID {
		return element
	}
	return integer(c.emit(ir.Instr{Op: ir.Lookup, A: element.operand, B: index}))
}

// integerKeys returns the integers that a table has or inherits as keys, and
// whether the value of any of them is 0.
func (c *compiler) integerKeys(table *value) (keys map[int64]bool, hasZero bool) {
	keys = map[int64]bool{}
	if c.block == nil {
		return keys, false
	}
	for _, t := range append([]*lua.LTable{table.table}, c.ancestors(table)...) {
		c.Constants.Table(t, table.text, c.line)
		t.ForEach(func(key, element lua.LValue) {
			c.steps++
			n, isNumber := key.(lua.LNumber)
			if i, isWhole := Whole(float64(n)); isNumber && isWhole {
				keys[i] = true
				hasZero = hasZero || element == lua.LNumber(0)
			}
		})
	}
	return keys, hasZero
}

// Keys returns the string keys of a table. They are sorted, since LTable.ForEach has a random order.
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
