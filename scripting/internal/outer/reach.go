package outer

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// This file bounds what calls of some functions can do outside themselves.
//
// Lua code can touch only what it can get hold of. So the search is a garbage
// collector's marking, with the functions as roots: a function leads to the
// outer values that its text names, and a table to its keys, values and
// metatable. A table that is only read where it is named, as in config.size or
// steps[i], leads to the values that are read, but is not itself held.
//
// The answer stays true however often the functions run. All that they can
// store anywhere is a value that they already held, or a new one, and the text
// of any new closure is nested in text that was scanned. Other code can widen
// the reach, so the search must be made again after other code has run.

// A Reach is an upper bound on what calls of some functions can do.
type Reach struct {
	unbounded bool                 // the search met something that it cannot see into
	assigned  map[variable]bool    // outer variables that may be assigned by name
	tables    map[*lua.LTable]bool // outer tables that may be changed
	builtins  map[string]*builtinUse

	// What the functions may read, which includes all that they may change.
	namedVariables map[variable]bool
	readTables     map[*lua.LTable]bool
}

type builtinUse struct {
	calls []Call
	taken bool // it is also used as a value, so it may be called from anywhere
}

// A Call is a place where a function's text calls a builtin.
type Call struct {
	Caller *lua.LFunction
	Args   []ast.Expr
}

// A Scanner finds the reach of the functions of one Lua state.
type Scanner struct {
	Lua *lua51.State
	// Builtins names the library functions as a script spells them: "math.floor".
	// It must include the operators in the metatable of strings.
	Builtins map[*lua.LFunction]string
}

// reflective are the builtins that lead to values which no name or table leads to.
var reflective = map[string]bool{
	"getfenv": true, "setfenv": true, "load": true, "loadstring": true, "getmetatable": true,
}

// Reach returns what the functions can do as the state now is. It skips those that are nil.
func (s *Scanner) Reach(functions ...*lua.LFunction) *Reach {
	search := &reachSearch{
		Scanner: s,
		reach: &Reach{
			assigned:       map[variable]bool{},
			tables:         map[*lua.LTable]bool{},
			builtins:       map[string]*builtinUse{},
			namedVariables: map[variable]bool{},
			readTables:     map[*lua.LTable]bool{},
		},
		held:       map[lua.LValue]bool{},
		valuesHeld: map[*lua.LTable]bool{},
	}
	for _, function := range functions {
		if function != nil {
			search.hold(function)
		}
	}
	if len(search.pending) > 0 {
		search.holdStringMethods()
	}
	// A work list and not recursion, since a script's linked list can be millions long.
	for len(search.pending) > 0 && !search.reach.unbounded {
		last := len(search.pending) - 1
		value := search.pending[last]
		search.pending = search.pending[:last]
		search.follow(value)
	}
	return search.reach
}

// ChangesNothing reports whether the functions leave every outer variable and table as it is.
func (r *Reach) ChangesNothing() bool {
	return !r.unbounded && len(r.assigned) == 0 && len(r.tables) == 0
}

// Fixed returns the value of a name that a closure does not declare, or of the
// path name.key1.key2 from it, if the functions cannot change that value.
func (r *Reach) Fixed(closure *lua.LFunction, name string, keys ...string) (lua.LValue, bool) {
	v := variableNamed(closure, name)
	for !r.mayChange(v) {
		value := v.get()
		if len(keys) == 0 {
			return value, value != lua.LNil // a metatable may stand in for nil
		}
		table, ok := value.(*lua.LTable)
		if !ok {
			break
		}
		v = variable{table: table, key: lua.LString(keys[0])}
		keys = keys[1:]
	}
	return nil, false
}

func (r *Reach) mayChange(v variable) bool {
	return r.unbounded || r.assigned[v] || r.tables[v.table]
}

// MayCall reports whether the functions may call a builtin whose name matches.
func (r *Reach) MayCall(matches func(builtin string) bool) bool {
	for name := range r.builtins {
		if matches(name) {
			return true
		}
	}
	return r.unbounded
}

// Calls returns the places where the functions call a builtin, and whether
// those are the only ways in which they can call it.
func (r *Reach) Calls(builtin string) (calls []Call, complete bool) {
	used := r.builtins[builtin]
	if used == nil {
		return nil, !r.unbounded
	}
	return used.calls, !r.unbounded && !used.taken
}

