package compile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// actor returns a script whose actor has the given body, which starts on line 2.
func actor(body string) string {
	return `local SIZES, NEXT, FLAGS = { 1, 3, 2 }, { 2, 3 }, { 1, 0 }; ` +
		`local ROLES = { { field = "x", extra = 4 }, { field = "y" }, { field = "v" } }; ` +
		`ROLES[1].next, ROLES[2].next = ROLES[2], ROLES[3]; ` +
		`setmetatable(ROLES[2], { __index = { run = function(role, s) s[role.field] = 9 end } }); ` +
		"return function(s, id)\n" + body + "\nend"
}

func TestValuesFlowThroughLoopsBranchesAndHelpers(t *testing.T) {
	for name, body := range map[string]string{
		"an element, then assigned in a loop": `local best = SIZES[id]; for i = 1, 3 do best = math.max(best, SIZES[i]) end; s.x = best`,
		"an element that may stay":            `local best = SIZES[id]; for i = 1, 2 do if SIZES[i] > best then best = SIZES[i] end end; s.x = best`,
		"an absent element that is not used":  `local last = 0; for i = 1, 5 do last = SIZES[i] end; s.x = last or -1`,
		"a chain of indices":                  `local i = id; while i do s.a[i] = 1; i = NEXT[i] end`,
		"a chain of tables":                   `local role = ROLES[id]; repeat s[role.field] = 1; role = role.next until role == nil`,
		"a chain from a constant":             `local role = ROLES[1]; while role do s[role.field] = id; role = role.next end`,
		"an element as a key":                 `s.x = NEXT[NEXT[id]] or 0`,
		"nil until the first turn":            `local best; for i = id, 3 do if not best or SIZES[i] < best then best = SIZES[i] end end; s.x = best`,
		"the previous turn's value":           `local previous; for i = 1, 3 do if i > 1 then s.x = previous + id end; previous = i end`,
		"a value in some arms":                `local n; if id == 1 then n = 5 elseif id <= 3 then n = 6 end; s.x = n`,
		"an entry of some rows":               `local role = ROLES[id]; if role.extra then s.x = role.extra else s.y = 1 end`,
		"a helper that may find nothing": `local function find(n) for i = 1, #NEXT do if NEXT[i] == n then return i end end end
			local i = find(id); if i ~= nil then s.a[i] = 1 end; s.x = assert(find(3))`,
		"a method of some rows":           `local role = ROLES[id]; if role.run then role:run(s) else s.x = 1 end`,
		"a limit that may be none":        `for i = 1, NEXT[id] or math.huge do s.x = i; if i == 5 then break end end`,
		"a parameter that a loop assigns": `local function sum(n) for i = 1, 3 do n = n + i end return n end; s.x = sum(SIZES[id])`,
		"an upvalue that a loop assigns":  `local n = SIZES[id]; local function bump() n = n + 1 end; for _ = 1, 3 do bump() end; s.x = n`,
		"nested loops": `local found; for i = 1, 3 do local inner; for j = 1, i do inner = inner or NEXT[j + id - 1] end
			found = inner or found end; s.x = found or 0`,
		"a return from a loop that is compiled twice": `local seen; for i = 1, 3 do if seen == id then s.x = i; return end; seen = i end; s.y = 1`,
		"locks, hand over hand": `local held = s.mu; held:lock()
			for i = id, 3 do local ahead = s.locks[i]; ahead:lock(); held:unlock(); held = ahead end; held:unlock()`,
		"atomics":                    `local counter = s.counts[id]; for i = 1, 3 do counter:add(i); counter = i == 2 and s.n or s.counts[i] end`,
		"names of fields":            `local name = ROLES[id].field; for i = 1, 3 do s[name] = i; name = name == "x" and "y" or "x" end`,
		"functions":                  `local f, g = math.min, function(a) return a end; for i = 1, 3 do s.x = f(id, i); f, g = g, f end`,
		"a type that changes":        `local v = 0; for i = 1, id do v = i > 1 end; s.x = 1`,
		"a closure used in its turn": `local f; for i = 1, 3 do f = function() s.x = i end; f() end; f()`,
	} {
		t.Run(name, func(t *testing.T) {
			for _, run := range wantSameAsLua(t, actor(body), 1, 2, 3) {
				if run.failure != nil || len(run.trace) == 0 {
					t.Errorf("the call made %d accesses, and its failure is %v", len(run.trace), run.failure)
				}
			}
		})
	}
}

