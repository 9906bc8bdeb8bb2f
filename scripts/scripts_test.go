package scripts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
	"github.com/contentionlab/contentionlab/scripts"
)

func ExampleList() {
	for _, script := range scripts.List()[:2] {
		fmt.Printf("%s: %s\n", script.Name, script.Summary)
	}
	// Output:
	// increment: Two threads add one to a plain counter, a million times, and lose some of it.
	// lost_update: Two increments of a fresh counter can leave 1.
}

func TestEveryScriptIsListedAndDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/lessons.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	rest := string(page)
	for _, script := range scripts.List() {
		listed = append(listed, script.Name+".lua")
		if !strings.Contains(string(page), "## "+script.Topic+"\n") {
			t.Errorf("docs/lessons.md lacks the topic %s", script.Topic)
		}
		_, afterLink, found := strings.Cut(rest, "(../scripts/"+script.Name+".lua)")
		if !found {
			t.Fatalf("docs/lessons.md lacks %s, or has it out of order", script.Name)
		}
		rest = afterLink
	}
	slices.Sort(listed)
	files, _ := filepath.Glob("*.lua") // only a bad pattern is an error
	if !slices.Equal(files, listed) {
		t.Errorf("the files are %v, but the list is %v", files, listed)
	}
}

func TestUnknownName(t *testing.T) {
	_, err := scripts.Text("petersen")
	if err == nil || !strings.Contains(err.Error(), "did you mean peterson?") {
		t.Errorf("got %v", err)
	}
}

// eachWorkload runs a subtest for each workload of each lesson, shortened. With -short it takes only the first lessons.
func eachWorkload(t *testing.T, test func(t *testing.T, workload *scripting.Workload, req runs.Request)) {
	lessons := scripts.List()
	if testing.Short() {
		lessons = lessons[:12]
	}
	for _, script := range lessons {
		text, err := scripts.Text(script.Name)
		if err != nil {
			t.Fatal(err)
		}
		req := runs.Request{
			File:     script.Name + ".lua",
			Script:   text,
			Settings: runs.Settings{Cycles: 2000, Duration: 10 * time.Millisecond, Stall: time.Minute},
		}
		for i, workload := range load(t, req) {
			req.Index = i
			t.Run(script.Name+"/"+workload.Outline().Name, func(t *testing.T) { test(t, workload, req) })
		}
	}
}

func load(t *testing.T, req runs.Request) []*scripting.Workload {
	t.Helper()
	workloads, err := scripting.Load(t.Context(), req, scripting.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return workloads
}

// A short run need not meet a lesson's bug, but it must meet nothing else.
func TestRun(t *testing.T) {
	eachWorkload(t, func(t *testing.T, workload *scripting.Workload, _ runs.Request) {
		outline := workload.Outline()
		want := []lab.Status{lab.Passed}
		switch {
		case outline.Name == "increment": // it asserts the count of a run of full length
			want = []lab.Status{lab.Failed}
		case len(outline.Expect) > 0:
			want = append(want, lab.Inconclusive)
		}
		result, err := workload.Run(t.Context())
		starved := strings.Contains(result.Message, "too few to show a race") // as so short a run can be on a busy machine
		if err != nil || !slices.Contains(want, result.Status) && !starved {
			t.Errorf("got %s (%s, %v), want one of %v", result.Status, result.Message, err, want)
		}
	})
}

// The model shows, whatever the machine, that each bug is possible and that each fix leaves none.
func TestGradesAreExact(t *testing.T) {
	eachWorkload(t, func(t *testing.T, workload *scripting.Workload, _ runs.Request) {
		outline := workload.Outline()
		if len(outline.Allow) == 0 {
			t.Skip("it does not grade every outcome")
		}
		explanation := explainFully(t, workload)
		var possible []string
		for _, outcome := range explanation.Outcomes {
			possible = append(possible, outcome.Key)
		}
		graded := slices.Concat(outline.Allow, outline.Interesting)
		slices.SortFunc(graded, results.CompareKeys)
		if !slices.Equal(possible, graded) {
			t.Errorf("the possible outcomes are %v, but the graded ones %v", possible, graded)
		}
		if !explanation.Passes() {
			t.Errorf("the faults are %v, and it rules out %v", explanation.Faults, explanation.RuledOut)
		}
		isFix := len(outline.Interesting)+len(outline.Expect) == 0
		if isFix && len(explanation.Races) > 0 && outline.Name != "fenced" { // that lesson says that it is racy
			t.Errorf("the fix has the races %v", explanation.Races)
		}
	})
}

// An interleaving shows on any machine, in time. A reordering needs two CPUs to itself, so it is not awaited.
func TestExpectedInterleavingsShow(t *testing.T) {
	eachWorkload(t, func(t *testing.T, workload *scripting.Workload, req runs.Request) {
		for _, key := range workload.Outline().Expect {
			explanation := explainFully(t, workload)
			outcome, possible := explanation.Outcome(key)
			isFault := slices.ContainsFunc(explanation.Faults, func(f explain.Fault) bool { return engine.FaultWord(f.Kind) == key })
			isRace := key == engine.RaceWord && len(explanation.Races) > 0
			if !possible && !isFault && !isRace {
				t.Fatalf("%s is expected, but impossible", key)
			}
			if isFault || outcome.Model == explain.SC {
				awaitOutcome(t, req, key)
			}
		}
	})
}

// explainFully returns the complete explanation of a workload's first set.
func explainFully(t *testing.T, workload *scripting.Workload) explain.Explanation {
	t.Helper()
	sets, err := workload.Explain(t.Context(), scripting.ExplainOptions{Budget: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	if !sets[0].Complete {
		t.Fatal(sets[0].Incomplete)
	}
	return sets[0]
}

// awaitOutcome makes longer and longer runs, each with a new seed, until one has the outcome or the fault.
func awaitOutcome(t *testing.T, req runs.Request, key string) {
	req.Settings.Cycles = 0
	deadline := time.Now().Add(2 * time.Minute) // for a busy machine
	for time.Now().Before(deadline) {
		result, err := load(t, req)[req.Index].Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if result.Counts()[key] > 0 || engine.IsFaultWord(key) && result.Status == lab.Passed {
			return
		}
		req.Seed++
		req.Settings.Duration = min(2*req.Settings.Duration, time.Second)
	}
	t.Errorf("outcome %s never showed", key)
}
