package lua51_test

import (
	"fmt"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

// BenchmarkLoad uses two sizes, to show whether the time for a byte stays the same.
func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{7500, 72500} {
		for name, text := range longScripts(n) {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					load(b, sandbox(), text)
				}
			})
		}
	}
}

// BenchmarkTallyHook is the end_of_cycle hook that a stress run calls a million times a second.
func BenchmarkTallyHook(b *testing.B) {
	s, counted := sandbox(), 0
	state := &lua.LUserData{Value: record{"a": 1, "b": 20, "c": 300}, Metatable: lua.LNil}
	s.SetGlobal("lab", s.SetFuncs(s.NewTable(), map[string]lua.LGFunction{
		"count": func(l *lua.LState) int { counted += len(l.CheckString(1)); return 0 },
	}))
	hook, _ := value(b, s, `return function(s) lab.count(s.a .. "_" .. s.b .. "_" .. s.c) end`).(*lua.LFunction)
	ctx := b.Context()
	b.ReportAllocs()
	for b.Loop() {
		if err := s.Run(ctx, hook, 0, state); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		sandbox()
	}
}

func BenchmarkStatements(b *testing.B) {
	for _, c := range []struct{ name, setup, body string }{
		{"arithmetic", "local x = 1", "x = (x * 48271 + i) % 2147483647"},
		{"power", "", "local x = 2 ^ (i % 50)"},
		{"logarithm", "", "math.log(i)"},
		{"stack", "local t = {} for i = 1, 1e5 do t[i] = i end", "if #t > 0 then t[#t] = nil else t[1] = i end"},
		{"refill", "local t = {}", "t[#t + 1] = i if #t == 1e5 then for k in pairs(t) do t[k] = nil end end"},
		{"format", "", "string.format('%d_%s', i, 'x')"},
		{"match", "", "string.match('key = value', '(%w+)%s*=%s*(%w+)')"},
		{"pcall", "", "pcall(type, i)"},
		{"error", "", "pcall(error, 'x')"},
		{"yield", "local f = coroutine.wrap(function() while true do coroutine.yield() end end)", "f()"},
		{"coroutine", "local function f() end", "coroutine.wrap(f)()"},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := sandbox()
			fn := load(b, s, c.setup+" for i = 1, ... do "+c.body+" end")
			b.ReportAllocs()
			if err := s.Run(b.Context(), fn, 0, lua.LNumber(b.N)); err != nil {
				b.Fatal(err)
			}
		})
	}
}