// Each body has its failure on the last of its lines, when id is 4.
func TestFailuresNameTheirLineAndCause(t *testing.T) {
	for body, want := range map[string]string{
		"local best = SIZES[id]\nfor i = 1, 3 do\nbest = math.max(best, i) end": "SIZES has no element 4",
		"local n = 0; for i = 1, id do n = SIZES[i] end\ns.x = n":               "SIZES has no element 4",
		"local n; if id < 4 then n = 1 end\ns.x = n":                            "a value for s.x must be an integer, not nil",
		"local role = ROLES[id - 1]\ns.x = 1 + role.extra":                      "an operand of + must be an integer, not nil",
		"local function check(n)\nassert(n < 4, 'n is ' .. n) end check(id)":    "n is 4",
		"s.x = 1\nerror(tostring(id > 1) .. ' ' .. tostring(SIZES[id]))":        "true nil",
	} {
		runs := wantSameAsLua(t, actor(body), 4)
		wantEnd := fmt.Sprintf("line %d: fails", 2+strings.Count(body, "\n"))
		if run := runs[0]; fmt.Sprint(run.failure) != want || run.trace[len(run.trace)-1] != wantEnd {
			t.Errorf("%s\ngot %q and %v, want %q and %s", body, run.failure, run.trace, want, wantEnd)
		}
	}
}

func TestConstantsFoldAsInLua(t *testing.T) {
	for _, expression := range []string{
		"2.5 % 0.1 == 0", "5.5 % -2 == -0.5", "10 ^ 15 == 1e15", "0.1 + 0.2 == 0.3", "math.floor(-7.5 / 2) == -4",
		"7 / 2 > 3", `"a" .. 1.5 < "b"`, "ROLES[1].next == ROLES[2]", "#ROLES[1].field == 1",
	} {
		source := actor("s.flag = " + expression)
		wantSameAsLua(t, source, 1)
		_, fn := compileActor(t, source)
		if got := opNames(fn); got != "store return" {
			t.Errorf("%s compiles to %s", expression, got)
		}
	}
}

func opNames(fn ir.Func) string {
	var names []string
	for _, in := range fn.Code {
		names = append(names, in.Op.String())
	}
	return strings.Join(names, " ")
}

// The VM fuses short patterns and the model explores every instruction, so the shape of the code matters.
func TestCodeIsTight(t *testing.T) {
	for _, test := range []struct {
		body, want string
		registers  int
	}{
		{`s.x = s.x + 2 * 3`, "load add store return", 2},
		{`local _ = s.x; s.y = 1; s.y = 1`, "load store store return", 2},
		{`local unused = id + 1`, "return", 1},
		{`lab.increment(s.n)`, "fetchadd return", 2},
		{`lab.increment(s.x, 10)`, "move load add store add branch return", 3},
		{`while s.x ~= id do end`, "load branch return", 2},
		{`while s.x < 3 do s.y = 1 end`, "jump store load branch return", 2},
		{`if s.x == 1 and not s.flag then s.y = 1 end`, "load branch load branch store return", 2},
		{`assert(s.x == 0)`, "load branch fail return", 2},
		{`repeat local v = s.n:load() until s.n:cas(v, v + 1)`, "load add cas branch return", 3},
		{`local v = s.a[id]; while v ~= 0 do v = s.x end`, "load jump load branch return", 2},
		{`local sum = 0; for i = 1, 3 do sum = sum + s.a[i] end; s.x = sum`, "move move load add add branch store return", 4},
		{`local function set() if s.x == 1 then return true end return false end; if set() then s.y = 1 end`, "load branch store return", 2},
	} {
		_, fn := compileActor(t, actor(test.body))
		if got := opNames(fn); got != test.want || fn.Regs != test.registers {
			t.Errorf("%s\ngot  %s, with %d registers\nwant %s, with %d", test.body, got, fn.Regs, test.want, test.registers)
		}
	}
}

func TestNamingACellLoadsNothing(t *testing.T) {
	for _, body := range []string{
		`local function add(counter) counter:add(1) end; add(s.n)`,
		`local counter = id == 1 and s.n or s.counts[id]; counter:add(1)`,
		`local counter = s.n; for i = 1, 3 do counter:add(1); counter = s.counts[i] end`,
		`local counter; for i = 1, 3 do if i == id then counter = s.counts[i] end end; lab.increment(counter)`,
	} {
		_, fn := compileActor(t, actor(body))
		if got := opNames(fn); strings.Contains(got, "load") || !strings.Contains(got, "fetchadd") {
			t.Errorf("%s\ncompiles to %s", body, got)
		}
	}
}

