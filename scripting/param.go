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

// param is lab.param. The default's type says how to read the text of --set.
func (s *script) param(l *lua.LState) int {
	takes(l, 1, 2, "lab.param(name, default)")
	name, v := l.CheckString(1), l.Get(2)
	if v != lua.LNil && v.Type() != lua.LTBool && !lua.LVCanConvToString(v) {
		l.RaiseError("the default of lab.param must be a number, a boolean or a string, not %s", describe(v))
	}
	s.asked[name] = true
	if text, ok := s.req.Params[name]; ok {
		if v, ok = parseParam(text, v.Type()); !ok {
			l.RaiseError("--set %s=%s: the value must be a %s, like the default %s", name, text, l.Get(2).Type(), describe(l.Get(2)))
		}
	}
	l.Push(v)
	return 1
}

func parseParam(text string, like lua.LValueType) (lua.LValue, bool) {
	if like == lua.LTBool {
		b, err := strconv.ParseBool(strings.TrimSpace(text))
		return lua.LBool(b), err == nil
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if like != lua.LTString && err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return lua.LNumber(f), true
	}
	return lua.LString(text), like != lua.LTNumber
}

// checkParams refuses a parameter that the top level did not ask for, and that no hook names.
func (s *script) checkParams() error {
	known := maps.Clone(s.asked)
	unknown := func() []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(s.req.Params)), func(name string) bool { return known[name] })
	}
	if len(unknown()) == 0 {
		return nil
	}
	lua51.Resolve(s.lua.Tree(), func(use lua51.Use) {
		call, ok := use.Node.(*ast.FuncCallExpr)
		if !ok || len(call.Args) == 0 || calleeName(call) != "param" {
			return
		}
		if name, ok := call.Args[0].(*ast.StringExpr); ok {
			known[name.Value] = true
		}
	})
	names := unknown()
	if len(names) == 0 {
		return nil
	}
	name := names[0]
	hint := fmt.Sprintf("read it with lab.param(%q, default)", name)
	if slices.Contains([]string{"mode", "cycles", "duration", "threads"}, name) {
		hint = "to replace the key, use --" + name
	} else if len(known) > 0 {
		hint = suggest.Hint(name, "", slices.Sorted(maps.Keys(known)))
	}
	return fmt.Errorf("--set %s: the script has no such parameter; %s", name, hint)
}

// calleeName returns the last name in what a call calls: f, for both f() and t.f().
func calleeName(call *ast.FuncCallExpr) string {
	if name, ok := call.Func.(*ast.IdentExpr); ok {
		return name.Value
	}
	_, key, _ := member(call.Func)
	return key
}