type reachSearch struct {
	*Scanner
	reach      *Reach
	held       map[lua.LValue]bool
	valuesHeld map[*lua.LTable]bool // tables that have been through holdValues
	pending    []lua.LValue         // held, and not yet followed
}

// hold notes that the code can get hold of a value, and do anything with it.
func (s *reachSearch) hold(value lua.LValue) {
	switch value.(type) {
	case *lua.LNilType, lua.LBool, lua.LNumber, lua.LString:
		return
	}
	if !s.held[value] {
		s.held[value] = true
		s.pending = append(s.pending, value)
	}
}

// holdValues notes that the code can read any entry of a table.
func (s *reachSearch) holdValues(table *lua.LTable) {
	if !s.valuesHeld[table] {
		s.valuesHeld[table] = true
		s.reach.readTables[table] = true
		table.ForEach(func(_, value lua.LValue) { s.hold(value) })
	}
}

// holdStringMethods adds the methods and operators of strings, which code
// reaches without naming anything, and which a script can replace.
func (s *reachSearch) holdStringMethods() {
	// GetMetatable would give the __metatable field instead, if a script has set one.
	if s.Lua.GetMetaField(lua.LString(""), "__metatable") != lua.LNil {
		s.reach.unbounded = true
		return
	}
	meta := s.Lua.GetMetatable(lua.LString("")).(*lua.LTable)
	meta.ForEach(func(event, handler lua.LValue) {
		methods, isTable := handler.(*lua.LTable)
		if isTable && event == lua.LString("__index") && methods.Metatable == lua.LNil {
			s.holdValues(methods)
		} else {
			s.hold(handler)
		}
	})
}

// follow holds whatever a held value leads to.
func (s *reachSearch) follow(value lua.LValue) {
	switch v := value.(type) {
	case *lua.LTable:
		s.reach.tables[v] = true
		s.reach.readTables[v] = true
		s.hold(v.Metatable)
		v.ForEach(func(key, value lua.LValue) {
			s.hold(key)
			s.hold(value)
		})
	case *lua.LUserData:
		s.hold(v.Metatable)
	case *lua.LFunction:
		s.followFunction(v)
	default:
		// A coroutine has a stack, which may hold anything.
		s.reach.unbounded = true
	}
}

func (s *reachSearch) followFunction(function *lua.LFunction) {
	if name, ok := s.Builtins[function]; ok {
		s.useBuiltin(name).taken = true
		return
	}
	tree, ok := s.Lua.Source(function)
	if !ok {
		// It has no text to scan: it came from coroutine.wrap, say, or is a loaded chunk.
		s.reach.unbounded = true
		return
	}
	for _, u := range usesIn(function, tree) {
		s.followUse(function, u)
	}
}

func (s *reachSearch) followUse(function *lua.LFunction, u *use) {
	if u.variable != (variable{}) {
		s.nameVariable(u.variable)
	}
	switch u.role {
	case taken:
		s.hold(u.value)
	case assigned:
		s.reach.assigned[u.variable] = true
	case called:
		callee, _ := u.value.(*lua.LFunction)
		if name, ok := s.Builtins[callee]; ok {
			used := s.useBuiltin(name)
			used.calls = append(used.calls, Call{Caller: function, Args: u.call.Args})
		} else {
			s.hold(u.value)
		}
	case indexed:
		s.holdValues(u.value.(*lua.LTable))
	case lookedIn:
		// The value that is read is a use of its own.
		s.reach.readTables[u.value.(*lua.LTable)] = true
	default:
		panic(fmt.Sprintf("outer: unknown role %d", u.role))
	}
}

// nameVariable notes a variable that the code names. If it is a global whose
// environment has a metatable, __index and __newindex are handed all of that.
func (s *reachSearch) nameVariable(v variable) {
	s.reach.namedVariables[v] = true
	if v.table != nil && v.table.Metatable != lua.LNil {
		s.hold(v.table)
	}
}

func (s *reachSearch) useBuiltin(name string) *builtinUse {
	if s.reach.builtins[name] == nil {
		s.reach.builtins[name] = &builtinUse{}
	}
	if reflective[name] {
		s.reach.unbounded = true
	}
	if name == "print" {
		// As in Lua 5.1, print calls whatever the global tostring is.
		toString := variable{table: s.Lua.G.Global, key: lua.LString("tostring")}
		s.nameVariable(toString)
		s.hold(toString.get())
	}
	return s.reach.builtins[name]
}
