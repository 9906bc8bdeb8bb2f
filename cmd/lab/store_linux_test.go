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
	ws := newWorkspace(t)
	ws.lab("run", "brief.lua").exits(exitOK)
	submitter := ws.command("lab", "run", "-")
	script := must(submitter.StdinPipe())
	submitter.start()
	ws.eventually("the submission shows", func() bool { return must(ws.Store().Submission()) == runs.Loading })

	poller := ws.lab("poll", "--until", `status == "passed"`, "--fail-if", `status == "failed"`, "--timeout", "1h")
	ws.lab("poll", "--until", "done", "--timeout", "0").exits(exitFailed, "still being loaded")
	must(io.WriteString(script, `return { actors = { function() end }, after = function() error("planted") end }`))
	ws.check(script.Close())
	submitter.exits(exitFailed)
	poller.exits(exitNever, "run 2")
}

func TestACopyOfTheOneFileIsWholeBesideADaemon(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	wantInCopy := func(id, status string) {
		ws.command("cp", ws.Store().Path(), id+".db").start().exits(exitOK)
		ws.lab("show", id, "--json", "--db", id+".db").exits(exitOK, fmt.Sprintf(`"status":%q`, status))
	}
	ws.lab("run", "--detach", "brief.lua").exits(exitOK)
	ws.lab("poll", "--until", "done", "--timeout", "1h").exits(exitOK)
	wantInCopy("1", "passed")

	ws.lab("run", "--detach", "endless.lua", "brief.lua").exits(exitOK)
	ws.await(2, "count > 0")
	ws.lab("daemon", "stop").exits(exitOK)
	wantInCopy("2", "cancelled")
	wantInCopy("3", "queued")
}

func TestAnImportThatHasNoRoomForItsCopySaysSo(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	ws.lab("run", "brief.lua").exits(exitOK)
	ws.write("runs.jsonl", strings.Repeat(ws.lab("export").exits(exitOK).stdout.String(), 100))
	importer := ws.limited("-f 8", "import", "runs.jsonl", "--db", "other.db").exits(exitFault, "temporary copy", "TMPDIR")
	if said := importer.stderr.String(); strings.Contains(said, "line") {
		t.Errorf("it blames the file: %s", said)
	}
}

func TestAReadOnlyStoreOfTheFirstReleaseCanBeRead(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	released := must(os.ReadFile("../../store/testdata/schema1/lab.db"))
	path := filepath.Join(ws.folder, "old.db")
	ws.check(os.WriteFile(path, released, 0o400))
	ws.unprivileged("show", "2", "--json", "--db", path).exits(exitOK, "planted failure", `"kind":"lua"`)
	if string(must(os.ReadFile(path))) != string(released) {
		t.Error("the store was changed")
	}
}
