package lua51_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// traps are the examples of wrong answers from the package's comments. Each wants
// the text of the script's results, as Lua 5.1 gives them.
var traps = []struct{ name, script, want string }{
	{"swap", `local a, b = 1, 2 a, b = b, a return a, b`, "2 1"},
	{"field of a constant", `return pcall(function() local t = {}; ("x").y = 1 end) == true`, "false"},
	{"and and or into a local", `local a = 1 a = (tostring(7) or 0) and a return a`, "1"},
	{"call into a parameter", `local function f(n) n = (math.max(n, 2)) return n end return f(5)`, "5"},
	{"local that holds a function", `local f = 1 local f = function() return f end return f()`, "1"},
	{"dead branch in a loop", `for _, v in pairs({5}) do if false then local x end return v end`, "5"},
	{"condition that starts with a jump", `local n = 0 while false and n or n < 2 do n = n + 1 end return n`, "2"},
	{"numerals as bounds", `for i = "1", "2" do return i end`, "1"},
	{"short header of a for", `do local a, b, c = 1, 2, 3 end for k in next, {5} do return k end`, "1"},
	{"break", `local f while true do do local v = 1 f = function() return v end break end end local a, b = 8, 9 return f()`, "1"},
	{"pcall", `local n = 0 local function get() return n end pcall(error) n = 5 return get()`, "5"},
	{"xpcall", `local f xpcall(function() local v = 7 f = function() return v end error() end, type) return f()`, "7"},
	{"tail call", `local function f(a, ...) return arg end local function g() return f(1, 2) end return g().n`, "1"},
	{"level past a tail call", `local function f() error("x", 2) end local function g() return f() end return select(2, pcall(g))`, "x"},
	{"yield in a tail call", `local f = coroutine.wrap(function() return coroutine.yield() end) f() return f(2)`, "2"},
	{"call in a keyed field", `return #{7, x = tostring(1)}`, "1"},
	{"long constructor", `return #{` + strings.Repeat("0, ", 50) + `math.modf(1.5)}`, "52"},
	{"first line", "#!/usr/bin/env lab\nreturn 1", "1"},
	{"line comment", "--[= note\nreturn 1", "1"},
	{"large escape", `return loadstring([[return "\300"]]) == nil`, "true"},
	{"leading zero", `return 0010`, "10"},
	{"leading zero in a string", `return "010" + 1`, "11"},
	{"overflowing numeral", `return 1e999 > 0`, "true"},
	{"modulo", `local x, y = 2.5, 0.1 return x % y`, "0"},
	{"sign of zero", `local zero = 0 return 1 / (zero * -1) < 0`, "true"},
	{"text of a number", `return 1/3 .. ""`, "0.33333333333333"},
	{"__len of a table", `return #setmetatable({}, {__len = function() return 3 end})`, "0"},
	{"index zero", `return unpack({[0] = "x"}, 0, 0)`, "x"},
	{"shrinking array", `local t, n = {1, 2, x = 3}, 0 for k in pairs(t) do n = n + 1 if k == 2 then table.remove(t) end end return n`, "3"},
	{"tonumber", `return tonumber("1e6")`, "1000000"},
	{"format", `return string.format("%x %g", -1, 1/3)`, "ffffffffffffffff 0.333333"},
	{"frontier", `return ("THE (quick) fox"):find("%f[%a]%a+")`, "1 3"},
	{"huge", `return math.huge == 1/0`, "true"},
	{"randomseed", `math.randomseed(7) local a = math.random() math.randomseed(7) return a == math.random()`, "true"},
}

func TestTraps(t *testing.T) {
	for _, trap := range traps {
		t.Run(trap.name, func(t *testing.T) {
			s := sandbox()
			err := s.Run(t.Context(), load(t, s, trap.script), lua.MultRet)
			if err != nil {
				t.Fatal(err)
			}
			if got := stackText(s.LState); got != trap.want {
				t.Errorf("got %s, want %s", got, trap.want)
			}
			unguarded := runUnguarded(t.Context(), trap.script)
			t.Log("gopher-lua gives", unguarded)
			if unguarded == trap.want {
				t.Error("gopher-lua gets this right, so its workaround may no longer be needed")
			}
		})
	}
}

// runUnguarded returns the text of a script's results on plain gopher-lua, or of
// whatever stopped it.
func runUnguarded(ctx context.Context, script string) (text string) {
	defer func() {
		recovered := recover()
		if recovered != nil {
			text = fmt.Sprint("panic: ", recovered)
		}
	}()
	// A wrong jump could loop for ever.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	l := lua.NewState()
	l.SetContext(ctx)
	err := l.DoString(script)
	if err != nil {
		return err.Error()
	}
	return stackText(l)
}

func stackText(l *lua.LState) string {
	texts := make([]string, l.GetTop())
	for i := range texts {
		texts[i] = lua51.ToString(l.Get(i + 1))
	}
	return strings.Join(texts, " ")
}
