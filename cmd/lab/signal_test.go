package main

import (
	"os"
	"syscall"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
)

func TestCtrlCKeepsTheResultsSoFar(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.command("lab", "run", "endless.lua", "brief.lua", "--json")
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a terminal signals the worker too
	p.start()
	seen := s.await(1, "count > 0")
	s.check(syscall.Kill(-p.Process.Pid, syscall.SIGINT))
	p.exits(exitStopped, `"status":"cancelled"`)
	if run := s.get(1); run.Status != lab.Cancelled || run.Cycles() < seen.Cycles() {
		t.Errorf("the run is %s after %d cycles, and had %d before", run.Status, run.Cycles(), seen.Cycles())
	}
	if next := s.get(2); next.Status != lab.Cancelled {
		t.Errorf("the run behind it is %s", next.Status)
	}
}

func TestAForegroundRunWaitsItsTurnAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.lab("run", "endless.lua")
	s.await(1, "count > 0")
	second := s.lab("run", "brief.lua")
	s.await(2, `status == "queued"`)
	s.lab("cancel", "1").exits(exitOK, "cancelled")
	first.exits(exitStopped, "cancelled")
	second.exits(exitOK)
	ended := s.get(1).Ended
	started := s.get(2).Started
	if started.Before(ended) {
		t.Errorf("the second started at %v, and the first ended at %v", started, ended)
	}
}

func TestSIGTERMStopsTheDaemonCleanly(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	running := s.submit(endlessScript)
	queued := s.submit(briefScript)
	daemon := s.lab("daemon")
	s.await(running, "count > 0")
	s.check(daemon.Process.Signal(syscall.SIGTERM))
	daemon.exits(exitOK, "daemon was stopped")
	s.await(running, `status == "cancelled" and count > 0`)
	s.await(queued, `status == "queued"`)
}

func TestAPollSaysWhenNothingServesTheQueue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.submit(briefScript)
	s.lab("poll", "--until", "done", "--timeout", "2s").exits(exitFailed, "queued", "no daemon serves")
}

func TestADaemonExitsWhenItsStoreIsDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	daemon := s.lab("daemon")
	s.await(s.submit(briefScript), "done")
	s.check(os.Rename(s.folder+"/.lab", s.folder+"/gone"))
	daemon.exits(exitOK)
}
