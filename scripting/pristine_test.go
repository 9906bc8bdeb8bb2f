package scripting

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// suiteScript takes a top level, the start of a factory, and the body of before.
// It calls lab.loaded each time that its top level runs.
const suiteScript = `lab.loaded(); print("top level"); %s
local function workload()
  %s
  return { state = { x = 0 }, actors = { function() end }, before = function(s) %s end }
end
return { workload(), workload(), workload() }`

func TestEachRunStartsFromWhatTheTopLevelLeft(t *testing.T) {
	for _, c := range []struct {
		name, topLevel, factory, before string
		loads                           int
	}{
		{"no effect", "local start = { 5 }", "", "s.x = start[1]; assert(s.x == 5); print(s.x)", 1},
		{"own variable", "", "local n = 0", "n = n + 1; s.x = n", 1},
		{"own table", "", "local seen = {}", "table.insert(seen, 1); s.x = #seen", 1},

		{"shared variable", "local n = 0", "", "n = n + 1; s.x = n", 3},
		{"global", "", "", "n = (n or 0) + 1; s.x = n", 3},
		{"shared table", "local seen = {}", "", "table.insert(seen, 1); s.x = #seen", 3},
		{"lab.random", "", "", "s.x = lab.random(1, 1e12)", 3},
		{"math.random", "math.randomseed(1)", "", "s.x = math.random(1e9)", 3},
		{"iterator", `local digits = ("123"):gmatch(".")`, "", "s.x = tonumber(digits())", 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			var loads, topLevelPrints int
			countLoad := func(...int64) (int64, error) {
				loads++
				return 0, nil
			}
			countPrint := func(line string) { topLevelPrints += strings.Count(line, "top level") }
			req := runs.Request{Script: fmt.Sprintf(suiteScript, c.topLevel, c.factory, c.before)}
			workloads, err := Load(t.Context(), req, Options{Funcs: map[string]Func{"loaded": countLoad}, Print: countPrint})
			if err != nil {
				t.Fatal(err)
			}

			first := run(t, workloads[0]).State
			for _, w := range workloads[1:] {
				if got := run(t, w).State; !reflect.DeepEqual(got, first) {
					t.Errorf("%s left %v, but the first workload left %v", w.Outline().Name, got, first)
				}
			}
			if loads != c.loads || topLevelPrints != 1 {
				t.Errorf("the top level ran %d times and printed %d times, want %d and 1", loads, topLevelPrints, c.loads)
			}
			if again := run(t, workloads[0]).State; !reflect.DeepEqual(again, first) {
				t.Errorf("a second run left %v, but the first left %v", again, first)
			}
		})
	}
}

func TestExplainIsNotMisledByAnotherWorkloadsHook(t *testing.T) {
	workloads, err := load(t, `local steps, n = { 1 }, 0
		local function workload(before)
		  return { state = { x = 0 }, outcome = { "x" }, actors = { function(s) s.x = s.x + steps[1] end }, before = before }
		end
		return {
		  { actors = { function() end }, before = function() steps[1] = 50; n = 100 end },
		  workload(function() end),
		  workload(function(s) s.x = n end),
		}`)
	if err != nil {
		t.Fatal(err)
	}
	for i, w := range workloads {
		explanations, err := w.Explain(t.Context(), ExplainOptions{Budget: time.Hour})
		if err != nil {
			t.Fatal(err)
		}
		if _, possible := explanations[0].Outcome("1"); i > 0 && !possible {
			t.Errorf("workload %d has the outcomes %+v, want 1", i+1, explanations[0].Outcomes)
		}
	}
}

func BenchmarkLoadSuite(b *testing.B) {
	const workload = `{ state = { x = 0 }, actors = { function(s) s.x = s.x + 1 end }, after = function(s) assert(s.x > 0) end },` + "\n"
	for _, size := range []int{1, 40, 400, 4000} {
		req := runs.Request{Script: "return {\n" + strings.Repeat(workload, size) + "}"}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				loadOne(b, req, Options{})
			}
		})
	}
}
