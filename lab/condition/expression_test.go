package condition

import (
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/results"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func node(next int64) lab.Value {
	return lab.Value{Fields: []results.Field{{Name: "next", Value: lab.Value{Cells: []int64{next}}}}}
}

var running = runs.Run{Records: 4, Started: time.Unix(1, 0), Result: lab.Result{
	Status: lab.Running, CPUs: 2,
	State: lab.State{
		"count": {Cells: []int64{7}}, "ready": {Cells: []int64{1}, Bool: true},
		"slot": {Cells: []int64{10, 20}, Array: true}, "wide": {Cells: []int64{1<<62 + 1}},
		"q": {Fields: []results.Field{
			{Name: "head", Value: lab.Value{Cells: []int64{3}}},
			{Name: "nodes", Value: lab.Value{Array: true, Elements: []lab.Value{node(2), node(0)}}},
		}},
	},
	Sets: []lab.Set{
		{Cycles: 60, Outcomes: []lab.Outcome{{Key: "0_0", Count: 2, Grade: lab.Forbidden}, {Key: "1_1", Count: 58}}},
		{Cycles: 40, Outcomes: []lab.Outcome{{Key: "0_0", Count: 1, Grade: lab.Forbidden}, {Key: "0_1", Count: 39, Grade: lab.Interesting}}},
	},
}}

func evaluate(text string, run runs.Run) (truth, error) {
	e, err := compile(text, runNames)
	if err != nil {
		return no, err
	}
	v := valuesOf(run, e.references)
	v.shown(e.references) // so that the fuzzer tries it too
	for _, ref := range e.references {
		if err := v.check(ref); err != nil {
			return no, err
		}
	}
	return e.evaluate(v)
}

var trueOfRunning = []string{
	"count == 7 and cycles == 100 and records == 4",
	"count>=7", "cycles < 1e6", "cycles < 1_000", "count == 007", "count / 2 == 3.5", "count == 7.0",
	`status == "running" and not done`, `status ~= 'passed' && !done`, `status in ["queued", "running"]`,
	`outcomes["0_0"] == 3 and outcomes["9_9"] == 0 and outcomes["a~=b"] == 0`,
	"forbidden == 3 and interesting == 39", "forbidden / cycles > 0.02",
	`state.ready and state["count"] == 7`, "state.slot[1] == 10 and state.slot[2] == 20",
	"state.q.head == 3", "state.q.nodes[1].next - state.q.nodes[2].next == state.q.head - 1",
	"state.wide ~= 4611686018427387904", "state.wide % 2 == 1",
	"-count % 3 == 2 and count % -3 == -2 and 5.5 % 2 == 1.5", "(count + 1) * 2 == 16", "count - (3 - 1) == 5",
	"2.5 % 0.1 == 0", // only if the product is rounded, as in a script
	"5 < count < 9", "done or count > 6",
}

func TestConditions(t *testing.T) {
	for _, text := range trueOfRunning {
		for text, want := range map[string]truth{text: yes, "not (" + text + ")": no} {
			if got, err := evaluate(text, running); got != want || err != nil {
				t.Errorf("%s: got %v, %v", text, got, err)
			}
		}
	}
}

func TestAQueuedRunHasOnlyItsStatus(t *testing.T) {
	queued := runs.Run{Result: lab.Result{Status: lab.Queued}}
	for text, want := range map[string]truth{
		"count < 5": unknown, "not (count > 5)": unknown, "records == 0": unknown, "forbidden == 0": unknown,
		"state.x == 0": unknown, `outcomes["1"] == 0`: unknown, "not done and cycles == 0": unknown,
		`count > 5 or status == "queued"`: yes, "not (count > 5 and done)": yes, "runs == 0": yes,
	} {
		if got, err := evaluate(text, queued); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func chain(depth int) string {
	return strings.Repeat("1 < (", depth) + "count" + strings.Repeat(") < 2", depth)
}

var mistakes = map[string]string{
	"cuont > 1":               "did you mean count?",
	"done or cuont > 1":       "did you mean count?",
	"status == passed":        `did you mean status == "passed"?`,
	`status == "pased"`:       "not a status",
	`status in ["x"]`:         "not a status",
	"value > 1":               "--find",
	"count = 1":               "==",
	"count > 1,000":           "1_000_000",
	"count >":                 "ends too soon",
	"(count > 1":              "ends too soon",
	`status in ["a", "b"] 1`:  "unexpected token",
	`status == "x`:            "not terminated",
	"count + 1":               "neither true nor false",
	"forbidden":               "forbidden > 0",
	"state.count":             "state.count > 0",
	`count > "a"`:             "mismatched types",
	"count % 0 == 1":          "divisor is zero",
	"state > 1":               "needs a field",
	"outcomes[1] > 0":         "in quotes",
	"state.cuont > 1":         "did you mean state.count?",
	"state.q.haed > 1":        "did you mean state.q.head?",
	"state.q > 1":             "is a record",
	"state.q.nodes.next > 1":  "from 1 to 2",
	"state.count.x > 1":       "not a record",
	"state.slot > 1":          "is an array",
	"state.slot[3] > 1":       "from 1 to 2",
	"state.slot[0] > 1":       "from 1",
	"state.count[1] > 1":      "not an array",
	"count.x > 1":             "no parts",
	"len(status) > 1":         "no functions",
	chain(40):                 "10 brackets",
	chain(10):                 "mismatched types",
	strings.Repeat("(", 5000): "4,096",
}

func TestMistakes(t *testing.T) {
	for text, says := range mistakes {
		if _, err := evaluate(text, running); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.40s: want %q, got %v", text, says, err)
		}
	}
}

func TestAnOutcomeKeyThatCannotExistIsAMistake(t *testing.T) {
	run := runs.Run{Result: lab.Result{Status: lab.Queued}, KeyFormat: &runs.KeyFormat{Booleans: []bool{false, true}}}
	for key, says := range map[string]string{"0": "2 value(s)", "0_0_0": "2 value(s)", "0,0_1": "plain integers", "01_1": "plain integers", "7_2": "boolean"} {
		if _, err := evaluate(`outcomes["`+key+`"] == 0`, run); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: want %q, got %v", key, says, err)
		}
	}
	if _, err := evaluate(`outcomes["-7_1"] == 0`, run); err != nil {
		t.Error(err)
	}
}

// FuzzCondition checks that no text panics, and that not inverts whatever has an answer.
func FuzzCondition(f *testing.F) {
	for _, text := range trueOfRunning {
		f.Add(text)
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := evaluate(text, running)
		if err != nil {
			return
		}
		if inverse, err := evaluate("not ("+text+"\n)", running); err == nil && inverse != yes-got {
			t.Errorf("%q is %v, and its negation %v", text, got, inverse)
		}
	})
}
