package store_test

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

// contents returns the text of every file at or below a folder, by path. That of a folder is empty.
func contents(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		files[path] = ""
		if err == nil && !entry.IsDir() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return files
}

func TestReadingCreatesNothing(t *testing.T) {
	folder := t.TempDir()
	s := queuetest.Open(t, filepath.Join(folder, store.DefaultPath))
	s.Notify(t.Context(), make(chan struct{}, 1))
	if _, err := s.Get(t.Context(), 1); !errors.Is(err, runs.ErrNotFound) {
		t.Errorf("Get: %v", err)
	}
	if _, serving, err := s.Queue.Daemon(); serving || err != nil {
		t.Errorf("Daemon: %v, %v", serving, err)
	}
	if ids := s.IDs(runs.Filter{}); len(ids) != 0 {
		t.Errorf("List: %v", ids)
	}
	s.Queue.MarkSubmission(t.Context()).Close()
	if files := contents(t, folder); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestFilesArePrivateAndIgnoredByGit(t *testing.T) {
	folder := filepath.Join(t.TempDir(), ".lab")
	ignore := filepath.Join(folder, ".gitignore")
	check(t, os.Mkdir(folder, 0o700))
	check(t, os.WriteFile(ignore, nil, 0o600)) // as a full disk leaves it
	queuetest.Open(t, filepath.Join(folder, "lab.db")).Finish("a", lab.Passed)
	files := contents(t, folder)
	for path := range files {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
	if files[ignore] != "*\n" {
		t.Errorf(".gitignore holds %q", files[ignore])
	}
}

func TestOddPathsNameTheirOwnFile(t *testing.T) {
	for _, name := range []string{"a b", "what?mode=memory", "#1", "100%", "%41", "é\n", "file:x", ":memory:"} {
		path := filepath.Join(t.TempDir(), name, name)
		s := queuetest.Open(t, path)
		s.Finish("a", lab.Passed)
		s.Disconnect()
		if !bytes.Contains(must(os.ReadFile(path)), []byte("return a")) {
			t.Errorf("%q does not hold the run", path)
		}
	}
}

func TestFilesThatAreNoStoreAreRefusedUntouched(t *testing.T) {
	makeStore := func(path string) {
		s := queuetest.Open(t, path)
		s.Finish("a", lab.Passed)
		s.Disconnect()
	}
	tests := []struct {
		says string
		make func(path string)
	}{
		{"another program's", func(path string) { execute(t, path, "CREATE TABLE theirs (x)") }},
		{"another program's", func(path string) {
			execute(t, path, "PRAGMA journal_mode = WAL; PRAGMA user_version = 1; CREATE TABLE run (x)")
		}},
		{"another program's", func(path string) { // as its crash would leave it
			live := filepath.Join(t.TempDir(), "live.db")
			must(openSQL(t, live).ExecContext(t.Context(), "PRAGMA journal_mode = WAL; CREATE TABLE theirs (x)"))
			for _, suffix := range []string{"", "-wal"} {
				check(t, os.WriteFile(path+suffix, must(os.ReadFile(live+suffix)), 0o600))
			}
		}},
		{"newer lab", func(path string) {
			makeStore(path)
			execute(t, path, "PRAGMA user_version = 99")
		}},
		{"not a SQLite database", func(path string) { check(t, os.WriteFile(path, bytes.Repeat([]byte("prose\n"), 999), 0o600)) }},
		{"corrupt", func(path string) {
			makeStore(path)
			check(t, os.Truncate(path, 6000))
		}},
		{"is a folder", func(path string) { check(t, os.Mkdir(path, 0o700)) }},
	}
	for _, test := range tests {
		folder := t.TempDir()
		path := filepath.Join(folder, "lab.db")
		test.make(path)
		before := contents(t, folder)
		s := queuetest.Open(t, path)
		_, errRead := s.List(t.Context(), runs.Filter{})
		_, errWrite := s.Queue.Add(t.Context(), queuetest.Draft("b"))
		s.Disconnect()
		for _, err := range []error{errRead, errWrite} {
			if err == nil || !strings.Contains(err.Error(), test.says) || !strings.Contains(err.Error(), s.Path()) {
				t.Errorf("want %q, got %v", test.says, err)
			}
		}
		if after := contents(t, folder); !maps.Equal(before, after) {
			t.Errorf("%s: files changed: %v", test.says, slices.Collect(maps.Keys(after)))
		}
	}
}

func TestALinkToNothingIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lab.db")
	check(t, os.Symlink("unmounted/lab.db", path))
	_, err := queuetest.Open(t, path).Queue.Add(t.Context(), queuetest.Draft("a"))
	if err == nil || !strings.Contains(err.Error(), "link to unmounted") {
		t.Errorf("got %v", err)
	}
}

func TestAnEmptyFileBecomesAStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "made by mktemp")
	check(t, os.WriteFile(path, nil, 0o600))
	if id := queuetest.Open(t, path).Finish("a", lab.Passed); id != 1 {
		t.Errorf("the first id is %d", id)
	}
}

