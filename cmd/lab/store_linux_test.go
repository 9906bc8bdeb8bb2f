package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestAPollWaitsForAScriptThatIsSlowToArrive(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.lab("run", "brief.lua").exits(exitOK)
	submitter := s.command("lab", "run", "-")
	script := must(submitter.StdinPipe())
	submitter.start()
	s.eventually("the submission shows", func() bool { return must(s.Store().Submission()) == runs.Loading })

	poller := s.lab("poll", "--until", `status == "passed"`, "--fail-if", `status == "failed"`, "--timeout", "1h")
	s.lab("poll", "--until", "done", "--timeout", "0").exits(exitFailed, "still being loaded")
	must(io.WriteString(script, `return { actors = { function() end }, after = function() error("planted") end }`))
	s.check(script.Close())
	submitter.exits(exitFailed)
	poller.exits(exitNever, "run 2")
}

func TestACopyOfTheOneFileIsWholeBesideADaemon(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	wantInCopy := func(id, status string) {
		s.command("cp", s.Store().Path(), id+".db").start().exits(exitOK)
		s.lab("show", id, "--json", "--db", id+".db").exits(exitOK, fmt.Sprintf(`"status":%q`, status))
	}
	s.lab("run", "--detach", "brief.lua").exits(exitOK)
	s.lab("poll", "--until", "done", "--timeout", "1h").exits(exitOK)
	wantInCopy("1", "passed")

	s.lab("run", "--detach", "endless.lua", "brief.lua").exits(exitOK)
	s.await(2, "count > 0")
	s.lab("daemon", "stop").exits(exitOK)
	wantInCopy("2", "cancelled")
	wantInCopy("3", "queued")
}

func TestAnImportThatHasNoRoomForItsCopySaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.lab("run", "brief.lua").exits(exitOK)
	s.write("runs.jsonl", strings.Repeat(s.lab("export").exits(exitOK).stdout.String(), 100))
	importer := s.limited("-f 8", "import", "runs.jsonl", "--db", "other.db").exits(exitFault, "temporary copy", "TMPDIR")
	if said := importer.stderr.String(); strings.Contains(said, "line") {
		t.Errorf("it blames the file: %s", said)
	}
}

func TestAReadOnlyStoreOfTheFirstReleaseCanBeRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	released := must(os.ReadFile("../../store/testdata/schema1/lab.db"))
	path := filepath.Join(s.folder, "old.db")
	s.check(os.WriteFile(path, released, 0o400))
	s.unprivileged("show", "2", "--json", "--db", path).exits(exitOK, "planted failure", `"kind":"lua"`)
	if string(must(os.ReadFile(path))) != string(released) {
		t.Error("the store was changed")
	}
}