func TestInstructionsKnowTheCallsThatLedToThem(t *testing.T) {
	_, fn := compileActor(t, `local function set(s) s.x = 1 end
		local function with(mu, work)
			mu:lock()
			work()
		end
		return function(s)
			set(s); set(s)
			with(s.mu, function()
				set(s)
			end)
			s.y = 1
		end`)
	var got []string
	for _, in := range fn.Code {
		if in.Op.HasCell() {
			got = append(got, fmt.Sprint(in.Op, in.Calls, in.Line))
		}
	}
	want := []string{"store [{7 1}] 1", "store [{7 2}] 1", "lock [{8 3}] 3", "store [{8 3} {4 4} {9 5}] 1", "store [] 11"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryMethodIsItsOneInstruction(t *testing.T) {
	for kind := range ir.NumKinds {
		for _, method := range primitive.Of(kind).Methods {
			if method.Op == ir.CondWait { // it is four
				continue
			}
			args := []string{"7", "8"}[:method.Args]
			s := loadScript(t, actor(fmt.Sprintf("s.cells[id]:%s(%s)", method.Name, strings.Join(args, ", "))))
			s.unit.Fields = NewFields([]ir.Field{{Name: "cells", Kind: kind, Array: true, Len: 2}})
			fn, err := s.unit.Actor(s.fn)
			if err != nil {
				t.Fatal(err)
			}
			in := fn.Code[0]
			sameOperation := len(fn.Code) == 2 && in.Op == method.Op && in.Order == method.Order
			sameOperands := in.Index == ir.R(ir.ID) && slices.Equal([]ir.Operand{in.A, in.B}[:method.Args], []ir.Operand{ir.K(7), ir.K(8)}[:method.Args])
			if !sameOperation || !sameOperands || in.Op.HasOK() && in.Dst == in.OK {
				t.Errorf("%s of lab.%s compiles to %+v", method.Name, primitive.Of(kind).Name, fn.Code)
			}
		}
	}
}

func TestAccessesHaveTheOrderOfTheirField(t *testing.T) {
	_, fn := compileActor(t, actor(`s.x = s.y; s.v = s.v; s.n = s.n; lab.increment(s.x); lab.increment(s.v); lab.increment(s.n)`))
	accesses := 0
	for _, in := range fn.Code {
		if !in.Op.HasCell() {
			continue
		}
		accesses++
		if field := testFields[in.Field]; (in.Order == ir.SeqCst) != (field.Kind != ir.Plain) {
			t.Errorf("the %v of s.%s has order %d", in.Op, field.Name, in.Order)
		}
	}
	if accesses != 11 {
		t.Errorf("got %s, want 11 accesses", opNames(fn))
	}
}

func TestSleepIsInNanoseconds(t *testing.T) {
	_, fn := compileActor(t, actor(`lab.sleep("2us"); lab.sleep(id .. "ms")`))
	if got := opNames(fn); got != "sleep mul sleep return" {
		t.Fatalf("got %s", got)
	}
	constant, product, variable := fn.Code[0], fn.Code[1], fn.Code[2]
	if constant.A != ir.K(2000) || product.A != ir.R(ir.ID) || product.B != ir.K(1_000_000) || variable.A != ir.R(product.Dst) {
		t.Errorf("got %+v", fn.Code)
	}
}

func TestOutcomeReturnsItsKey(t *testing.T) {
	s := loadScript(t, `local SIGNS = { true, true, false }; return function(s)
		local least
		for i = 1, #s.a do if least == nil or s.a[i] < least then least = s.a[i] end end
		return least, s.x > 0, SIGNS[s.x], s.flag and 5
	end`)
	fn, bools, err := s.unit.Outcome(s.fn)
	if err != nil {
		t.Fatal(err)
	}
	if key := runIR(t, fn, 0).results; !slices.Equal(key, []int64{2, 1, 0, 0}) || !slices.Equal(bools, []bool{false, true, true, false}) {
		t.Errorf("got the key %v, with booleans at %v", key, bools)
	}
}

func wantRefusal(t *testing.T, err error, line int, pattern string) {
	t.Helper()
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Line != line || !regexp.MustCompile(pattern).MatchString(refusal.Message) {
		t.Errorf("got %v, want a refusal on line %d that matches %q", err, line, pattern)
	}
}

// Each body has its mistake on the line that starts with an exclamation mark.
func TestRefusalsNameTheirLineAndCause(t *testing.T) {
	for body, pattern := range map[string]string{
		"s.x = 1\n! s.flga = true":                                           `did you mean s.flag\?$`,
		"if s.flag then\n! s.x = true\nelse\ns.y = true end":                 "a value for s.x must be an integer, not a boolean",
		"if s.flag then\n! elseif s.x then\nend":                             "an integer is not a condition",
		"local n = id\n! while n do\nn = n - 1 end":                          "an integer is not a condition",
		"! if FLAGS[id] then s.x = 1 end":                                    "an integer is not a condition",
		"local n\n! s.x = n":                                                 "not nil; give it a value first",
		"local n\nfor i = 1, 3 do\n! n = n + i end":                          "an operand of . must be an integer, not nil",
		"! ROLES[id]:walk(s)":                                                "what is called must be a function, not nil",
		"! s.x = ROLES[id].extar":                                            `did you mean ROLES\[1\].extra\?`,
		"local v = 0\nfor i = 1, 2 do\n! s.x = v\nv = true end":              "must be an integer, not a boolean",
		"local text = ''\nfor i = 1, 3 do\n! text = text .. 'x' end":         "an earlier turn of a loop made",
		"local half = 0.5\nfor i = 1, 3 do\n! half = half * 0.3 end":         "an earlier turn of a loop made",
		"local f = lab.yield\nwhile true do\n! f()\nf = function() end end":  "an earlier turn of a loop made",
		"local n = s.n\n! n:add(1)\ns.x = n":                                 "also used as the value that it had on line 2",
		"local n = s.n\nfor i = 1, 2 do\n! n:add(1)\nn = s.n; s.x = n end":   "also used as the value that it had on line 5",
		"local function set(v)\n! s.x = v\nend\nset(1)\nset(0.5)":            `not the number 0.5.*\(in a helper called on line 6\)`,
		"local function f()\n! f() end\nf()":                                 "cannot be recursive",
		"local function f(g)\n! if s.flag then g(g) else g(g) end end\nf(f)": "limit of 200",
		"s.x = 1\n! lab.count({})":                                           "cannot call lab.count",
		"s.x = 1\n! SIZES[id] = 1":                                           "cannot change the outer table SIZES",
	} {
		t.Run(body, func(t *testing.T) {
			before, after, _ := strings.Cut(actor(body), "! ")
			s := loadScript(t, before+after)
			_, err := s.unit.Actor(s.fn)
			wantRefusal(t, err, 1+strings.Count(before, "\n"), pattern)
		})
	}
}

func TestTablesWithTheirOwnEqualityAreRefused(t *testing.T) {
	s := loadScript(t, `local meta = { __eq = function() return true end }
		local a, b = setmetatable({}, meta), setmetatable({}, meta)
		return function(s) s.flag = a == b end`)
	_, err := s.unit.Actor(s.fn)
	wantRefusal(t, err, 3, "a table cannot be compared with a table")
}

func TestOutcomeMayOnlyRead(t *testing.T) {
	for _, statement := range []string{"s.x = 1", "s.n:add(1)", "s.mu:lock()", "lab.fence()", "lab.random(1, 2)"} {
		s := loadScript(t, actor(statement+"\nreturn s.x"))
		_, _, err := s.unit.Outcome(s.fn)
		wantRefusal(t, err, 2, "outcome may only read")
	}
}

func TestOutcomeReturnsAsManyValuesOnEachPath(t *testing.T) {
	s := loadScript(t, actor("if s.flag then return 1, 2 end\nreturn 1"))
	_, _, err := s.unit.Outcome(s.fn)
	wantRefusal(t, err, 1, "value 2 that outcome returns is missing")
}

func TestInliningIsBounded(t *testing.T) {
	for body, pattern := range map[string]string{
		`s.x = 1; s.y = 1; g(s, text); g(s, text)`: "too large to compile .* limit of",
		`g(s, text .. text)`:                       "limit of 65,536 bytes",
	} {
		s := loadScript(t, `local f = function() end; for _ = 1, 180 do local g = f; f = function(s, text) `+body+` end end `+
			`return function(s) f(s, "x") end`)
		_, err := s.unit.Actor(s.fn)
		wantRefusal(t, err, 1, pattern)
	}
}

// Each loop is compiled twice for each time that the one around it is.
func TestRecompilingLoopsIsBounded(t *testing.T) {
	const depth = 30
	s := loadScript(t, actor(strings.Repeat("local v; for i = 1, 2 do v = i; ", depth)+strings.Repeat("end ", depth)))
	s.unit.steps = maxSteps - 100_000 // spares the test most of the work
	_, err := s.unit.Actor(s.fn)
	wantRefusal(t, err, 2, "too large to compile")
}
