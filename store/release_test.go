package store_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// releasedFile returns a file that the first release wrote.
func releasedFile(name string) []byte {
	return must(os.ReadFile(filepath.Join("testdata", "schema1", name)))
}

// openReleasedStore opens a copy of the first release's store.
func openReleasedStore(t *testing.T) queuetest.Fixture {
	path := filepath.Join(t.TempDir(), "lab.db")
	check(t, os.WriteFile(path, releasedFile("lab.db"), 0o600))
	return queuetest.Open(t, path)
}

// decodeLines decodes a series of JSON values, and keeps large integers exact.
func decodeLines(t *testing.T, text []byte) []any {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var values []any
	for decoder.More() {
		var value any
		check(t, decoder.Decode(&value))
		values = append(values, value)
	}
	if len(values) == 0 {
		t.Fatal("there is nothing to compare")
	}
	return values
}

// wantSuperset checks that got has all that want has. Its objects may have more
// fields, so that a release can add some.
func wantSuperset(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for name, value := range want {
			if _, ok := object[name]; !ok {
				t.Errorf("%s lacks the field %s", path, name)
				continue
			}
			wantSuperset(t, path+"."+name, object[name], value)
		}
	case []any:
		list, ok := got.([]any)
		if !ok || len(list) != len(want) {
			t.Errorf("%s is %.200v, want a list of %d", path, got, len(want))
			return
		}
		for i, value := range want {
			wantSuperset(t, fmt.Sprintf("%s[%d]", path, i), list[i], value)
		}
	default:
		if got != want && !sameFloat(got, want) {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}

// sameFloat reports whether two values are one floating-point number. The
// sqlite3 shell prints more digits than Go does, and may round the last.
func sameFloat(got, want any) bool {
	gotText, _ := got.(json.Number)
	wantText, _ := want.(json.Number)
	if gotText == "" || !strings.ContainsAny(string(wantText), ".e") {
		return false
	}
	x, y := must(gotText.Float64()), must(wantText.Float64())
	return math.Abs(x-y) <= 1e-14*math.Abs(y)
}

func wantReleasedRuns(t *testing.T, s queuetest.Fixture) {
	t.Helper()
	want := decodeLines(t, releasedFile("show.jsonl"))
	var shown bytes.Buffer
	for id := int64(1); id <= int64(len(want)); id++ {
		run := must(s.Get(t.Context(), id))
		run.Log = must(s.Log(t.Context(), id))
		check(t, formats.Show(&shown, formats.JSON, run))
	}
	wantSuperset(t, "show", decodeLines(t, shown.Bytes()), want)
}

func wantReleasedExport(t *testing.T, s queuetest.Fixture) {
	t.Helper()
	want := decodeLines(t, releasedFile("export.jsonl"))
	var ids []int64
	for i := range want {
		ids = append(ids, int64(i+1))
	}
	wantSuperset(t, "export", decodeLines(t, []byte(export(t, s, ids...))), want)
}

// wantReleasedGroups checks what the first release did not store: runs 1 and 2 are a suite, and the rest stand alone.
func wantReleasedGroups(t *testing.T, s queuetest.Fixture) {
	t.Helper()
	for _, run := range must(s.List(t.Context(), runs.Filter{})) {
		want := run.UID
		if run.ID == 2 {
			want = must(s.Get(t.Context(), 1)).UID
		}
		if run.Group != want || run.Kind != runs.Lua {
			t.Errorf("run %d has the group %q and the kind %q", run.ID, run.Group, run.Kind)
		}
	}
}

// viewAsJSON returns a view's rows as the sqlite3 shell would print them.
func viewAsJSON(t *testing.T, s queuetest.Fixture, view string) []byte {
	db := openSQL(t, s.Path())
	rows := must(db.QueryContext(t.Context(), "SELECT * FROM "+view))
	defer rows.Close()
	var objects []map[string]any
	for rows.Next() {
		object := map[string]any{}
		var cells []any
		for _, name := range must(rows.Columns()) {
			cell := new(any)
			object[name] = cell
			cells = append(cells, cell)
		}
		check(t, rows.Scan(cells...))
		objects = append(objects, object)
	}
	check(t, rows.Err())
	return must(json.Marshal(objects))
}

func TestTheReleasedStoreOpensWhole(t *testing.T) {
	s := openReleasedStore(t)
	wantReleasedRuns(t, s)
	wantReleasedExport(t, s)
	wantReleasedGroups(t, s)
	for _, view := range []string{"runs", "sets", "outcomes", "records", "logs"} {
		wantSuperset(t, view, decodeLines(t, viewAsJSON(t, s, view)), decodeLines(t, releasedFile("view_"+view+".json")))
	}
}

func TestTheReleasedExportImportsWhole(t *testing.T) {
	s := queuetest.New(t)
	must(s.Import(t.Context(), "export.jsonl", bytes.NewReader(releasedFile("export.jsonl"))))
	wantReleasedExport(t, s)
	wantReleasedGroups(t, s)
}

func TestTheReleasedStoresImportedRunIsStillKnownAsOne(t *testing.T) {
	// Run 12 is an import of the same script as run 8.
	if got := newestGroup(t, openReleasedStore(t), "forbidden"); !slices.Equal(got, []int64{8}) {
		t.Errorf("got %v", got)
	}
}
