package scripting

import (
	"strings"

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

	copies    *lua.LTable // where the interpreter looks for a field before it calls Go
	copied    []fieldCopy // the values in copies, which must be kept up to date
	innerMeta *lua.LTable // of a record or an array
	cellMeta  *lua.LTable
}

// A fieldCopy is a field, and the value that the interpreter has for it.
type fieldCopy struct {
	field int
	value int64
}

// maxCopies bounds the fields that are copied. Every call pays to refresh each, even if only an earlier call read it.
const maxCopies = 16

// A part is one instance of a record, an array or a cell of the state. A cell is here a
// place, and not a value: what a method is called on, or lab.increment is given.
type part struct {
	*proxy
	node  *ir.Node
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
	meta := table(map[string]lua.LGFunction{"__newindex": write, "__tostring": p.toString})
	meta.RawSetString("__index", p.copies)
	p.value = &lua.LUserData{Value: p, Metatable: meta}
	p.innerMeta = table(map[string]lua.LGFunction{"__index": readInner, "__newindex": write, "__len": length, "__eq": samePart, "__tostring": partToString})
	p.cellMeta = table(map[string]lua.LGFunction{"__index": method, "__len": length, "__eq": samePart, "__tostring": partToString})
	return p
}

// show makes s stand for a state.
func (p *proxy) show(state *vm.State, which hook) {
	p.state, p.hook, p.changed = state, which, false
	if state != nil {
		p.refresh()
		return
	}
	for _, member := range p.fields.State.Members {
		p.copies.RawSetString(member.Key, lua.LNil)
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
	node := p.fields.State.Member(name)
	if node == nil || p.state == nil || !node.IsCell() || !compile.HoldsInteger(&p.fields.List[node.Field]) {
		return 0, false
	}
	return float64(p.state.Load(node.Field, 1)), true
}

// whole returns s itself.
func (p *proxy) whole() part { return part{p, p.fields.State, 1} }

// Table implements lua51.Collection.
func (p *proxy) Table(l *lua.LState) *lua.LTable { return p.whole().Table(l) }

// Table implements lua51.Collection.
func (c part) Table(l *lua.LState) *lua.LTable {
	c.needState(l)
	if c.node.IsCell() {
		l.RaiseError("s.%s is %s, not an array", c.declared().Name, compile.Describe(c.declared()))
	}
	t := l.CreateTable(c.node.Len, len(c.node.Members))
	for _, member := range c.node.Members {
		t.RawSetString(member.Key, part{c.proxy, member, c.index}.read())
	}
	for i := range c.node.Len {
		t.Append(c.inner(l, lua.LNumber(i+1)).read())
	}
	return t
}

func luaValue(v int64, isBool bool) lua.LValue {
	if isBool {
		return lua.LBool(v != 0)
	}
	return lua51.Number(float64(v))
}

// declared returns the field of a cell.
func (c part) declared() *ir.Field { return &c.fields.List[c.node.Field] }

// needState refuses the use of s where a fresh run has no single state.
func (p *proxy) needState(l *lua.LState) {
	if p.state == nil {
		l.RaiseError("%s", noOneState(hookNames[p.hook]))
	}
}

// inner returns the part that a key names in a record or an array.
func (c part) inner(l *lua.LState, key lua.LValue) part {
	if c.node.IsRecord() {
		member, err := compile.FindMember(c.node, lua51.ToString(key))
		check(l, err)
		c.needState(l)
		return part{c.proxy, member, c.index}
	}
	c.needState(l)
	i, ok := whole(key)
	if !ok {
		l.RaiseError("an index of %v must be an integer, not %s", c.node, describe(key))
	}
	if i < 1 || i > int64(c.node.Len) {
		l.RaiseError("index %d%s", i, c.node.OutOfRange())
	}
	return part{c.proxy, c.node.Element, c.node.ElementIndex(c.index, i)}
}

// readField is s.name for a field that has no copy yet. It makes one where it can.
func (p *proxy) readField(l *lua.LState) int {
	c := p.whole().inner(l, l.Get(2))
	v := c.read()
	switch {
	case !c.node.IsCell():
		p.copies.RawSetString(c.node.Key, v)
	case c.declared().Kind.HoldsValue() && len(p.copied) < maxCopies && l.Get(2).Type() == lua.LTString:
		p.copied = append(p.copied, fieldCopy{c.node.Field, p.state.Load(c.node.Field, 1)})
		p.copies.RawSetString(c.node.Key, v)
	}
	l.Push(v)
	return 1
}

// readInner is s.a[i] or s.q.head.
func readInner(l *lua.LState) int {
	l.Push(l.CheckUserData(1).Value.(part).inner(l, l.Get(2)).read())
	return 1
}

// length is #s.a or #s.channel.
func length(l *lua.LState) int {
	c := l.CheckUserData(1).Value.(part)
	n := int64(c.node.Len)
	switch {
	case c.node.IsCell() && c.declared().Kind == ir.Chan:
		n, _ = c.do(l, ir.Len, 0, 0)
	case c.node.Element == nil:
		l.RaiseError("%v has no length, as it is neither an array nor a channel", c.node)
	}
	l.Push(lua.LNumber(n))
	return 1
}

// toString is tostring(s).
func (p *proxy) toString(l *lua.LState) int {
	l.Push(lua.LString(p.whole().spell(l)))
	return 1
}

// partToString is tostring(s.q).
func partToString(l *lua.LState) int {
	l.Push(lua.LString(l.CheckUserData(1).Value.(part).spell(l)))
	return 1
}

// spell writes a part as a state table would declare it, with the values that it has now.
func (c part) spell(l *lua.LState) string {
	c.needState(l)
	if c.node.IsCell() {
		f := c.declared()
		if f.Kind.HoldsValue() {
			return ir.Spell(c.state.Load(c.node.Field, c.index), f.Bool)
		}
		return "lab." + primitive.Of(f.Kind).Name
	}
	var items []string
	for _, member := range c.node.Members {
		items = append(items, member.Key+" = "+part{c.proxy, member, c.index}.spell(l))
	}
	for i := range c.node.Len {
		items = append(items, c.inner(l, lua.LNumber(i+1)).spell(l))
	}
	return "{" + strings.Join(items, ", ") + "}"
}

// samePart is a == b, for two references.
func samePart(l *lua.LState) int {
	l.Push(lua.LBool(l.CheckUserData(1).Value == l.CheckUserData(2).Value))
	return 1
}

// read returns the value of a cell that holds one, and any other part itself.
func (c part) read() lua.LValue {
	if c.node.IsCell() && c.declared().Kind.HoldsValue() {
		return luaValue(c.state.Load(c.node.Field, c.index), c.declared().Bool)
	}
	return c.reference()
}

func (c part) reference() lua.LValue {
	if c.node.IsCell() {
		return &lua.LUserData{Value: c, Metatable: c.cellMeta}
	}
	return &lua.LUserData{Value: c, Metatable: c.innerMeta}
}

// partAt returns the part that object[key] names, if object is s or one of its records or arrays.
func partAt(l *lua.LState, object, key lua.LValue) (part, bool) {
	if data, ok := object.(*lua.LUserData); ok {
		switch v := data.Value.(type) {
		case *proxy:
			return v.whole().inner(l, key), true
		case part:
			if !v.node.IsCell() {
				return v.inner(l, key), true
			}
		}
	}
	return part{}, false
}

// write is s.x = v, s.a[i] = v or s.q.head = v.
func write(l *lua.LState) int {
	c, _ := partAt(l, l.Get(1), l.Get(2))
	check(l, c.fields.CheckAssignable(c.node))
	c.do(l, ir.Store, c.argument(l, 3), 0)
	return 0
}

// argument returns a value for the cell to hold.
func (c part) argument(l *lua.LState, arg int) int64 {
	f, v := c.declared(), l.Get(arg)
	if n, ok := whole(v); ok && !f.Bool {
		return n
	}
	if b, ok := v.(lua.LBool); ok && f.Bool {
		return ir.Bit(bool(b))
	}
	if v == lua.LTrue && f.Kind == ir.Chan { // as in an actor
		return 1
	}
	want := "an integer"
	if f.Bool {
		want = "a boolean"
	}
	l.RaiseError("a value for %s must be %s, not %s", f.CellName(c.index), want, describe(v))
	return 0
}

func cellOf(v lua.LValue) (c part, ok bool) {
	if data, isData := v.(*lua.LUserData); isData {
		c, ok = data.Value.(part)
	}
	return c, ok && c.node.IsCell()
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
func (c part) do(l *lua.LState, op ir.Op, a, b int64) (v int64, ok bool) {
	v, ok, done := c.try(l, op, a, b)
	if !done {
		c.refuseToWait(l, op)
	}
	return v, ok
}

// try is do, but reports whether the operation could be done without waiting.
func (c part) try(l *lua.LState, op ir.Op, a, b int64) (v int64, ok, done bool) {
	c.needState(l)
	c.changed = c.changed || op != ir.Load
	v, ok, status := c.state.Try(op, c.node.Field, c.index, a, b)
	c.refresh()
	if status == primitive.Misused {
		check(l, primitive.Misuse(c.declared(), op, c.index, a))
	}
	return v, ok, status == primitive.Done
}

func (c part) refuseToWait(l *lua.LState, op ir.Op) {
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
