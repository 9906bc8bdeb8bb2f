package store

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"golang.org/x/text/encoding/unicode"
)

func export(t *testing.T, s *Store, ids ...int64) string {
	var text strings.Builder
	check(t, s.Export(t.Context(), &text, ids))
	return text.String()
}

func allRecords(t *testing.T, s *Store, run runs.Run) (all []runs.Record) {
	for int64(len(all)) < run.Records {
		all = append(all, must(s.Records(t.Context(), run.ID, int64(len(all))))...)
	}
	return all
}

func TestImportCarriesWholeRunsOnce(t *testing.T) {
	from, to, ctx := open(t), open(t), t.Context()
	long := begin(t, from, "long")
	for n := int64(0); n < 30_000; n += 3000 {
		long.commit(runs.Update{Records: numbers(n+1, n+3000), Log: []string{"<tick>"}})
	}
	long.release()
	finish(t, from, "short", lab.Failed)
	finish(t, to, "own", lab.Passed)
	text := export(t, from, 1, 2)
	if lines := strings.Count(text, "\n"); lines != 3 {
		t.Errorf("%d lines, want one for each run and one of more records", lines)
	}
	for _, want := range []Imported{{Added: 2, IDs: []int64{2, 3}}, {Known: 2}} {
		if got := must(to.Import(ctx, "x", strings.NewReader(text))); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	for id := int64(1); id <= 2; id++ {
		was, is := must(from.Get(ctx, id)), must(to.Get(ctx, id+1))
		if !reflect.DeepEqual(allRecords(t, from, was), allRecords(t, to, is)) || !reflect.DeepEqual(must(from.Log(ctx, id)), must(to.Log(ctx, id+1))) {
			t.Errorf("the records or log of run %d differ", id)
		}
		if is.ID = id; !reflect.DeepEqual(was, is) {
			t.Errorf("exported %+v\nimported %+v", was, is)
		}
	}
}

func TestImportReadsFilesAsEditorsSaveThem(t *testing.T) {
	from := open(t)
	text := export(t, from, finish(t, from, "é", lab.Passed))
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	for _, saved := range []string{"\ufeff" + text, "\r\n " + strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), utf16} {
		to := open(t)
		must(to.Import(t.Context(), "x", strings.NewReader(saved)))
		if got := export(t, to, 1); got != text {
			t.Errorf("got %s", got)
		}
	}
}

func TestABadLineIsNamedAndNothingIsImported(t *testing.T) {
	from := open(t)
	good := export(t, from, finish(t, from, "a", lab.Passed))
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for bad, says := range map[string]string{
		good[:len(good)/2]:                         "not a whole line",
		"name,status":                              "not a whole line",
		`{"id": 1}`:                                "only the output of `lab export`",
		`{"lab_export": 1, "continues": "x"}`:      "neither holds a run nor continues",
		with(`"lab_export":1`, `"lab_export":2`):   "newer lab",
		with(`"passed"`, `"running"`):              "has ended",
		with(`"passed"`, `"fine"`):                 "not a status",
		with(`"uid"`, `"other"`):                   "needs a uid",
		with(`"records":3`, `"records":4`):         "cut short",
		with(`"records":3`, `"records":2`):         "more records",
		with(`{"value":1,`, `{"value":{"a":"b"},`): "record_list",
	} {
		to := open(t)
		_, err := to.Import(t.Context(), "runs.jsonl", strings.NewReader(good+"\n"+bad))
		if err == nil || !strings.HasPrefix(err.Error(), "runs.jsonl:3: ") || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q at line 3, got %v", says, err)
		}
		if _, err := os.Stat(to.Path()); err == nil {
			t.Errorf("%s: the store was created", says)
		}
	}
}
