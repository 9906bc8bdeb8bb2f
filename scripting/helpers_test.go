package scripting

import (
	"errors"
	"regexp"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// idleScript is the smallest script that loads.
const idleScript = "return { actors = { function() end } }"

// testFuncs are registered for the scripts that load and runScript get.
var testFuncs = map[string]Func{
	"sum": func(args ...int64) (int64, error) {
		var sum int64
		for _, n := range args {
			sum += n
		}
		return sum, nil
	},
	"broken": func(...int64) (int64, error) { return 0, errors.New("out of order") },
}

func load(t testing.TB, text string) ([]*Workload, error) {
	return Load(t.Context(), runs.Request{File: "test.lua", Script: text}, Options{Funcs: testFuncs})
}

// loadOne returns the first workload of a script that must load.
func loadOne(t testing.TB, req runs.Request, opts Options) *Workload {
	t.Helper()
	workloads, err := Load(t.Context(), req, opts)
	if err != nil {
		t.Fatal(err)
	}
	return workloads[0]
}

// run returns the result of a workload that must reach a verdict.
func run(t testing.TB, w *Workload) lab.Result {
	t.Helper()
	result, err := w.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func runScript(t testing.TB, text string) lab.Result {
	t.Helper()
	return run(t, loadOne(t, runs.Request{File: "test.lua", Script: text}, Options{Funcs: testFuncs}))
}

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got error %v, want one that matches %q", err, pattern)
	}
}
