package scripting

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// plainField returns the field that an integer or a boolean declares.
func plainField(v lua.LValue) (ir.Field, bool) {
	if b, ok := v.(lua.LBool); ok {
		return ir.Field{Bool: true, Init: ir.Bit(bool(b))}, true
	}
	n, ok := whole(v)
	return ir.Field{Init: n}, ok
}

// state reads the fields, in the order in which they were written.
func (p *spec) state() *compile.Fields {
	table, ok := optional[*lua.LTable](p, "state", "a table of fields, such as { count = 0 }")
	if !ok {
		return compile.NewFields(nil)
	}
	state, err := readRecord(table, "state", 0)
	switch {
	case err == nil:
		return flatten(state)
	case err.table == nil:
		p.fail("state", "%s", err.message)
	default:
		p.failIn(err.table, err.key, "%s", err.message)
	}
	return compile.NewFields(nil)
}

// constructors returns the functions of the lab table that declare fields.
func constructors() map[string]lua.LGFunction {
	functions := map[string]lua.LGFunction{"array": declareArray}
	for kind := range ir.NumKinds {
		if name := primitive.Of(kind).Name; name != "" {
			functions[name] = func(l *lua.LState) int { return declare(l, declareCell(readConstructor(l, kind))) }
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

// declare returns a declaration to the script, as a value for its state table.
func declare(l *lua.LState, d *declaration) int {
	l.Push(&lua.LUserData{Value: d, Metatable: lua.LNil})
	return 1
}

// readConstructor returns the field that a call such as lab.atomic(0) or lab.chan(4) declares.
func readConstructor(l *lua.LState, kind ir.Kind) ir.Field {
	name := "lab." + primitive.Of(kind).Name
	switch primitive.Of(kind).Argument {
	case primitive.NoArgument:
		usage := name + "()"
		if kind == ir.CondVar { // Go's sync.NewCond takes the lock
			usage += ", and name its mutex in each wait: s.cond:wait(s.mu)"
		}
		takes(l, 0, 0, usage)
		return ir.Field{Kind: kind}
	case primitive.StartValue:
		f, ok := plainField(l.Get(1))
		if !ok || l.GetTop() > 1 {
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
		return ir.Field{Kind: kind, Capacity: int(capacity)}
	case primitive.Permits:
		takes(l, 1, 1, name+"(permits)")
		return ir.Field{Kind: kind, Capacity: int(counter(l, "the number of permits of "+name))}
	case primitive.StartCount:
		takes(l, 0, 1, name+"() or "+name+"(count)")
		if l.GetTop() == 0 {
			return ir.Field{Kind: kind}
		}
		return ir.Field{Kind: kind, Init: counter(l, "the count of "+name)}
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
	element, err := readDeclaration(l.Get(2), "lab.array's element", 1)
	if err != nil {
		l.RaiseError("%s", err.message)
	}
	if n > MaxCells/element.cells {
		l.RaiseError("an array of %d elements is %s", n, tooManyCells)
	}
	array := &declaration{length: int(n), items: []*declaration{element}, cells: n * element.cells, depth: element.depth + 1}
	if options := l.OptTable(3, nil); options != nil {
		options.ForEach(func(key, v lua.LValue) {
			if key != lua.LString("padded") || v.Type() != lua.LTBool {
				l.RaiseError("the only option of lab.array is { padded = true }, not %s = %s", describe(key), describe(v))
			}
			array.padded = v == lua.LTrue
		})
	}
	return declare(l, array)
}
