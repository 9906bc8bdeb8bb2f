package model_test

// The tests of this external package explain scripts, as a user does.

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// A script is a fresh workload on a state with a field of each kind. The helpers and then
// the actors begin on line 1, so that a test can count their lines.
type script struct {
	helpers string
	actors  string
	keys    string
}

const (
	outcomeAB = `outcome = { "a", "b" }`
	outcomeA  = `outcome = { "a" }`
)

func (s script) load(t testing.TB) *scripting.Workload {
	t.Helper()
	text := s.helpers + ` return { fresh = true, actors = { ` + s.actors + ` }, ` + s.keys + `,
		state = {
			x = 0, y = 0, a = 0, b = 0, v = lab.volatile(0), w = lab.volatile(0), n = lab.atomic(0), cells = lab.array(3, 0),
			mu = lab.mutex(), mu2 = lab.mutex(), rw = lab.rwmutex(), unbuffered = lab.chan(0), buffered = lab.chan(2),
		} }`
	funcs := map[string]scripting.Func{"native": func(...int64) (int64, error) { return 0, nil }}
	workloads, err := scripting.Load(t.Context(), runs.Request{File: "t.lua", Script: text}, scripting.Options{Funcs: funcs})
	if err != nil {
		t.Fatal(err)
	}
	return workloads[0]
}

// explain returns the explanation of the first set, with a witness for each outcome.
func (s script) explain(t testing.TB) explain.Explanation {
	t.Helper()
	return explainFirstSet(t, s.load(t), scripting.ExplainOptions{Budget: time.Minute, Witnesses: true})
}

func explainFirstSet(t testing.TB, w *scripting.Workload, opts scripting.ExplainOptions) explain.Explanation {
	t.Helper()
	sets, err := w.Explain(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return sets[0]
}

// witness returns the witness of an outcome that must be possible.
func (s script) witness(t *testing.T, key string) *explain.Witness {
	t.Helper()
	e := s.explain(t)
	outcome, possible := e.Outcome(key)
	if !possible {
		t.Fatalf("%s is not among %s", key, summary(e))
	}
	return outcome.Witness
}

// summary lists the outcomes and faults, with * after those that need store buffers, and ** after those that need Arm.
func summary(e explain.Explanation) string {
	star := map[explain.Model]string{explain.TSO: "*", explain.Arm: "**"}
	oneLine := strings.NewReplacer("t.lua:1: ", "", "\n", "; ")
	var parts []string
	for _, outcome := range e.Outcomes {
		parts = append(parts, outcome.Key+star[outcome.Model])
	}
	for _, fault := range e.Faults {
		parts = append(parts, fmt.Sprintf("[%s%s: %s]", fault.Kind, star[fault.Model], oneLine.Replace(fault.Message)))
	}
	if !e.Complete {
		parts = append(parts, "incomplete")
	}
	return strings.Join(parts, " ")
}

// A summaryCase is a script and the summary of its explanation.
type summaryCase struct{ name, actors, keys, want string }

func testSummaries(t *testing.T, cases []summaryCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := summary(script{actors: c.actors, keys: c.keys}.explain(t))
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// storeBuffering returns two actors on four lines, each of which stores, runs some code, and loads.
func storeBuffering(between string) string {
	return fmt.Sprintf(`function(s) s.x = 1; %[1]s
		s.a = s.y end,
		function(s) s.y = 1; %[1]s
		s.b = s.x end`, between)
}

// politeLock returns an actor that raises its flag, runs some code, and steps back if the other's is up.
func politeLock(between string) string {
	return `function(s, id)
		while true do s.cells[id] = 1; ` + between + ` if s.cells[3 - id] == 0 then break end; s.cells[id] = 0 end
		s.a = s.a + 1; s.cells[id] = 0 end`
}

func BenchmarkExplain(b *testing.B) {
	scripts := map[string]script{
		"store buffering": {actors: storeBuffering(""), keys: outcomeAB},
		"increments":      {actors: `function(s) lab.increment(s.a, 5) end`, keys: `threads = 3, ` + outcomeA},
		"locks": {
			actors: `function(s) for i = 1, 10 do s.mu:lock(); s.a = s.a + 1; s.mu:unlock() end end`,
			keys:   `threads = 8, ` + outcomeA,
		},
		"storing spin": {actors: politeLock(""), keys: `threads = 2, ` + outcomeA},
	}
	for name, s := range scripts {
		b.Run(name, func(b *testing.B) {
			workload := s.load(b)
			states := 0
			for b.Loop() {
				states += explainFirstSet(b, workload, scripting.ExplainOptions{Witnesses: true}).States
			}
			b.ReportMetric(float64(states)/b.Elapsed().Seconds(), "states/s")
		})
	}
}
