package compile

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// Constants are the outer variables and tables whose values are built into
// compiled code, which would therefore not see a hook change them.
type Constants struct {
	variables []variableRead
	tables    []tableRead
	noted     map[outerVariable]bool // a whole table has no key
	entries   int                    // in all tables
}

// An outerVariable is an upvalue, or else a key of the globals or of a library.
type outerVariable struct {
	upvalue *lua.Upvalue
	table   *lua.LTable
	key     string
}

func (v outerVariable) get() lua.LValue {
	if v.upvalue != nil {
		return v.upvalue.Value()
	}
	return v.table.RawGetString(v.key)
}

// outerOf returns what a name that a closure does not declare refers to.
func outerOf(closure *lua.LFunction, name string) outerVariable {
	if i := slices.Index(closure.Proto.DbgUpvalues, name); i >= 0 {
		return outerVariable{upvalue: closure.Upvalues[i]}
	}
	return outerVariable{table: closure.Env, key: name}
}

type read struct {
	name string
	line int
}

type variableRead struct {
	read
	outerVariable
	value lua.LValue
}

type tableRead struct {
	read
	table   *lua.LTable
	entries []lua.LValue // keys and values, in the order of Next
}

// isNew notes something that compiled code reads, and reports whether it is the first time.
func (k *Constants) isNew(v outerVariable) bool {
	if k.noted == nil {
		k.noted = map[outerVariable]bool{}
	}
	before := len(k.noted)
	k.noted[v] = true
	return len(k.noted) > before
}

func (k *Constants) noteVariable(v outerVariable, name string, line int) {
	if k.isNew(v) {
		k.variables = append(k.variables, variableRead{read{name, line}, v, v.get()})
	}
}

func (k *Constants) noteTable(t *lua.LTable, name string, line int) {
	if !k.isNew(outerVariable{table: t}) {
		return
	}
	r := tableRead{read: read{name, line}, table: t}
	for key, v := t.Next(lua.LNil); key != lua.LNil; key, v = t.Next(key) {
		r.entries = append(r.entries, key, v)
	}
	k.tables, k.entries = append(k.tables, r), k.entries+len(r.entries)/2
}

// Interval returns how many calls of a frequent hook should share one Verify,
// so that each pays for about one comparison. A few table entries are worth a
// look every time, as nothing else sees a change that a later call undoes.
func (k *Constants) Interval() int {
	const few = 16
	if 0 < k.entries && k.entries <= few {
		return 1
	}
	return len(k.variables) + k.entries
}

// Verify returns an error, at the line that reads it, if a hook has changed a constant.
func (k *Constants) Verify(hook string) *Error {
	changed := func(r read, what string) *Error {
		return &Error{Line: r.line, Message: fmt.Sprintf(
			"%s changed %s%s, which is compiled into this line as a constant; keep what changes in state", hook, what, r.name)}
	}
	for i := range k.variables {
		if r := &k.variables[i]; !same(r.get(), r.value) {
			return changed(r.read, "")
		}
	}
	for i := range k.tables {
		if r := &k.tables[i]; !r.intact() {
			return changed(r.read, "the table ")
		}
	}
	return nil
}

func (r *tableRead) intact() bool {
	key, v := r.table.Next(lua.LNil)
	for rest := r.entries; len(rest) > 0; rest = rest[2:] {
		if key != rest[0] || !same(v, rest[1]) {
			return false
		}
		key, v = r.table.Next(key)
	}
	return key == lua.LNil
}

// same is ==, but for NaN.
func same(a, b lua.LValue) bool {
	return a == b || a.Type() == lua.LTNumber && b.Type() == lua.LTNumber && a.String() == b.String()
}
