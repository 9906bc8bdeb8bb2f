package lua51_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

func load(tb testing.TB, s *lua51.State, text string) *lua.LFunction {
	tb.Helper()
	fn, err := s.Load("t.lua", text)
	if err != nil {
		tb.Fatal(err)
	}
	return fn
}

// value returns the first result of a script.
func value(tb testing.TB, s *lua51.State, text string) lua.LValue {
	tb.Helper()
	if err := s.Run(tb.Context(), load(tb, s, text), 1); err != nil {
		tb.Fatal(err)
	}
	defer s.Pop(1)
	return s.Get(-1)
}

func sandbox() *lua51.State { return lua51.New(lua51.Options{}) }

func TestGlobals(t *testing.T) {
	got := value(t, sandbox(), `
		local names = {}
		for name in pairs(_G) do names[#names + 1] = name end
		for name in pairs(os) do names[#names + 1] = "os." .. name end
		table.sort(names)
		return table.concat(names, " ")`)
	const want = "_G _VERSION assert collectgarbage coroutine error gcinfo getfenv getmetatable ipairs load loadstring math newproxy next " +
		"os os.clock os.date os.difftime os.time pairs pcall print rawequal rawget rawset select setfenv setmetatable string table " +
		"tonumber tostring type unpack xpcall"
	if got.String() != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestUncaughtErrors(t *testing.T) {
	for text, want := range map[string]string{
		"io.open('x')":                            "t.lua:2: attempt to index global 'io' (a nil value): io is not available in lab",
		"require 'x'":                             "t.lua:2: attempt to call global 'require' (a nil value): require is not available in lab",
		"os.getenv('HOME')":                       "t.lua:2: attempt to call field 'getenv' (a nil value): os.getenv is not available in lab",
		"loadstring('dofile()')()":                `t.lua:2: [string "dofile()"]:1: attempt to call global 'dofile' (a nil value): dofile is not available`,
		"error('50%d')":                           "t.lua:2: 50%d",
		"error('bare', 0)":                        "t.lua:2: bare",
		"error('caller', 2)":                      "t.lua:2: caller",
		"error({})":                               "t.lua:2: (error object is a table value)",
		"error()":                                 "t.lua:2: (error object is a nil value)",
		"return assert(false, 'tail')":            "t.lua:2: tail",
		"local function f() f() end f()":          "t.lua:2: stack overflow",
		"local function f(...) f(1, ...) end f()": "t.lua:2: stack overflow",
		"broken()":                                "t.lua:2: panic: broken",
		"pcall(broken)":                           "t.lua:2: panic: broken",
		"refuse()":                                "t.lua:2: refused",
		"error(setmetatable({}, {__tostring = function() return 'object' end}))": "t.lua:2: object",
	} {
		s := sandbox()
		s.Register("broken", func(*lua.LState) int { panic("broken") })
		s.Register("refuse", func(l *lua.LState) int { l.RaiseError("refused"); return 0 })
		err := s.Run(t.Context(), load(t, s, "\n"+text), 1)
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
		if got := value(t, s, "return 1 + 1"); got != lua.LNumber(2) || s.GetTop() != 0 {
			t.Errorf("after %s: 1 + 1 = %v, with %d values on the stack", text, got, s.GetTop())
		}
	}
}

func TestMisuse(t *testing.T) {
	for text, want := range map[string]lua51.Misuse{
		"missing()":                     {Action: "call", Type: "nil", Kind: "global", Name: "missing"},
		"local n = 1 return n.x":        {Action: "index", Type: "number", Kind: "local", Name: "n"},
		"return math.tau + 1":           {Action: "perform arithmetic on", Type: "nil", Kind: "field", Name: "tau"},
		"return (1 == 1).x":             {Action: "index", Type: "boolean"},
		"io.write()":                    {},
		"return 1 < {}":                 {},
		"error('attempt to be clever')": {},
	} {
		s := sandbox()
		err := s.Run(t.Context(), load(t, s, text), 0)
		placed, ok := errors.AsType[*lua51.Error](err)
		if !ok {
			t.Fatalf("%s: got %v", text, err)
		}
		got, isMisuse := placed.Misuse()
		if got != want || isMisuse != (want != lua51.Misuse{}) {
			t.Errorf("%s: got %+v, %v, want %+v", text, got, isMisuse, want)
		}
	}
}

func TestCancellation(t *testing.T) {
	const spin = "function() while true do stop() end end"
	for _, text := range []string{
		"while true do pcall(" + spin + ") end",
		"while true do xpcall(" + spin + ", " + spin + ") end",
		"while true do coroutine.resume(coroutine.create(" + spin + ")) end",
		"while true do pcall(earlier) end",
		"load(" + spin + ")",
		"local function f() stop() return f() end f()",
		"stop(string.find, ('a'):rep(50), ('a*'):rep(50) .. 'b')",
		"stop(string.gsub, ('('):rep(1e6), '%b()', '')",
		"stop(table.insert, {}, -1e15, 1)",
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		cause := errors.New("enough")
		s := sandbox()
		// stop cancels the run, and then calls its arguments before the interpreter can notice.
		s.Register("stop", func(l *lua.LState) int {
			cancel(cause)
			if l.GetTop() > 0 {
				l.Call(l.GetTop()-1, 0)
			}
			return 0
		})
		value(t, s, "earlier = coroutine.wrap("+spin+")")
		err := s.Run(ctx, load(t, s, "\n"+text), 0)
		placed, ok := errors.AsType[*lua51.Error](err)
		if !ok || placed.Line == 0 || !errors.Is(err, cause) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestMemoryLimit(t *testing.T) {
	for _, text := range []string{
		"('x'):rep(2^40)",
		"('x'):rep(1/0)",
		"big:rep(1e6)",
		"big" + strings.Repeat(" .. big", 150),
		"table.concat(many)",
		"table.concat({1, 2, 3, unpack(many, 1, 70)}, big)",
		"print(unpack(many))",
	} {
		s := lua51.New(lua51.Options{Print: func(string) {}})
		fn := load(t, s, "local big, many = ('x'):rep(8e6), {} for i = 1, 200 do many[i] = big end\n"+
			"pcall(coroutine.resume, coroutine.create(function() return "+text+" end))")
		err := s.Run(t.Context(), fn, 0)
		if !errors.Is(err, lua51.ErrMemory) || !strings.HasPrefix(err.Error(), "t.lua:2: ") {
			t.Errorf("%.40s: got %v", text, err)
		}
	}
}

func TestRandomIsSeeded(t *testing.T) {
	draw := func(seed uint64, first string) lua.LValue {
		return value(t, lua51.New(lua51.Options{Seed: seed}), first+" return math.random() .. math.random(1e9)")
	}
	if first := draw(1, ""); first != draw(1, "") || first == draw(2, "") {
		t.Error("the draws do not follow the seed")
	}
	if first := draw(1, "math.randomseed(7)"); first != draw(2, "math.randomseed(7)") || first == draw(1, "math.randomseed(8)") {
		t.Error("the draws do not follow math.randomseed")
	}
}

func TestSource(t *testing.T) {
	s := sandbox()
	fn, _ := value(t, s, `
		local step, t = 2, {}
		local function other() end function t:method(a, b) a, b = b * step, a .. "" end
		return t.method`).(*lua.LFunction)
	tree, ok := s.Source(fn)
	if !ok || tree.Line() != 3 || !slices.Equal(tree.ParList.Names, []string{"self", "a", "b"}) {
		t.Fatalf("got %+v, %v", tree, ok)
	}
	if swap, ok := tree.Stmts[0].(*ast.AssignStmt); !ok || len(swap.Lhs) != 2 {
		t.Errorf("the tree was changed: %#v", tree.Stmts[0])
	}
	if !slices.Equal(fn.Proto.DbgUpvalues, []string{"step"}) || fn.Proto.LineDefined != 3 {
		t.Errorf("upvalues %v, line %d", fn.Proto.DbgUpvalues, fn.Proto.LineDefined)
	}
	for _, builtin := range []string{"print", "coroutine.yield", "loadstring('')"} {
		if _, ok := s.Source(value(t, s, "return "+builtin).(*lua.LFunction)); ok {
			t.Errorf("%s has a source", builtin)
		}
	}
}

func TestRewrite(t *testing.T) {
	var s *lua51.State
	s = lua51.New(lua51.Options{Rewrite: func(call *ast.FuncCallExpr) *ast.FuncCallExpr {
		if call.Method != "twice" {
			return call
		}
		twice := s.NewFunction(func(l *lua.LState) int { l.Push(2 * l.CheckNumber(1)); return 1 })
		return &ast.FuncCallExpr{Func: lua51.Constant(call.Line(), twice), Args: []ast.Expr{call.Receiver}}
	}})
	if got := value(t, s, "local n = 3 return n:twice():twice()"); got != lua.LNumber(12) {
		t.Errorf("got %v", got)
	}
}

// record is a lua51.Record.
type record map[string]float64

func (r record) Number(field string) (float64, bool) {
	n, ok := r[field]
	return n, ok
}

func TestRecord(t *testing.T) {
	s := sandbox()
	meta, _ := value(t, s, `return { __index = function(_, field) return field:upper() end }`).(*lua.LTable)
	s.SetGlobal("state", &lua.LUserData{Value: record{"a": -1, "b": 1e15}, Metatable: meta})
	got := value(t, s, `
		local s, t = state, { a = 3 }
		return table.concat({ s.a .. "_" .. s.b, s.a .. "_" .. s.other, t.a .. "_" .. t.a, "x" .. "y" }, " ")`)
	// This record disagrees with its __index, to show which of them was asked.
	if want := "-1_1e+15 A_OTHER 3_3 xy"; got.String() != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
