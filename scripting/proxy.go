package scripting

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
)

// A proxy is what a hook gets as its argument s: a Lua value that reads and writes the VM's state.
//
// Calling Go for every read would be most of the cost of a small hook. So the
// fields that hooks have read are copied, before each call, to a table in
// which the interpreter finds them by itself.
type proxy struct {
	value  *lua.LUserData
	fields *compile.Fields
	state  *vm.State // nil where a fresh run has none
	hook   hook
	// changed says that the call in progress has written to the state, or used a lock or channel.
	changed bool

	copies     *lua.LTable // where the interpreter looks for a field before it calls Go
	copied     []fieldCopy // the values in copies, which must be kept up to date
	arrayMeta  *lua.LTable
	methodMeta *lua.LTable
}

// A fieldCopy is a field, and the value that the interpreter has for it.
type fieldCopy struct {
	field int
	value int64
}

// maxCopies bounds the fields that are copied. Every call pays to refresh each, even if only an earlier call read it.
const maxCopies = 16

// An array is a field of the state, as in s.a. A field that is no array counts as one of a single cell.
type array struct {
	*proxy
	field int
}

// A cell is s.x or s.a[i] as a place, and not as a value: what a method is called on, or lab.increment is given.
type cell struct {
	array
	index int64
}

func newProxy(l *lua.LState, fields *compile.Fields) *proxy {
	table := func(entries map[string]lua.LGFunction) *lua.LTable {
		t := l.SetFuncs(l.CreateTable(0, len(entries)+2), entries)
		t.RawSetString("__metatable", lua.LFalse) // so that a script cannot get at it
		return t
	}
	// Without a size the library makes a map too large for Go to search without hashing.
	p := &proxy{fields: fields, copies: l.CreateTable(0, 1)}
	p.copies.Metatable = table(map[string]lua.LGFunction{"__index": p.readField})
	meta := table(map[string]lua.LGFunction{"__newindex": write})
	meta.RawSetString("__index", p.copies)
	p.value = &lua.LUserData{Value: p, Metatable: meta}
	p.arrayMeta = table(map[string]lua.LGFunction{"__index": readElement, "__newindex": write, "__len": length})
	p.methodMeta = table(map[string]lua.LGFunction{"__index": method, "__len": queueLength})
	return p
}

// show makes s stand for a state.
func (p *proxy) show(state *vm.State, which hook) {
	p.state, p.hook, p.changed = state, which, false
	if state != nil {
		p.refresh()
		return
	}
	for i := range p.fields.List {
		p.copies.RawSetString(p.fields.List[i].Name, lua.LNil)
	}
	p.copied = nil
}

// refresh brings the copies up to date with the state.
func (p *proxy) refresh() {
	for i := range p.copied {
		c := &p.copied[i]
		if v := p.state.Load(c.field, 1); v != c.value {
			f := &p.fields.List[c.field]
			c.value = v
			p.copies.RawSetString(f.Name, luaValue(v, f.Bool))
		}
	}
}

// Number implements lua51.Record.
func (p *proxy) Number(name string) (float64, bool) {
	i, ok := p.fields.Index(name)
	if !ok || p.state == nil || p.fields.List[i].Array || !compile.HoldsInteger(&p.fields.List[i]) {
		return 0, false
	}
	return float64(p.state.Load(i, 1)), true
}

// Table implements lua51.Collection.
func (p *proxy) Table(l *lua.LState) *lua.LTable {
	array{proxy: p}.needState(l)
	t := l.CreateTable(0, len(p.fields.List))
	for i := range p.fields.List {
		name := p.fields.List[i].Name
		t.RawSetString(name, l.GetField(p.value, name))
	}
	return t
}

// Table implements lua51.Collection.
func (a array) Table(l *lua.LState) *lua.LTable {
	a.needState(l)
	if !a.declared().Array {
		l.RaiseError("s.%s is %s, not an array", a.declared().Name, compile.Describe(a.declared()))
	}
	t := l.CreateTable(a.declared().Len, 0)
	for i := range a.declared().Len {
		t.Append(cell{a, int64(i + 1)}.read())
	}
	return t
}

func luaValue(v int64, isBool bool) lua.LValue {
	if isBool {
		return lua.LBool(v != 0)
	}
	return lua51.Number(float64(v))
}

// field returns the field that s[key] names, as an array even if it has one cell.
func (p *proxy) field(l *lua.LState, key lua.LValue) array {
	i, err := p.fields.Find(lua51.ToString(key))
	check(l, err)
	a := array{p, i}
	a.needState(l)
	return a
}

func (a array) declared() *ir.Field { return &a.fields.List[a.field] }

// needState refuses the use of s where a fresh run has no single state.
func (a array) needState(l *lua.LState) {
	if a.state == nil {
		l.RaiseError("%s", noOneState(hookNames[a.hook]))
	}
}

// element returns the cell that a[key] names.
func (a array) element(l *lua.LState, key lua.LValue) cell {
	a.needState(l)
	f := a.declared()
	i, ok := whole(key)
	if !ok {
		l.RaiseError("an index of s.%s must be an integer, not %s", f.Name, describe(key))
	}
	if i < 1 || i > int64(f.Len) {
		check(l, f.BadIndex(i))
	}
	return cell{a, i}
}

// readField is s.name for a field that has no copy yet. It makes one where it can.
func (p *proxy) readField(l *lua.LState) int {
	a := p.field(l, l.Get(2))
	f := a.declared()
	if f.Array {
		v := &lua.LUserData{Value: a, Metatable: p.arrayMeta}
		p.copies.RawSetString(f.Name, v)
		l.Push(v)
		return 1
	}
	v := cell{a, 1}.read()
	if f.Kind.HoldsValue() && len(p.copied) < maxCopies && l.Get(2).Type() == lua.LTString {
		p.copied = append(p.copied, fieldCopy{a.field, p.state.Load(a.field, 1)})
		p.copies.RawSetString(f.Name, v)
	}
	l.Push(v)
	return 1
}

