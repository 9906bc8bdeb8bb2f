package main

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

var (
	kills    = flag.Int("kills", 8, "how many processes TestKills kills")
	killSeed = flag.Uint64("killseed", 1, "the seed of its moments")
)

// status returns the state and the parent of a process, or "" if there is none.
func status(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, _ = fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent)
	return state, parent
}

func alive(pid int) bool {
	state, _ := status(pid)
	return state != "" && state != "Z"
}

// processes returns the live processes that pass a test.
func processes(test func(pid int) bool) (pids []int) {
	for _, folder := range must(filepath.Glob("/proc/[0-9]*")) {
		if pid := must(strconv.Atoi(filepath.Base(folder))); test(pid) && alive(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (p *process) workers() []int {
	return processes(func(pid int) bool {
		_, parent := status(pid)
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		return parent == p.Process.Pid && strings.Contains(string(command), worker.Command)
	})
}

func (p *process) worker() int {
	var workers []int
	p.site.eventually("a worker starts", func() bool {
		workers = p.workers()
		return len(workers) > 0
	})
	return workers[0]
}

// TestKills kills workers, daemons and foreground runs at random moments, all on one store.
func TestKills(t *testing.T) {
	t.Parallel()
	s, random := newSite(t), rand.New(rand.NewPCG(*killSeed, 0))
	for round := range *kills {
		// Squaring favours the start, where a run is stored, claimed and loaded.
		moment := random.Float64()
		s.killRound(round%2 == 1, round%4 >= 2, time.Duration(moment*moment*float64(400*time.Millisecond)))
	}
}

func (s *site) killRound(daemon, killWorker bool, after time.Duration) {
	id := must(s.Store().Mark(s.Context(), runs.Filter{})).ID + 1
	args, behind := []string{"run", "endless.lua"}, []int64(nil)
	if daemon {
		s.submit(endlessScript)
		args, behind = []string{"daemon", "--idle", "1ms"}, []int64{s.submit(briefScript), s.submit(briefScript)}
	}
	supervisor := s.lab(args...)
	time.Sleep(after)
	reported, _ := s.Get(s.Context(), id) // it may not be stored yet
	var poller *process
	if reported.Status == lab.Running {
		poller = s.lab("poll", "--run", fmt.Sprint(id), "--until", "count < 0", "--timeout", "1h")
	}
	victim, workers := supervisor.Process.Pid, supervisor.workers()
	if killWorker {
		// Until then its worker is the one that loads the script, which may end by itself.
		s.await(id, `status == "running"`)
		victim = supervisor.worker()
	}
	s.check(syscall.Kill(victim, syscall.SIGKILL))
	_ = supervisor.Wait() // its status depends on the moment
	s.eventually("no worker outlives its supervisor", func() bool { return !slices.ContainsFunc(workers, alive) })
	if poller != nil {
		poller.exits(exitNever, "interrupted")
	}
	s.eventually("its lease ends", func() bool { // a child that has yet to exec shares it
		mark := must(s.Store().Mark(s.Context(), runs.Filter{ID: id}))
		return mark.Status.Done() || mark.ID == 0 || daemon && mark.Status == lab.Queued
	})
	s.checkIntegrity()
	s.checkKilled(id, reported, supervisor.stderr.String(), daemon)
	s.checkQueue(behind)
}

func (s *site) checkIntegrity() {
	if _, err := os.Stat(s.Store().Path()); err != nil {
		return // the first run was killed before it made the store
	}
	db := must(sql.Open("sqlite3", s.Store().Path()))
	defer db.Close()
	var verdict string
	if s.check(db.QueryRowContext(s.Context(), "PRAGMA integrity_check").Scan(&verdict)); verdict != "ok" {
		s.Fatal(verdict)
	}
}

func (s *site) checkKilled(id int64, reported runs.Run, stderr string, daemon bool) {
	run, err := s.Get(s.Context(), id)
	switch {
	case err != nil && reported.ID == 0: // killed before it was stored
		return
	case daemon && run.Status == lab.Queued && reported.Status == lab.Queued: // or claimed
		must(s.Cancel(s.Context(), id))
		return
	case run.Status != lab.Interrupted || run.Cycles() < reported.Cycles() || run.Records < reported.Records:
		s.Fatalf("reported %+v\nleft %+v, %v", reported, run, err)
	}
	stored := strings.Join(append(must(s.Lab.Log(s.Context(), id)), ""), "\n")
	if !daemon && !strings.HasPrefix(stored, stderr) {
		s.Fatalf("printed %q, but stored %q", stderr, stored)
	}
	for i, r := range must(s.Store().Records(s.Context(), id, 0)) {
		if r.Value != int64(i+1) {
			s.Fatalf("record %d is %v", i+1, r.Value)
		}
	}
}

// checkQueue checks that queued runs start in order, and once, under the next daemon.
func (s *site) checkQueue(ids []int64) {
	if len(ids) > 0 {
		s.lab("daemon", "--idle", "1ms").exits(exitOK)
	}
	var last time.Time
	for _, id := range ids {
		run := s.get(id)
		if run.Status != lab.Passed || run.Records != 1 || run.Started.Before(last) {
			s.Fatalf("%+v", run)
		}
		last = run.Ended
	}
}

func TestAStoppedWorkerCanBeCancelledAndDiesWithItsSupervisor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for id := int64(1); id <= 2; id++ {
		supervisor := s.lab("run", "endless.lua")
		s.await(id, "count > 0")
		pid := supervisor.worker()
		s.check(syscall.Kill(pid, syscall.SIGSTOP))
		if id == 1 {
			s.lab("cancel", "1").exits(exitOK, "cancelled")
			supervisor.exits(exitStopped)
		} else {
			s.check(supervisor.Process.Kill())
			supervisor.exits(-1)
		}
		s.eventually("the worker ends", func() bool { return !alive(pid) })
		s.await(id, "done and count > 0")
	}
}
