package main

import (
	"os"
	"syscall"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
)

func TestCtrlCKeepsTheResultsSoFar(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	p := ws.command("lab", "run", "endless.lua", "brief.lua", "--json")
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a terminal signals the worker too
	p.start()
	seen := ws.await(1, "count > 0")
	ws.check(syscall.Kill(-p.Process.Pid, syscall.SIGINT))
	p.exits(exitStopped, `"status":"cancelled"`)
	if run := ws.get(1); run.Status != lab.Cancelled || run.Cycles() < seen.Cycles() {
		t.Errorf("the run is %s after %d cycles, and had %d before", run.Status, run.Cycles(), seen.Cycles())
	}
	if next := ws.get(2); next.Status != lab.Cancelled {
		t.Errorf("the run behind it is %s", next.Status)
	}
}

func TestAForegroundRunWaitsItsTurnAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	first := ws.lab("run", "endless.lua")
	ws.await(1, "count > 0")
	second := ws.lab("run", "brief.lua")
	ws.await(2, `status == "queued"`)
	ws.lab("cancel", "1").exits(exitOK, "cancelled")
	first.exits(exitStopped, "cancelled")
	second.exits(exitOK)
	ended := ws.get(1).Ended
	started := ws.get(2).Started
	if started.Before(ended) {
		t.Errorf("the second started at %v, and the first ended at %v", started, ended)
	}
}

func TestSIGTERMStopsTheDaemonCleanly(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	running := ws.submit(endlessScript)
	queued := ws.submit(briefScript)
	daemon := ws.lab("daemon")
	ws.await(running, "count > 0")
	ws.check(daemon.Process.Signal(syscall.SIGTERM))
	daemon.exits(exitOK, "daemon was stopped")
	ws.await(running, `status == "cancelled" and count > 0`)
	ws.await(queued, `status == "queued"`)
}

func TestAPollSaysWhenNothingServesTheQueue(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	ws.submit(briefScript)
	ws.lab("poll", "--until", "done", "--timeout", "2s").exits(exitFailed, "queued", "no daemon serves")
}

func TestADaemonExitsWhenItsStoreIsDeleted(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	daemon := ws.lab("daemon")
	ws.await(ws.submit(briefScript), "done")
	ws.check(os.Rename(ws.folder+"/.lab", ws.folder+"/gone"))
	daemon.exits(exitOK)
}
