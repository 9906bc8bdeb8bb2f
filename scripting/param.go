package scripting

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// labParam is lab.param. The default's type says how to read the text of --set.
func (s *script) labParam(l *lua.LState) int {
	takes(l, 1, 2, "lab.param(name, default)")
	name := l.CheckString(1)
	fallback := l.Get(2)
	if !slices.Contains([]lua.LValueType{lua.LTNil, lua.LTBool, lua.LTNumber, lua.LTString}, fallback.Type()) {
		l.RaiseError("the default of lab.param must be a number, a boolean or a string, not %s", describe(fallback))
	}
	s.askedParams[name] = true

	text, isSet := s.req.Params[name]
	if !isSet {
		l.Push(fallback)
		return 1
	}
	value, ok := parseParam(text, fallback.Type())
	if !ok {
		l.RaiseError("%s %s=%s: the value must be a %s, like the default %s", s.flagOf(name), name, text, fallback.Type(), describe(fallback))
	}
	l.Push(value)
	return 1
}

// flagOf returns the flag that gave a parameter its value.
func (s *script) flagOf(name string) string {
	if slices.Contains(s.req.Swept, name) {
		return "--sweep"
	}
	return "--set"
}

// parseParam reads a parameter as the type of its default. With no default it
// is a number if it can be, and otherwise a string.
func parseParam(text string, defaultType lua.LValueType) (lua.LValue, bool) {
	if defaultType == lua.LTString {
		return lua.LString(text), true
	}
	if defaultType == lua.LTBool {
		value, err := strconv.ParseBool(strings.TrimSpace(text))
		return lua.LBool(value), err == nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
		return lua.LNumber(number), true
	}
	return lua.LString(text), defaultType == lua.LTNil
}

// flagKeys are the keys of a workload that a flag of the same name replaces.
var flagKeys = []string{"mode", "cycles", "duration", "threads"}

// checkParams refuses a parameter that the script never asks for.
func (s *script) checkParams() error {
	if len(s.req.Params) == 0 {
		return nil
	}
	known := s.paramNames()
	for _, name := range slices.Sorted(maps.Keys(s.req.Params)) {
		if slices.Contains(known, name) {
			continue
		}
		hint := fmt.Sprintf("read it with lab.param(%q, default)", name)
		if slices.Contains(flagKeys, name) {
			hint = "to replace the key, use --" + name
		} else if len(known) > 0 {
			hint = suggest.Hint(name, "", known)
		}
		return fmt.Errorf("%s %s: the script has no such parameter; %s", s.flagOf(name), name, hint)
	}
	return nil
}

// paramNames returns, in order, the names that the top level asked for, and
// those that the text spells out in a call which a hook may make later.
func (s *script) paramNames() []string {
	names := maps.Clone(s.askedParams)
	lua51.Resolve(s.lua.Tree(), func(use lua51.Use) {
		call, ok := use.Node.(*ast.FuncCallExpr)
		if !ok || len(call.Args) == 0 || calleeName(call) != "param" {
			return
		}
		if name, ok := call.Args[0].(*ast.StringExpr); ok {
			names[name.Value] = true
		}
	})
	return slices.Sorted(maps.Keys(names))
}