func TestManyCreateOneStore(t *testing.T) {
	const creators = 20
	path := filepath.Join(t.TempDir(), "new", "lab.db")
	var all sync.WaitGroup
	for range creators {
		s := queuetest.Open(t, path)
		all.Go(func() {
			_, errRead := s.List(t.Context(), runs.Filter{})
			_, errWrite := s.Queue.Add(t.Context(), queuetest.Draft("a"))
			if err := errors.Join(errRead, errWrite); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if count := must(queuetest.Open(t, path).Count(t.Context(), runs.Filter{})); count != creators {
		t.Errorf("%d runs", count)
	}
}

func TestAReaderFollowsAStoreThatIsMadeAnew(t *testing.T) {
	reader := queuetest.New(t)
	must(reader.Get(t.Context(), reader.Finish("old", lab.Passed)))
	check(t, os.Remove(reader.Path()))
	queuetest.Open(t, reader.Path()).Finish("new", lab.Passed)
	if list := must(reader.List(t.Context(), runs.Filter{})); len(list) != 1 || list[0].Name != "new" {
		t.Errorf("got %v", list)
	}
}

// statusesInCopy returns the statuses, oldest first, that a copy of the store's one file has.
func statusesInCopy(t *testing.T, s queuetest.Fixture) []lab.Status {
	// Another process makes the copy: closing the file here would drop this process's SQLite locks.
	path := filepath.Join(t.TempDir(), "copy.db")
	check(t, exec.CommandContext(t.Context(), "cp", s.Path(), path).Run())
	var statuses []lab.Status
	for _, run := range slices.Backward(must(queuetest.Open(t, path).List(t.Context(), runs.Filter{}))) {
		statuses = append(statuses, run.Status)
	}
	return statuses
}

// The fixture's connections stay open throughout, as those of an idle daemon do.
func TestTheOneFileHoldsEverythingWhenNoRunIsActive(t *testing.T) {
	s := queuetest.New(t)
	want := func(after string, statuses ...lab.Status) {
		t.Helper()
		if got := statusesInCopy(t, s); !slices.Equal(got, statuses) {
			t.Errorf("after %s, a copy has %v, want %v", after, got, statuses)
		}
	}
	s.Finish("a", lab.Passed)
	want("a run", lab.Passed)
	must(s.Queue.Add(t.Context(), queuetest.Draft("b")))
	want("a submission", lab.Passed, lab.Queued)
	check(t, s.Queue.Cancel(t.Context(), 2))
	want("a cancellation", lab.Passed, lab.Cancelled)
	check(t, s.Delete(t.Context(), []int64{1}))
	want("a prune", lab.Cancelled)

	s.Begin(queuetest.Draft("c")).Lease.Release()
	reader := queuetest.Open(t, s.Path())
	must(reader.Get(t.Context(), 3))
	reader.Disconnect()
	want("a reader has seen a supervisor's death", lab.Cancelled, lab.Interrupted)
}
