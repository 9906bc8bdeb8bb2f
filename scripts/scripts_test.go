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
func eachWorkload(t *testing.T, test func(t *testing.T, w *scripting.Workload, req runs.Request)) {
	for _, script := range scripts.List() {
		text, err := scripts.Text(script.Name)
		if err != nil {
			t.Fatal(err)
		}
		req := runs.Request{
			File: script.Name + ".lua", Script: text,
			Settings: runs.Settings{Cycles: 2000, Duration: 10 * time.Millisecond, Stall: time.Minute},
		}
		for i, w := range load(t, req) {
			req.Index = i
			t.Run(script.Name+"/"+w.Outline().Name, func(t *testing.T) { test(t, w, req) })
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
	eachWorkload(t, func(t *testing.T, w *scripting.Workload, _ runs.Request) {
		want := []lab.Status{lab.Passed}
		switch {
		case w.Outline().Name == "increment": // it asserts the count of the whole run
			want = []lab.Status{lab.Failed}
		case w.Outline().Name == "own lock first":
			want = []lab.Status{lab.Hung, lab.Inconclusive}
		case w.Outline().Expect != nil:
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
	eachWorkload(t, func(t *testing.T, w *scripting.Workload, req runs.Request) {
		if w.Outline().Allow == nil {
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
		graded := slices.SortedFunc(slices.Values(slices.Concat(w.Outline().Allow, w.Outline().Interesting)), results.CompareKeys)
		if !e.Complete || !slices.Equal(possible, graded) || (len(e.Faults) > 0) != (w.Outline().Name == "own lock first") {
			t.Errorf("complete: %v; possible: %v; graded: %v; faults: %v", e.Complete, possible, graded, e.Faults)
		}
		// An interleaving shows on any machine, in time. A reordering needs two CPUs to itself.
		for _, key := range w.Outline().Expect {
			if o, _ := e.Outcome(key); o.Model == explain.SC {
				awaitOutcome(t, req, key)
			}
		}
	})
}

func awaitOutcome(t *testing.T, req runs.Request, key string) {
	req.Settings.Cycles = 0
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); req.Seed++ {
		res, err := load(t, req)[req.Index].Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if res.Counts()[key] > 0 {
			return
		}
		req.Settings.Duration = min(2*req.Settings.Duration, time.Second)
	}
	t.Errorf("outcome %s never showed", key)
}
