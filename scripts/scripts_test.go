package scripts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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
		var found bool
		if _, rest, found = strings.Cut(rest, "(../scripts/"+script.Name+".lua)"); !found {
			t.Fatalf("docs/lessons.md lacks %s, or has it out of order", script.Name)
		}
	}
	slices.Sort(listed)
	if files, _ := filepath.Glob("*.lua"); !slices.Equal(files, listed) {
		t.Errorf("the files are %v, but the list is %v", files, listed)
	}
}

func TestUnknownName(t *testing.T) {
	if _, err := scripts.Text("petersen"); err == nil || !strings.Contains(err.Error(), "did you mean peterson?") {
		t.Errorf("got %v", err)
	}
}

// eachWorkload loads every script, shortened.
func eachWorkload(t *testing.T, test func(t *testing.T, w *scripting.Workload)) {
	for _, script := range scripts.List() {
		text, err := scripts.Text(script.Name)
		if err != nil {
			t.Fatal(err)
		}
		workloads, err := scripting.Load(t.Context(), runs.Request{
			File: script.Name + ".lua", Script: text,
			Settings: runs.Settings{Cycles: 2000, Duration: 10 * time.Millisecond, Stall: time.Minute},
		}, scripting.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, w := range workloads {
			w.Plan.Every = min(w.Plan.Every, time.Millisecond)
			t.Run(script.Name+"/"+w.Plan.Name, func(t *testing.T) { test(t, w) })
		}
	}
}

// A short run need not meet a lesson's bug, but it must meet nothing else.
func TestRun(t *testing.T) {
	eachWorkload(t, func(t *testing.T, w *scripting.Workload) {
		want := []lab.Status{lab.Passed}
		switch {
		case w.Plan.Name == "increment": // it asserts the count of the whole run
			want = []lab.Status{lab.Failed}
		case w.Plan.Name == "own lock first":
			want = []lab.Status{lab.Hung, lab.Inconclusive}
		case w.Plan.Expect != nil:
			want = append(want, lab.Inconclusive)
		}
		res, err := w.Run(t.Context())
		if err != nil || !slices.Contains(want, res.Status) {
			t.Errorf("got %s (%s, %v), want one of %v", res.Status, res.Message, err, want)
		}
	})
}

// The model shows, whatever the machine, that each bug is possible and that each fix leaves none.
func TestGradesAreExact(t *testing.T) {
	eachWorkload(t, func(t *testing.T, w *scripting.Workload) {
		if w.Plan.Allow == nil {
			return
		}
		sets, err := w.Explain(t.Context(), scripting.ExplainOptions{Budget: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		e := sets[0]
		var possible []string
		for _, o := range e.Outcomes {
			possible = append(possible, o.Key)
		}
		graded := slices.SortedFunc(slices.Values(slices.Concat(w.Plan.Allow, w.Plan.Interesting)), results.CompareKeys)
		if !e.Complete || !slices.Equal(possible, graded) || (len(e.Faults) > 0) != (w.Plan.Name == "own lock first") {
			t.Errorf("complete: %v; possible: %v; graded: %v; faults: %v", e.Complete, possible, graded, e.Faults)
		}
		// An interleaving shows on any machine, in time. A reordering needs two CPUs to itself.
		for _, key := range w.Plan.Expect {
			if o, _ := e.Outcome(key); o.Model == explain.SC {
				awaitOutcome(t, w, key)
			}
		}
	})
}

func awaitOutcome(t *testing.T, w *scripting.Workload, key string) {
	w.Plan.Cycles = 0
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); w.Plan.Seed++ {
		res, err := w.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if res.Counts()[key] > 0 {
			return
		}
		w.Plan.Duration = min(2*w.Plan.Duration, time.Second)
	}
	t.Errorf("outcome %s never showed", key)
}
