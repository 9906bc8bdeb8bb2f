package store_test

import (
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
	"golang.org/x/text/encoding/unicode"
)

// A wholeRun is all that a store holds of a run, but for its id.
type wholeRun struct {
	runs.Run
	records []runs.Record
}

func readWhole(t *testing.T, s queuetest.Fixture, id int64) wholeRun {
	whole := wholeRun{Run: must(s.Get(t.Context(), id))}
	whole.ID = 0
	whole.Log = must(s.Log(t.Context(), id))
	for int64(len(whole.records)) < whole.Records {
		whole.records = append(whole.records, must(s.Records(t.Context(), id, int64(len(whole.records))))...)
	}
	return whole
}

func TestImportCarriesWholeRunsOnce(t *testing.T) {
	from := queuetest.New(t)
	long := from.Begin(queuetest.Draft("long"))
	for n := int64(0); n < 30_000; n += 3000 {
		long.Commit(runs.Update{Records: queuetest.Numbers(n+1, n+3000), Log: []string{"<tick>"}})
	}
	long.Lease.Release()
	from.Finish("short", lab.Failed)
	text := export(t, from, 1, 2)
	if lines := strings.Count(text, "\n"); lines != 3 {
		t.Errorf("%d lines, want one for each run and one of more records", lines)
	}

	to := queuetest.New(t)
	to.Finish("own", lab.Passed)
	for _, want := range []store.Imported{{Added: 2, IDs: []int64{2, 3}}, {Known: 2}} {
		got := must(to.Import(t.Context(), "x", strings.NewReader(text)))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	for id := int64(1); id <= 2; id++ {
		exported, imported := readWhole(t, from, id), readWhole(t, to, id+1)
		if !reflect.DeepEqual(exported, imported) {
			t.Errorf("exported %+v\nimported %+v", exported.Run, imported.Run)
		}
	}
}

func TestARunThatIsNoScriptSurvivesTheStoreAndAnExport(t *testing.T) {
	request := runs.Request{Kind: runs.Test, Package: "example.com/pool", Seed: 3}
	keys := &runs.KeyFormat{Booleans: []bool{true, false}}
	finding := &runs.Finding{Kind: "deadlock", Replay: "TOKEN", Steps: []explain.Step{
		{Thread: 2, File: "pool.go", Line: 88, Action: "waits to lock the mutex that goroutine 3 holds"},
	}}
	from := queuetest.New(t)
	claimed := from.Begin(runs.Run{Result: lab.Result{Name: "TestStop", Mode: runs.Explore}, Request: request, KeyFormat: keys})
	workloads := []lab.Result{*queuetest.Result(lab.Passed, 10)}
	claimed.Commit(runs.Update{Result: &lab.Result{Status: lab.Hung, Schedules: 14, Workloads: workloads}, Finding: finding})
	to := queuetest.New(t)
	must(to.Import(t.Context(), "x", strings.NewReader(export(t, from, 1))))

	want := []any{request, runs.Explore, keys, finding, int64(14), workloads, readWhole(t, from, 1).Group}
	for _, s := range []queuetest.Fixture{from, to} {
		run := readWhole(t, s, 1)
		if got := []any{run.Request, run.Mode, run.KeyFormat, run.Finding, run.Cycles(), run.Workloads, run.Group}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestImportReadsFilesAsEditorsSaveThem(t *testing.T) {
	from := queuetest.New(t)
	text := export(t, from, from.Finish("é", lab.Passed))
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	for _, saved := range []string{"\ufeff" + text, "\r\n " + strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), utf16} {
		to := queuetest.New(t)
		must(to.Import(t.Context(), "x", strings.NewReader(saved)))
		if got := export(t, to, 1); got != text {
			t.Errorf("got %s", got)
		}
	}
}

func TestABadLineIsNamedAndNothingIsImported(t *testing.T) {
	from := queuetest.New(t)
	good := export(t, from, from.Finish("a", lab.Passed))
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for _, test := range []struct{ line, says string }{
		{good[:len(good)/2], "not a whole line"},
		{"name,status", "not a whole line"},
		{`{"id": 1}`, "only the output of `lab export`"},
		{`{"lab_export": 1, "continues": "x"}`, "neither holds a run nor continues"},
		{with(`"lab_export":1`, `"lab_export":2`), "newer lab"},
		{with(`"passed"`, `"running"`), "has ended"},
		{with(`"passed"`, `"fine"`), "not a status"},
		{with(`"stress"`, `"stres"`), `"stres" is not a mode`},
		{with(`"kind":"lua"`, `"kind":"js"`), `"js" is not a kind`},
		{with(`"interesting"`, `"forbiden"`), `"forbiden" is not a grade`},
		{with(`"copies":1`, `"model":{"outcomes":[{"grade":"Forbidden"}]},"copies":1`), `"Forbidden" is not a grade`},
		{with(`"uid"`, `"other"`), "needs a uid"},
		{with(`"records":3`, `"records":4`), "cut short"},
		{with(`"records":3`, `"records":2`), "more records"},
		{with(`{"value":1,`, `{"value":{"a":"b"},`), "record_list"},
	} {
		to := queuetest.New(t)
		_, err := to.Import(t.Context(), "runs.jsonl", strings.NewReader(good+"\n"+test.line))
		if err == nil || !strings.HasPrefix(err.Error(), "runs.jsonl:3: ") || !strings.Contains(err.Error(), test.says) {
			t.Errorf("want %q at line 3, got %v", test.says, err)
		}
		if _, err := os.Stat(to.Path()); err == nil {
			t.Errorf("%s: the store was created", test.says)
		}
	}
}

func TestAFailedReadIsNotBlamedOnALine(t *testing.T) {
	from := queuetest.New(t)
	text := export(t, from, from.Finish("a", lab.Passed))
	errBroken := errors.New("the cable is cut")
	input := io.MultiReader(strings.NewReader(text[:len(text)/2]), iotest.ErrReader(errBroken))
	_, err := queuetest.New(t).Import(t.Context(), "runs.jsonl", input)
	if !errors.Is(err, errBroken) || strings.Contains(err.Error(), "line") {
		t.Errorf("got %v", err)
	}
}
