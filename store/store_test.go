package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for calls whose failure leaves a test nothing to check.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openAt(t testing.TB, path string) *Store {
	s := must(Open(path))
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func open(t testing.TB) *Store { return openAt(t, filepath.Join(t.TempDir(), "lab.db")) }

func draft(name string) runs.Run {
	return runs.Run{
		Result:  lab.Result{Name: name, Mode: lab.Stress},
		Request: runs.Request{File: name + ".lua", Script: "return " + name, Params: map[string]string{"n": "3"}, Seed: 7},
		Machine: runs.Machine{CPUModel: "a CPU", CPUs: 2},
	}
}

func result(status lab.Status, cycles int64) *lab.Result {
	return &lab.Result{Status: status, CPUs: 2, State: lab.State{"n": {Cells: []int64{cycles}}}, Sets: []lab.Set{{
		Copies: 1, Threads: 2, Cycles: cycles,
		Outcomes: []lab.Outcome{{Key: "1_2", Count: cycles, Grade: lab.Interesting, FirstCycle: 1}},
	}}}
}

func numbers(from, to int64) runs.Batch {
	var records []runs.Record
	for n := from; n <= to; n++ {
		records = append(records, runs.Record{Value: n, Label: "n", Cycle: n})
	}
	return must(runs.Pack(records))
}

// A claimed run is in progress until it is given a final update, or released.
type claimed struct {
	id      int64
	commit  func(runs.Update)
	release func()
}

func begin(t testing.TB, s *Store, name string) claimed {
	t.Helper()
	owner, release, err := s.Lease(t.Context())
	check(t, err)
	t.Cleanup(release)
	id := must(s.Add(t.Context(), owner, draft(name)))[0].ID
	if ahead := must(s.Claim(t.Context(), id, owner)); ahead != 0 {
		t.Fatalf("run %d is ahead", ahead)
	}
	return claimed{id, func(u runs.Update) { check(t, s.Commit(t.Context(), id, owner, u)) }, release}
}

func finish(t testing.TB, s *Store, name string, status lab.Status) int64 {
	run := begin(t, s, name)
	run.commit(runs.Update{Result: result(status, 10), Records: numbers(1, 3), Log: []string{"hello"}})
	return run.id
}

func ids(list []runs.Run, err error) (ids []int64) {
	for _, run := range must(list, err) {
		ids = append(ids, run.ID)
	}
	return ids
}

func execute(t *testing.T, path, statements string) {
	db := must(sql.Open("sqlite3", path))
	defer db.Close()
	must(db.ExecContext(t.Context(), statements))
}

// contents returns every file below a folder.
func contents(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && !entry.IsDir() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return files
}

func TestReadingCreatesNothing(t *testing.T) {
	folder := t.TempDir()
	s := openAt(t, filepath.Join(folder, DefaultPath))
	s.Notify(t.Context(), make(chan struct{}, 1))
	if _, err := s.Get(t.Context(), 1); !errors.Is(err, runs.ErrNotFound) {
		t.Errorf("Get: %v", err)
	}
	_, serving, err := s.Daemon()
	if serving || err != nil || len(must(s.List(t.Context(), runs.Filter{}))) != 0 || len(contents(t, folder)) != 1 {
		t.Errorf("serving %v, error %v, files %v", serving, err, contents(t, folder))
	}
}

func TestFilesArePrivateAndIgnoredByGit(t *testing.T) {
	folder := filepath.Join(t.TempDir(), ".lab")
	check(t, os.Mkdir(folder, folderMode))
	check(t, touch(filepath.Join(folder, ".gitignore"))) // as a full disk leaves it
	finish(t, openAt(t, filepath.Join(folder, "lab.db")), "a", lab.Passed)
	files := contents(t, folder)
	for path := range files {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
	if got := files[filepath.Join(folder, ".gitignore")]; got != "*\n" {
		t.Errorf(".gitignore holds %q", got)
	}
}

func TestOddPathsNameTheirOwnFile(t *testing.T) {
	for _, name := range []string{"a b", "what?mode=memory", "#1", "100%", "%41", "é\n", "file:x", ":memory:"} {
		path := filepath.Join(t.TempDir(), name, name)
		s := openAt(t, path)
		finish(t, s, "a", lab.Passed)
		check(t, s.Close())
		if !bytes.Contains(must(os.ReadFile(path)), []byte("return a")) {
			t.Errorf("%q does not hold the run", path)
		}
	}
}

func TestFilesThatAreNoStoreAreRefusedUntouched(t *testing.T) {
	aStore := func(path string) []byte {
		s := openAt(t, path)
		finish(t, s, "a", lab.Passed)
		check(t, s.Close())
		return must(os.ReadFile(path))
	}
	for _, c := range []struct {
		says string
		make func(path string)
	}{
		{"another program's", func(path string) { execute(t, path, "CREATE TABLE theirs (x)") }},
		{"another program's", func(path string) {
			execute(t, path, "PRAGMA journal_mode = WAL; PRAGMA user_version = 1; CREATE TABLE run (x)")
		}},
		{"another program's", func(path string) { // as its crash would leave it
			live := filepath.Join(t.TempDir(), "live.db")
			db := must(sql.Open("sqlite3", live))
			defer db.Close()
			must(db.ExecContext(t.Context(), "PRAGMA journal_mode = WAL; CREATE TABLE theirs (x)"))
			for _, suffix := range []string{"", "-wal"} {
				check(t, os.WriteFile(path+suffix, must(os.ReadFile(live+suffix)), 0o600))
			}
		}},
		{"newer lab", func(path string) { aStore(path); execute(t, path, "PRAGMA user_version = 99") }},
		{"not a SQLite database", func(path string) { check(t, os.WriteFile(path, bytes.Repeat([]byte("prose\n"), 999), 0o600)) }},
		{"corrupt", func(path string) { check(t, os.WriteFile(path, aStore(path)[:6000], 0o600)) }},
		{"is a folder", func(path string) { check(t, os.Mkdir(path, 0o700)) }},
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, "lab.db")
		c.make(path)
		before, s := contents(t, folder), openAt(t, path)
		_, errRead := s.List(t.Context(), runs.Filter{})
		_, errWrite := s.Add(t.Context(), "", draft("b"))
		check(t, s.Close())
		for _, err := range []error{errRead, errWrite} {
			if err == nil || !strings.Contains(err.Error(), c.says) || !strings.Contains(err.Error(), s.Path()) {
				t.Errorf("want %q, got %v", c.says, err)
			}
		}
		if after := contents(t, folder); !maps.Equal(before, after) {
			t.Errorf("%s: files changed: %v", c.says, slices.Collect(maps.Keys(after)))
		}
	}
}

func TestALinkToNothingIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lab.db")
	check(t, os.Symlink("unmounted/lab.db", path))
	if _, err := openAt(t, path).Add(t.Context(), "", draft("a")); err == nil || !strings.Contains(err.Error(), "link to unmounted") {
		t.Errorf("got %v", err)
	}
}

func TestAnEmptyFileBecomesAStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "made by mktemp")
	check(t, os.WriteFile(path, nil, 0o600))
	if id := finish(t, openAt(t, path), "a", lab.Passed); id != 1 {
		t.Errorf("the first id is %d", id)
	}
}

func TestAnOlderStoreIsMigratedOnceOrNotAtAll(t *testing.T) {
	s := open(t)
	finish(t, s, "a", lab.Passed)
	check(t, s.Close())
	defer func(released []string) { migrations = released }(migrations)

	migrations = []string{schema1, "UPDATE run SET name = name || '+'; nonsense"}
	if _, err := s.Get(t.Context(), 1); err == nil {
		t.Error("a broken migration passed")
	}
	migrations[1] = "UPDATE run SET name = name || '+'"
	for range 2 {
		if name := must(s.Get(t.Context(), 1)).Name; name != "a+" {
			t.Errorf("the name is %q", name)
		}
		check(t, s.Close())
	}
}

func TestManyCreateOneStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lab.db")
	var all sync.WaitGroup
	for range 20 {
		s := openAt(t, path)
		all.Go(func() {
			_, errRead := s.List(t.Context(), runs.Filter{})
			_, errWrite := s.Add(t.Context(), "", draft("a"))
			if err := errors.Join(errRead, errWrite); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if n := must(openAt(t, path).Count(t.Context(), runs.Filter{})); n != 20 {
		t.Errorf("%d runs", n)
	}
}

func TestAReaderFollowsAStoreThatIsMadeAnew(t *testing.T) {
	reader := open(t)
	finish(t, reader, "old", lab.Passed)
	check(t, os.Remove(reader.Path()))
	finish(t, openAt(t, reader.Path()), "new", lab.Passed)
	if list := must(reader.List(t.Context(), runs.Filter{})); len(list) != 1 || list[0].Name != "new" {
		t.Errorf("got %v", list)
	}
}

func TestViews(t *testing.T) {
	s := open(t)
	run := begin(t, s, "a")
	run.commit(runs.Update{Records: numbers(1, 2), Log: []string{"one"}})
	run.commit(runs.Update{Records: numbers(3, 4), Log: []string{"two"}, Result: result(lab.Failed, 9)})
	must(s.Add(t.Context(), "", draft("queued")))
	db := must(s.connect(false))
	for query, want := range map[string]string{
		`name || status || seed || cpus || script || (state ->> 'n') || (params ->> 'n') FROM runs WHERE ended >= started`: "[afailed72return a93]",
		`run || position || threads || cycles FROM sets`:                                                                   "[1129]",
		`run || position || key || count || grade || first_cycle FROM outcomes`:                                            "[111_29interesting1]",
		`position || value || label || cycle FROM records ORDER BY position`:                                               "[11n1 22n2 33n3 44n4]",
		`position || line FROM logs ORDER BY position`:                                                                     "[1one 2two]",
	} {
		if got := fmt.Sprint(must(column[string](db, "SELECT "+query))); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}
