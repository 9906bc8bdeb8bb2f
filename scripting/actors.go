package scripting

import (
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An actor is one entry of a workload's actors.
type actor struct {
	engine.Actor
	function *lua.LFunction
}

// actors reads the key of that name. The order, which gives threads their ids,
// is that of the list, or else that of the sorted names.
func (p *spec) actors() []actor {
	const what = "a list or a named table of functions, such as { function(s, id) ... end }"
	table, ok := optional[*lua.LTable](p, "actors", what)
	if !ok {
		p.failAtEnd("a workload needs actors: %s", what)
		return nil
	}

	size := 0
	table.ForEach(func(_, _ lua.LValue) { size++ })
	items, isList := listItems(table)
	names := compile.Keys(table)
	switch {
	case size == 0:
		p.fail("actors", "actors is empty; it must be %s", what)
	case !isList && len(names) != size:
		p.fail("actors", "actors must be a list without gaps or a named table, not a mix; "+
			"to fix an actor's copies, write { { f, copies = 1 } }")
	case size > lab.MaxThreads:
		p.fail("actors", "%d actors are past the limit of 4,096 threads in a set", size)
	}

	// The table is a list or it has names, so only one of these loops runs.
	var actors []actor
	for i, item := range items {
		number := strconv.Itoa(i + 1)
		numbered := p.actor(number, item)
		numbered.Name = "actor " + number
		actors = append(actors, numbered)
	}
	for _, name := range names {
		actors = append(actors, p.actor(name, table.RawGetString(name)))
	}
	return actors
}

// actor reads a function, or { function, copies = n }.
func (p *spec) actor(name string, value lua.LValue) actor {
	copies := 0
	if table, ok := value.(*lua.LTable); ok {
		copies = p.copies(name, table)
		value = table.RawGetInt(1)
	}
	function, ok := value.(*lua.LFunction)
	if !ok {
		p.fail("actors", "actor %s must be a function(s, id) or { f, copies = 1 }, not %s", name, describe(value))
	}
	return actor{Actor: engine.Actor{Name: name, Copies: copies}, function: function}
}

// copies reads the n of { function, copies = n }, which is 0 if it is left out.
func (p *spec) copies(actorName string, table *lua.LTable) int {
	for key, _ := table.Next(lua.LNil); key != lua.LNil; key, _ = table.Next(key) {
		if key != lua.LNumber(1) && key != lua.LString("copies") {
			p.failIn(table, key.String(), "actor %s has the unknown key %s; write { f, copies = 1 }", actorName, describe(key))
		}
	}
	value := table.RawGetString("copies")
	if value == lua.LNil {
		return 0
	}
	copies, ok := whole(value)
	if !ok || copies < 1 {
		p.failIn(table, "copies", "copies must be a whole number, at least 1, not %s", describe(value))
	}
	if copies > lab.MaxThreads {
		p.failIn(table, "copies", "copies = %d is past the limit of 4,096 threads in a set", copies)
	}
	return int(copies)
}

// compileActors returns the code of each actor. A function that is listed several times is compiled once.
func (p *spec) compileActors(unit *compile.Unit, actors []actor) []ir.Func {
	var all []ir.Func
	compiled := map[*lua.LFunction]ir.Func{}
	for _, actor := range actors {
		code, done := compiled[actor.function]
		if !done {
			var err error
			code, err = unit.Actor(actor.function)
			p.failInFunction("actors", err)
			// The compiler skips a branch that constants rule out, so it would miss a misspelt field there.
			p.checkFieldNames("actors", actor.function, unit.Fields)
			compiled[actor.function] = code
		}
		if p.err != nil {
			return nil
		}
		all = append(all, code)
	}
	return all
}
