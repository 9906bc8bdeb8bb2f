package scripting

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

const tooManyCells = "past the limit of 1,048,576 cells of state"

// fieldOf returns the field that a value of the state table declares.
func fieldOf(v lua.LValue) (ir.Field, bool) {
	switch v := v.(type) {
	case lua.LBool:
		return ir.Field{Len: 1, Bool: true, Init: ir.Bit(bool(v))}, true
	case *lua.LUserData:
		f, ok := v.Value.(ir.Field)
		return f, ok
	}
	n, ok := whole(v)
	return ir.Field{Len: 1, Init: n}, ok
}

// cells counts each place in a channel's buffer as one.
func cells(f ir.Field) int64 {
	if f.Kind == ir.Chan {
		return int64(f.Len) * int64(max(f.Capacity, 1))
	}
	return int64(f.Len)
}

// state reads the fields, in the order in which they were written.
func (p *spec) state() *compile.Fields {
	var fields []ir.Field
	t, ok := optional[*lua.LTable](p, "state", "a table of fields, such as { count = 0 }")
	if !ok {
		return compile.NewFields(nil)
	}
	var total int64
	for key, v := t.Next(lua.LNil); key != lua.LNil && p.err == nil; key, v = t.Next(key) {
		name, named := key.(lua.LString)
		f, ok := fieldOf(v)
		f.Name = string(name)
		total += cells(f)
		switch {
		case !named:
			p.fail("state", "each field of state needs a name, as in { count = 0 }, but one has the key %s", describe(key))
		case v.Type() == lua.LTTable:
			p.failIn(t, f.Name, "state.%s cannot be a table; declare a lab.array(n, 0), and fill it in before", name)
		case !ok:
			p.failIn(t, f.Name, "state.%s must be a 64-bit integer, a boolean, or made by %s, not %s", name, constructorNames(), describe(v))
		case total > MaxCells:
			p.failIn(t, f.Name, "state.%s takes the state %s", name, tooManyCells)
		}
		fields = append(fields, f)
	}
	return compile.NewFields(fields)
}

// constructors returns the functions of the lab table that declare fields.
func constructors() map[string]lua.LGFunction {
	functions := map[string]lua.LGFunction{"array": declareArray}
	for kind := range ir.NumKinds {
		if name := primitive.Of(kind).Name; name != "" {
			functions[name] = func(l *lua.LState) int { return declare(l, readConstructor(l, kind)) }
		}
	}
	return functions
}

// constructorNames lists those functions for a message: "lab.volatile, lab.atomic, ... or lab.array".
func constructorNames() string {
	var names []string
	for kind := range ir.NumKinds {
		if name := primitive.Of(kind).Name; name != "" {
			names = append(names, "lab."+name)
		}
	}
	return strings.Join(names, ", ") + " or lab.array"
}

// declare returns a field to the script, as a value for its state table.
func declare(l *lua.LState, f ir.Field) int {
	l.Push(&lua.LUserData{Value: f, Metatable: lua.LNil})
	return 1
}

// readConstructor returns the field that a call such as lab.atomic(0) or lab.chan(4) declares.
func readConstructor(l *lua.LState, kind ir.Kind) ir.Field {
	name := "lab." + primitive.Of(kind).Name
	switch primitive.Of(kind).Argument {
	case primitive.NoArgument:
		takes(l, 0, 0, name+"()")
		return ir.Field{Kind: kind, Len: 1}
	case primitive.StartValue:
		f, ok := fieldOf(l.Get(1))
		if !ok || l.Get(1).Type() == lua.LTUserData || l.GetTop() > 1 {
			l.RaiseError("%s takes one integer or boolean to start with, as in %[1]s(0), not %s", name, describe(l.Get(l.GetTop())))
		}
		f.Kind = kind
		return f
	case primitive.Capacity:
		takes(l, 0, 1, name+"(capacity)")
		var capacity int64
		if l.GetTop() > 0 {
			capacity = atLeast(l, 1, 0, "the capacity of "+name)
		}
		if capacity > MaxCells {
			l.RaiseError("a %s of capacity %d is %s", name, capacity, tooManyCells)
		}
		return ir.Field{Kind: kind, Len: 1, Capacity: int(capacity)}
	case primitive.Permits:
		takes(l, 1, 1, name+"(permits)")
		return ir.Field{Kind: kind, Len: 1, Capacity: int(counter(l, "the number of permits of "+name))}
	case primitive.StartCount:
		takes(l, 0, 1, name+"() or "+name+"(count)")
		if l.GetTop() == 0 {
			return ir.Field{Kind: kind, Len: 1}
		}
		return ir.Field{Kind: kind, Len: 1, Init: counter(l, "the count of "+name)}
	default:
		panic("scripting: unknown argument of " + name)
	}
}

// counter returns a constructor's argument that must fit one of Go's 32-bit counters.
func counter(l *lua.LState, role string) int64 {
	n := atLeast(l, 1, 0, role)
	if n > math.MaxInt32 {
		l.RaiseError("%s is past the limit of 2,147,483,647", role)
	}
	return n
}

// declareArray is lab.array.
func declareArray(l *lua.LState) int {
	takes(l, 2, 3, "lab.array(n, field) or lab.array(n, field, { padded = true })")
	n := atLeast(l, 1, 1, "the length of lab.array")
	f, ok := fieldOf(l.Get(2))
	switch {
	case !ok:
		l.RaiseError("the elements of lab.array must be a field, such as 0, false or lab.atomic(0), not %s", describe(l.Get(2)))
	case f.Array:
		l.RaiseError("an array cannot hold arrays; use one of rows * columns elements")
	case n > MaxCells/cells(f):
		l.RaiseError("an array of %d elements is %s", n, tooManyCells)
	}
	f.Array, f.Len = true, int(n)
	if options := l.OptTable(3, nil); options != nil {
		options.ForEach(func(key, v lua.LValue) {
			if key != lua.LString("padded") || v.Type() != lua.LTBool {
				l.RaiseError("the only option of lab.array is { padded = true }, not %s = %s", describe(key), describe(v))
			}
			f.Padded = v == lua.LTrue
		})
	}
	return declare(l, f)
}