// readElement is s.a[i].
func readElement(l *lua.LState) int {
	l.Push(l.CheckUserData(1).Value.(array).element(l, l.Get(2)).read())
	return 1
}

// length is #s.a.
func length(l *lua.LState) int {
	l.Push(lua.LNumber(l.CheckUserData(1).Value.(array).declared().Len))
	return 1
}

// queueLength is #s.channel.
func queueLength(l *lua.LState) int {
	c, _ := cellOf(l.Get(1))
	if f := c.declared(); f.Kind != ir.Chan {
		l.RaiseError("s.%s is %s, which has no length", f.Name, compile.Describe(f))
	}
	n, _ := c.do(l, ir.Len, 0, 0)
	l.Push(lua.LNumber(n))
	return 1
}

// read returns the cell's value or, for a lock or a channel, the cell itself.
func (c cell) read() lua.LValue {
	if f := c.declared(); f.Kind.HoldsValue() {
		return luaValue(c.state.Load(c.field, c.index), f.Bool)
	}
	return c.reference()
}

func (c cell) reference() lua.LValue { return &lua.LUserData{Value: c, Metatable: c.methodMeta} }

// cellAt returns the cell that object[key] names, if object is s or one of its arrays.
func cellAt(l *lua.LState, object, key lua.LValue) (cell, bool) {
	if data, ok := object.(*lua.LUserData); ok {
		switch v := data.Value.(type) {
		case *proxy:
			a := v.field(l, key)
			return cell{a, 1}, !a.declared().Array
		case array:
			return v.element(l, key), true
		}
	}
	return cell{}, false
}

// write is s.x = v or s.a[i] = v.
func write(l *lua.LState) int {
	c, ok := cellAt(l, l.Get(1), l.Get(2))
	f := c.declared()
	check(l, compile.CheckAssignable(f, !ok))
	c.do(l, ir.Store, c.argument(l, 3), 0)
	return 0
}

// argument returns a value for the cell to hold.
func (c cell) argument(l *lua.LState, arg int) int64 {
	f, v := c.declared(), l.Get(arg)
	if n, ok := whole(v); ok && !f.Bool {
		return n
	}
	if b, ok := v.(lua.LBool); ok && f.Bool {
		return ir.Bit(bool(b))
	}
	want := "an integer"
	if f.Bool {
		want = "a boolean"
	}
	l.RaiseError("a value for %s must be %s, not %s", f.CellName(c.index), want, describe(v))
	return 0
}

func cellOf(v lua.LValue) (c cell, ok bool) {
	if data, isData := v.(*lua.LUserData); isData {
		c, ok = data.Value.(cell)
	}
	return c, ok
}

// method looks up cell:name, and returns a function that performs it.
func method(l *lua.LState) int {
	c, _ := cellOf(l.Get(1))
	f := c.declared()
	m, err := compile.FindMethod(f, lua51.ToString(l.Get(2)))
	check(l, err)
	l.Push(l.NewFunction(func(l *lua.LState) int {
		if self, _ := cellOf(l.Get(1)); self != c || l.GetTop() < 1+m.Args {
			l.RaiseError("wrong arguments; write %s", m.Usage(f))
		}
		if m.Op == ir.CondWait {
			c.refuseToWait(l, m.Op)
		}
		var args [2]int64
		for i := range m.Args {
			args[i] = c.argument(l, 2+i)
		}
		if m.TakesOrder() {
			checkOrder(l, 2+m.Args, m.Op, "s."+f.Name+":"+m.Name)
		}
		v, ok := c.do(l, m.Op, args[0], args[1])
		results := []lua.LValue{luaValue(v, m.GivesBool(f)), lua.LBool(ok)}[:m.Results()]
		for _, result := range results {
			l.Push(result)
		}
		return len(results)
	}))
	return 1
}

// do performs an operation on the cell, and returns its results.
func (c cell) do(l *lua.LState, op ir.Op, a, b int64) (v int64, ok bool) {
	v, ok, done := c.try(l, op, a, b)
	if !done {
		c.refuseToWait(l, op)
	}
	return v, ok
}

// try is do, but reports whether the operation could be done without waiting.
func (c cell) try(l *lua.LState, op ir.Op, a, b int64) (v int64, ok, done bool) {
	c.needState(l)
	c.changed = c.changed || op != ir.Load
	v, ok, status := c.state.Try(op, c.field, c.index, a, b)
	c.refresh()
	if status == primitive.Misused {
		check(l, primitive.Misuse(c.declared(), op, c.index))
	}
	return v, ok, status == primitive.Done
}

func (c cell) refuseToWait(l *lua.LState, op ir.Op) {
	l.RaiseError("the hook %s, but no thread runs beside a hook, so it would wait for ever", primitive.Awaits(c.declared(), op, c.index))
}

// increment is lab.increment in a hook, where no other thread runs to lose an update.
func increment(l *lua.LState) int {
	takes(l, 1, 2, "lab.increment(s.count) or lab.increment(s.count, times)")
	c, ok := cellOf(l.Get(1))
	if !ok || !compile.HoldsInteger(c.declared()) {
		l.RaiseError("lab.increment needs an integer field of s, named in the call itself, as in lab.increment(s.count)")
	}
	times := int64(1)
	if l.Get(2) != lua.LNil {
		times = atLeast(l, 2, 0, "how many times lab.increment adds one")
	}
	old, _ := c.do(l, ir.Load, 0, 0)
	c.do(l, ir.Store, old+times, 0)
	return 0
}
