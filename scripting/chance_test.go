package scripting

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// chanceScript takes a statement for the top level, and one for before.
const chanceScript = `%s
return {
  cycles = 10, state = { x = 0 }, outcome = { "x" },
  actors = { function(s) s.x = lab.random(1, 2) end },
  before = function(s) %s end,
  after = function() lab.random(1, 2); os.clock() end,
}`

func TestStartDrawnByChanceRulesNothingOut(t *testing.T) {
	for _, c := range []struct{ topLevel, before, reason string }{
		{"", "s.x = lab.random(1, 2)", "before calls lab.random"},
		{"", "s.x = math.random(2)", "before calls math.random"},
		{"", "s.x = lab.sum(1)", "before calls lab.sum"},
		{"local draw = math.random; draw()", "", "the top level calls math.random"},
		{"os.clock()", "", "the top level calls os.clock"},
		{"", `os.date("%S")`, "before calls os.date"},
		{"", `collectgarbage("count")`, "before calls collectgarbage"},
		{"math.randomseed(os.time())", "s.x = math.random(2)", "the top level calls os.time"},
		{`math.randomseed(tonumber(tostring({}):match("0x%x+")))`, "s.x = math.random(2)", "before calls math.random"},

		{"", "", ""},
		{"print({})", "", ""},
		{"", "s.x = lab.random(3, 3)", ""},
		{"math.randomseed(7)", "s.x = math.random(2)", ""},
		{`os.date("%Y", os.time({ year = 2000, month = 1, day = 1 }))`, "collectgarbage('step')", ""},
	} {
		t.Run(c.topLevel+c.before, func(t *testing.T) {
			w := loadOne(t, runs.Request{Script: fmt.Sprintf(chanceScript, c.topLevel, c.before)}, Options{Funcs: testFuncs})
			certain := c.reason == ""

			result := run(t, w)
			model := result.Sets[0].Model
			if result.Status != lab.Passed || model == nil || model.Complete != certain {
				t.Fatalf("the run is %s, with the model %+v", result.Status, model)
			}
			notes := strings.Join(result.Notes, "\n")
			if !strings.Contains(notes, c.reason) || strings.Contains(notes, "may start differently") == certain {
				t.Errorf("the run's notes are %q, want the reason %q", notes, c.reason)
			}

			explanations, err := w.Explain(t.Context(), ExplainOptions{Budget: time.Hour})
			if err != nil {
				t.Fatal(err)
			}
			got := explanations[0]
			if got.Complete != certain || !strings.HasPrefix(got.Incomplete, c.reason) || len(got.Outcomes) != 2 {
				t.Errorf("the explanation is %+v, want two outcomes and the reason %q", got, c.reason)
			}
		})
	}
}
