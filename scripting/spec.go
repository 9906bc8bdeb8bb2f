package scripting

import (
	"errors"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/duration"
	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// workloadKeys are all the keys that a workload's table may have.
var workloadKeys = slices.Concat(
	[]string{"name", "mode", "cycles", "duration", "threads", "fresh", "every", "model", "state", "actors", "outcome"},
	gradeListNames[:],
	hookNames[:],
)

var modeNames = []string{string(lab.Lockstep), string(lab.Stress), string(lab.Throughput)}

var modelNames = []string{string(explain.SC), string(explain.TSO), string(explain.Arm)}

// A definition is a workload as its table gives it: checked and compiled, but
// with none of the request's settings. A key that is left out has its zero value.
type definition struct {
	name     string
	mode     lab.Mode
	cycles   int64
	duration time.Duration
	every    time.Duration
	threads  []int
	fresh    *bool
	model    explain.Model

	fields    *compile.Fields
	actors    []engine.Actor
	code      []ir.Func // of each actor
	outcome   *outcome
	constants *outer.Constants // of the actors and the outcome function
	hooks     hookFunctions
	reach     *outer.Reach   // of the hooks, from the state that the top level left
	mayCount  bool           // a hook or the top level may call lab.count
	countable *countableKeys // what those calls can give; nil unless mayCount
	grades    grades
}

// A spec reads the table of one workload. It keeps the first mistake in err and
// goes on with zero values, so that its methods need not return errors.
type spec struct {
	*script
	table *lua.LTable
	err   error
}

// read reads every key. All are checked under the script's own mode, so that
// a mistake is a mistake whichever mode the request asks for.
func (p *spec) read(defaultName string, assignments *outer.Assignments) *definition {
	p.checkKeyNames()
	def := &definition{
		name:     p.name(defaultName),
		mode:     p.mode(),
		cycles:   p.cycles(),
		duration: p.length(),
		every:    p.duration("every"),
		threads:  p.threads(),
		fresh:    p.fresh(),
		model:    p.model(),
		fields:   p.state(),
	}
	actors := p.actors()
	if p.err != nil {
		return def
	}

	unit := &compile.Unit{
		Fields:   def.fields,
		Natives:  p.natives,
		Builtins: p.scanner.Builtins,
		Library:  p.library,
		Source:   p.lua.Source,
		Locals:   p.topLevel.locals,
	}
	for _, actor := range actors {
		def.actors = append(def.actors, actor.Actor)
	}
	def.code = p.compileActors(unit, actors)
	def.outcome = p.outcome(unit)
	def.constants = &unit.Constants
	// This replaces any mistake so far, which may only be that the variable is still nil.
	if err := checkAssignments(assignments, def.constants); err != nil {
		p.err = err
	}

	def.hooks = p.hookFunctions(def.fields)
	def.reach = p.scanner.Reach(def.hooks[:]...)
	def.mayCount = len(p.topLevel.counts) > 0 || def.reach.MayCall(isCount)
	if def.mayCount {
		def.countable = p.countableKeys(def)
	}
	def.grades = p.grades()
	if p.err != nil {
		return def
	}
	for _, c := range p.conflicts(def, def.mode) {
		p.fail(c.key, "%s mode cannot honour %s, as %s; remove the key, or change the mode", def.mode, c.key, c.reason)
	}
	p.checkGrades(def)
	return def
}

func (p *spec) get(key string) lua.LValue { return p.table.RawGetString(key) }

func (p *spec) has(key string) bool { return p.get(key) != lua.LNil }

// optional returns the value of a key, if it is there and of the right type.
// what describes that type in the mistake.
func optional[T lua.LValue](p *spec, key, what string) (T, bool) {
	value, ok := p.get(key).(T)
	if !ok && p.has(key) {
		p.want(key, what)
	}
	return value, ok
}

// fail notes a mistake in one of the workload's keys.
func (p *spec) fail(key, format string, args ...any) { p.failIn(p.table, key, format, args...) }

// failIn notes a mistake in a key of a table inside the workload, such as its state.
func (p *spec) failIn(table *lua.LTable, key, format string, args ...any) {
	if p.err == nil {
		p.err = p.mistakeAtKey(table, key, format, args...)
	}
}

// failAtEnd notes a mistake that belongs to no one key.
func (p *spec) failAtEnd(format string, args ...any) {
	if p.err == nil {
		p.err = p.mistakeAtEnd(format, args...)
	}
}

// want notes that a key's value is not what it must be.
func (p *spec) want(key, what string) {
	p.fail(key, "%s must be %s, not %s", key, what, describe(p.get(key)))
}

// failInFunction notes an error, if there is one, in the function that is a key's
// value. One that has no line, as when the function is a builtin, goes to the key.
func (p *spec) failInFunction(key string, err error) {
	if found, ok := errors.AsType[*mistake](err); ok && found.Line == 0 {
		p.fail(key, "%s", found.Message)
	}
	if p.err == nil {
		p.err = err
	}
}

func (p *spec) checkKeyNames() {
	for key, value := p.table.Next(lua.LNil); key != lua.LNil; key, value = p.table.Next(key) {
		text, isString := key.(lua.LString)
		name := string(text)
		if !isString {
			p.failAtEnd("a workload has only named keys, but item %s of this one is %s; "+
				"put actors in actors = { ... }, and a suite's workloads in a list of their own", describe(key), describe(value))
		} else if !slices.Contains(workloadKeys, name) {
			p.fail(name, "%.40s is not a key of a workload; %s", name, suggest.Hint(name, "", workloadKeys))
		}
	}
	if p.table.Metatable != lua.LNil {
		p.failAtEnd("a workload cannot have a metatable; copy the keys that it should inherit")
	}
}

func (p *spec) name(fallback string) string {
	name, ok := optional[lua.LString](p, "name", "a string")
	switch {
	case !ok:
		return fallback
	case strings.TrimSpace(string(name)) == "":
		p.fail("name", "name cannot be empty; leave it out to use the file's name")
	case len(name) > maxText:
		p.fail("name", "name is past the limit of 4,096 bytes")
	}
	return string(name)
}

func (p *spec) mode() lab.Mode {
	mode, ok := optional[lua.LString](p, "mode", `"lockstep", "stress" or "throughput"`)
	if !ok {
		return lab.Lockstep
	}
	if !slices.Contains(modeNames, string(mode)) {
		p.fail("mode", "%s is not a mode; %s", describe(mode), suggest.Hint(string(mode), "", modeNames))
	}
	return lab.Mode(mode)
}

func (p *spec) model() explain.Model {
	model, ok := optional[lua.LString](p, "model", `"sc", "tso" or "arm"`)
	if ok && !slices.Contains(modelNames, string(model)) {
		p.fail("model", "%s is not a model; %s", describe(model), suggest.Hint(string(model), "", modelNames))
	}
	return explain.Model(model)
}

func (p *spec) cycles() int64 {
	if !p.has("cycles") {
		return 0
	}
	cycles, ok := whole(p.get("cycles"))
	if !ok || cycles < 1 {
		p.want("cycles", "a whole number, at least 1")
	}
	return cycles
}

// length reads the key duration, where 0 would be taken for the default.
func (p *spec) length() time.Duration {
	length := p.duration("duration")
	if p.has("duration") && length == 0 {
		p.want("duration", "more than 0")
	}
	return length
}

func (p *spec) duration(key string) time.Duration {
	text, ok := optional[lua.LString](p, key, `a string with a unit, such as "500ms"`)
	if !ok {
		return 0
	}
	parsed, err := duration.Parse(string(text))
	if err != nil {
		p.fail(key, "%s: %v", key, err)
	}
	return parsed
}

func (p *spec) fresh() *bool {
	fresh, ok := optional[lua.LBool](p, "fresh", "true or false")
	if !ok {
		return nil
	}
	return new(bool(fresh))
}
