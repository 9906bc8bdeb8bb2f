package scripting

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// countingScript takes a top level, the body of end_of_cycle, and a list of grades.
const countingScript = `%s
return {
  cycles = 1, state = { a = 0, b = -7, on = true, list = lab.array(2, 3) },
  actors = { function() end },
  end_of_cycle = function(s) %s end,
  %s,
}`

// Each hook counts one key, which must fail a run that forbids it. A key that
// the hook cannot count must be refused, since forbidding it would always pass.
func TestForbiddenKeyIsMatchedOrRefused(t *testing.T) {
	for _, c := range []struct {
		name, topLevel, hook string
		counted, impossible  string
	}{
		{"boolean", "", `lab.count(s.a == 0)`, `true`, `"true"`},
		{"boolean as a digit", "", `lab.count(s.on)`, `"1"`, `"2"`},
		{"boolean as a word", "", `lab.count(tostring(s.on))`, `"true"`, `true`},
		{"integer", "", `lab.count(s.b)`, `-7`, `"-07"`},
		{"sum", "", `lab.count(s.a + s.list[2])`, `"3"`, `"3.0"`},
		{"choice of words", "", `lab.count(s.a == 0 and "lost" or "kept")`, `"lost"`, `"Lost"`},
		{"choice of numbers", "", `lab.count(s.on and 5 or 6)`, `5`, `7`},
		{"other separator", "", `lab.count(s.a .. "_" .. s.b)`, `"0_-7"`, `"0,-7"`},
		{"more values", "", `lab.count(s.a .. "_" .. s.b)`, `"0_-7"`, `"0_0_0"`},
		{"local", "", `local key = s.a .. "." .. s.a; lab.count(key)`, `"0.0"`, `"0_0"`},
		{"format", "", `lab.count(string.format("%d/%s", s.a, "x"))`, `"0/x"`, `"0_x"`},
		{"format as a method", "", `lab.count(("%d%%"):format(s.a))`, `"0%"`, `"0"`},
		{"joined list", "", `lab.count(table.concat({ s.a, s.b }, " "))`, `"0 -7"`, `"0_-7"`},
		{"alias", "local count = lab.count", `count("x")`, `"x"`, `"y"`},
		{"outer string", `local words = { lost = "lost" }`, `lab.count(words.lost)`, `"lost"`, `"lose"`},
		{"helper that counts", `local function note(n) lab.count("n=" .. n) end`, `note(s.a)`, `"n=0"`, `"0"`},
		{"helper that names", `local function name(s) if s.on then return "on" end return "off" end`, `lab.count(name(s))`, `"on"`, `"of"`},
		{"top level", `lab.count(true)`, ``, `"1"`, `"true"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantForbidden(t, fmt.Sprintf(countingScript, c.topLevel, c.hook, "forbid = { "+c.counted+" }"))
			_, err := load(t, fmt.Sprintf(countingScript, c.topLevel, c.hook, "forbid = { "+c.impossible+" }"))
			wantError(t, err, `^test.lua:6: forbid has the key .*, which no call of lab.count can give`)
		})
	}
}

// Each of these counts "x" in a way that a careless reading of the text would miss.
func TestKeyThatMayBeCountedIsNotRefused(t *testing.T) {
	for _, c := range []struct{ name, topLevel, hook string }{
		{"assigned local", "", `local key = "y"; key = "x"; lab.count(key)`},
		{"local declared twice", "", `local key = "x"; do local key = "y" end; lab.count(key)`},
		{"local out of scope", `local key = "x"`, `do local key = "y" end; lab.count(key)`},
		{"assigned outer string", `local key = "y"`, `key = "x"; lab.count(key)`},
		{"changed outer table", `local t = { key = "y" }`, `rawset(t, "key", "x"); lab.count(t.key)`},
		{"replaced helper", `local function name() return "y" end`, `name = function() return "x" end; lab.count(name())`},
		{"recursive helper", `local function name(n) if n > 0 then return name(n - 1) end return "x" end`, `lab.count(name(3))`},
		{"own tostring", `local function tostring() return "x" end`, `lab.count(tostring(s.a))`},
		{"another s", "", `local s = { a = "x" }; lab.count(s.a)`},
		{"operator", `local t = setmetatable({}, { __add = function() return "x" end })`, `lab.count(t + 1)`},
		{"list that ends early", "", `local none; lab.count(table.concat({ "x", none }, "_"))`},
		{"passed to pcall", "", `pcall(lab.count, "x")`},
		{"kept in a list", "local list = { lab.count }", `list[1]("x")`},
		{"found by name", "", `_G["lab"]["count"]("x")`},
		{"loaded", "", `loadstring("lab.count('x')")()`},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantForbidden(t, fmt.Sprintf(countingScript, c.topLevel, c.hook, `forbid = { "x" }`))
		})
	}
}

func wantForbidden(t *testing.T, script string) {
	t.Helper()
	result := runScript(t, script)
	outcomes := result.Sets[0].Outcomes
	if result.Status != lab.Failed || len(outcomes) != 1 || outcomes[0].Grade != lab.Forbidden {
		t.Errorf("the run is %s with %v, want a forbidden outcome; %s", result.Status, outcomes, result.Message)
	}
}

// A value from a list cannot be told from the text, so the run must catch it.
func TestMisspeltBooleanFailsTheRun(t *testing.T) {
	for _, c := range []struct{ counted, grades, want string }{
		{`true`, `forbid = { "true" }`, `lab.count\(true\) counts the key "1", so forbid can never match`},
		{`true`, `interesting = { "false" }`, `so interesting can never match`},
		{`"true"`, `forbid = { true }`, `lab.count\("true"\) can never match the boolean in forbid`},
	} {
		for _, call := range []string{`lab.count(list[1])`, `pcall(lab.count, list[1])`} {
			result := runScript(t, fmt.Sprintf(countingScript, "local list = { "+c.counted+" }", call, c.grades))
			if result.Status != lab.Failed {
				t.Errorf("%s of %s with %s is %s", call, c.counted, c.grades, result.Status)
			}
			wantError(t, errors.New(result.Message), `^test.lua:5: .*`+c.want)
		}
	}
}

func TestGradesWithNothingToGradeAreRefused(t *testing.T) {
	for _, grades := range []string{`allow = {}`, `allow = { "1" }`, `interesting = { "1" }`, `forbid = { "1" }`, `expect = { "1" }`} {
		_, err := load(t, fmt.Sprintf(countingScript, "", `assert(s.a == 0)`, grades))
		wantError(t, err, `^test.lua:6: \w+ has nothing to grade`)
	}
	if result := runScript(t, fmt.Sprintf(countingScript, "", "", `forbid = {}`)); result.Status != lab.Passed {
		t.Errorf("with an empty list the run is %s: %s", result.Status, result.Message)
	}
}

func TestOutlineSaysWhichKeysCanShow(t *testing.T) {
	for keys, want := range map[string]string{
		`name = "nothing"`:                                                      "",
		`outcome = { "on", "a" }`:                                               "1_7",
		`after = function() print("done") end`:                                  "",
		`after = function() lab.count("x") end`:                                 "x",
		`end_of_cycle = function(s) lab.count(s.a == 0) end`:                    "1",
		`name = lab.count("y") or "top", after = function() lab.count("x") end`: "x y",
		`outcome = { "on", "a" }, after = function() lab.count("x") end`:        "1_7 x",
		`after = function(_, run) lab.count(next(run.outcomes)) end`:            "1 1_7 7_1 x y true",
	} {
		format := loadOne(t, runs.Request{Script: fmt.Sprintf(countingScript, "", "", keys)}, Options{}).Outline().KeyFormat
		var possible []string
		for key := range strings.FieldsSeq("1 1_7 7_1 x y true") {
			if format == nil || format.Check(key) == nil {
				possible = append(possible, key)
			}
		}
		if got := strings.Join(possible, " "); got != want {
			t.Errorf("%s: got %q, want %q", keys, got, want)
		}
	}
}
