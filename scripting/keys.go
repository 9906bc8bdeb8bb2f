package scripting

import (
	"slices"
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
)

var (
	gradeKeys    = []string{"allow", "interesting", "forbid", "expect"}
	workloadKeys = slices.Concat(
		[]string{"name", "mode", "cycles", "duration", "threads", "fresh", "every", "state", "actors", "outcome"},
		gradeKeys, hookNames[:])
	modes = []string{string(lab.Lockstep), string(lab.Stress), string(lab.Throughput)}
)

// A spec reads the keys of one workload's table. It keeps the first mistake.
type spec struct {
	*script
	table *lua.LTable
	aside []string // keys that the request's mode cannot honour
	err   error
}

func (p *spec) get(key string) lua.LValue {
	if slices.Contains(p.aside, key) {
		return lua.LNil
	}
	return p.table.RawGetString(key)
}

func (p *spec) has(key string) bool { return p.get(key) != lua.LNil }

// fail notes a mistake in one of the workload's keys.
func (p *spec) fail(key, format string, args ...any) { p.failIn(p.table, key, format, args...) }

func (p *spec) failIn(t *lua.LTable, key, format string, args ...any) {
	if p.err == nil {
		p.err = p.mistake(t, key, format, args...)
	}
}

func (p *spec) want(key, what string) {
	p.fail(key, "%s must be %s, not %s", key, what, describe(p.get(key)))
}

// optional returns the value of a key, if it is there and of the right type.
func optional[T lua.LValue](p *spec, key, what string) (T, bool) {
	v, ok := p.get(key).(T)
	if !ok && p.has(key) {
		p.want(key, what)
	}
	return v, ok
}

func (p *spec) checkKeys() {
	for key, v := p.table.Next(lua.LNil); key != lua.LNil; key, v = p.table.Next(key) {
		name, ok := key.(lua.LString)
		switch {
		case !ok:
			p.failIn(nil, "", "a workload has only named keys, but item %s of this one is %s; "+
				"put actors in actors = { ... }, and a suite's workloads in a list of their own", describe(key), describe(v))
		case !slices.Contains(workloadKeys, string(name)):
			p.fail(string(name), "%.40s is not a key of a workload; %s", name, suggest.Hint(string(name), "", workloadKeys))
		}
	}
	if p.table.Metatable != lua.LNil {
		p.failIn(nil, "", "a workload cannot have a metatable; copy the keys that it should inherit")
	}
}

func (p *spec) name(fallback string) string {
	name, ok := optional[lua.LString](p, "name", "a string")
	if !ok {
		return fallback
	}
	if strings.TrimSpace(string(name)) == "" {
		p.fail("name", "name cannot be empty; leave it out to use the file's name")
	} else if len(name) > maxText {
		p.fail("name", "name is past the limit of 4,096 bytes")
	}
	return string(name)
}

func (p *spec) mode() lab.Mode {
	mode, ok := optional[lua.LString](p, "mode", `"lockstep", "stress" or "throughput"`)
	if !ok {
		return lab.Lockstep
	}
	if !slices.Contains(modes, string(mode)) {
		p.fail("mode", "%s is not a mode; %s", describe(mode), suggest.Hint(string(mode), "", modes))
	}
	return lab.Mode(mode)
}

func (p *spec) cycles() int64 {
	n, ok := whole(p.get("cycles"))
	if p.has("cycles") && (!ok || n < 1) {
		p.want("cycles", "a whole number, at least 1")
	}
	return n
}

func (p *spec) duration(key string) time.Duration {
	text, ok := optional[lua.LString](p, key, `a string with a unit, such as "500ms"`)
	if !ok {
		return 0
	}
	d, err := compile.ParseDuration(string(text))
	if err != nil {
		p.fail(key, "%s: %v", key, err)
	} else if d == 0 && key == "duration" {
		p.want(key, "more than 0")
	}
	return d
}

func (p *spec) threads() []int {
	const what = `a count, a list of counts, or a string such as "1,2,4" or "1-8"`
	if !p.has("threads") {
		return nil
	}
	items := []lua.LValue{p.get("threads")}
	if t, ok := items[0].(*lua.LTable); ok {
		if items, _ = list(t); len(items) == 0 {
			p.want("threads", what)
		}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if n, ok := whole(item); ok && n >= 0 {
			texts[i] = strconv.FormatInt(n, 10)
		} else if s, ok := item.(lua.LString); ok {
			texts[i] = string(s)
		} else {
			p.fail("threads", "threads must be %s; %s is no count from 1 to 4,096", what, describe(item))
		}
	}
	counts, err := ParseThreads(strings.Join(texts, ","))
	if err != nil {
		p.fail("threads", "%v", err)
	}
	return counts
}

// actors returns the roles and their functions, in the list's order or else that of the sorted names.
func (p *spec) actors() (roles []engine.Role, fns []*lua.LFunction) {
	const what = "a list or a named table of functions, such as { function(s, id) ... end }"
	t, ok := optional[*lua.LTable](p, "actors", what)
	if !ok {
		p.failIn(nil, "", "a workload needs actors: %s", what)
		return nil, nil
	}
	items, isList := list(t)
	names := compile.Keys(t)
	for i := range items {
		names = append(names, strconv.Itoa(i+1))
	}
	if !isList {
		size := 0
		t.ForEach(func(_, _ lua.LValue) { size++ })
		if size != len(names) {
			p.fail("actors", "actors must be a list without gaps or a named table, not a mix; to fix an actor's copies, write { { f, copies = 1 } }")
		}
		for _, name := range names {
			items = append(items, t.RawGetString(name))
		}
	}
	if len(items) == 0 {
		p.fail("actors", "actors is empty; it must be %s", what)
	} else if len(items) > lab.MaxThreads {
		p.fail("actors", "%d actors are past the limit of 4,096 threads in a set", len(items))
	}
	for i, item := range items {
		role, fn := p.actor(names[i], item)
		if isList {
			role.Name = "actor " + role.Name
		}
		roles, fns = append(roles, role), append(fns, fn)
	}
	return roles, fns
}

func (p *spec) actor(name string, v lua.LValue) (engine.Role, *lua.LFunction) {
	role := engine.Role{Name: name}
	if t, ok := v.(*lua.LTable); ok {
		v = t.RawGetInt(1)
		for key, copies := t.Next(lua.LNil); key != lua.LNil; key, copies = t.Next(key) {
			n, isWhole := whole(copies)
			switch {
			case key == lua.LNumber(1):
			case key != lua.LString("copies"):
				p.failIn(t, key.String(), "actor %s has the unknown key %s; write { f, copies = 1 }", name, describe(key))
			case !isWhole || n < 1:
				p.failIn(t, "copies", "copies must be a whole number, at least 1, not %s", describe(copies))
			case n > lab.MaxThreads:
				p.failIn(t, "copies", "copies = %d is past the limit of 4,096 threads in a set", n)
			default:
				role.Copies = int(n)
			}
		}
	}
	fn, ok := v.(*lua.LFunction)
	if !ok {
		p.fail("actors", "actor %s must be a function(s, id) or { f, copies = 1 }, not %s", name, describe(v))
	}
	return role, fn
}
