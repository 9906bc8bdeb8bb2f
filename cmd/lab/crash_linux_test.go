package main

import (
	"bytes"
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
	// The fields follow the program's name, which is in brackets and may hold anything.
	fields := stat[bytes.LastIndexByte(stat, ')')+1:]
	_, _ = fmt.Sscan(string(fields), &state, &parent)
	return state, parent
}

func alive(pid int) bool {
	state, _ := status(pid)
	return state != "" && state != "Z"
}

// processes returns the live processes that pass a test.
func processes(test func(pid int) bool) (pids []int) {
	for _, folder := range must(filepath.Glob("/proc/[0-9]*")) {
		pid := must(strconv.Atoi(filepath.Base(folder)))
		if test(pid) && alive(pid) {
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
	p.workspace.eventually("a worker starts", func() bool {
		workers = p.workers()
		return len(workers) > 0
	})
	return workers[0]
}

// A kill says which process a round of TestKills kills, and when.
type kill struct {
	underDaemon bool // the supervisor is a daemon with more runs queued, and not a foreground run
	worker      bool // the victim is the worker, and not its supervisor
	after       time.Duration
}

// TestKills kills workers, daemons and foreground runs at random moments, all on one store.
func TestKills(t *testing.T) {
	t.Parallel()
	const latest = 400 * time.Millisecond
	ws := newWorkspace(t)
	random := rand.New(rand.NewPCG(*killSeed, 0))
	for round := range *kills {
		// Squaring favours the start, where a run is stored, claimed and loaded.
		moment := random.Float64()
		ws.killRound(kill{underDaemon: round%2 == 1, worker: round%4 >= 2, after: time.Duration(moment * moment * float64(latest))})
	}
}

func (ws *workspace) killRound(k kill) {
	id := must(ws.Store().Mark(ws.Context(), runs.Filter{})).ID + 1
	args := []string{"run", "endless.lua"}
	var queuedBehind []int64
	if k.underDaemon {
		ws.submit(endlessScript)
		queuedBehind = []int64{ws.submit(briefScript), ws.submit(briefScript)}
		args = []string{"daemon", "--idle", "1ms"}
	}
	supervisor := ws.lab(args...)
	time.Sleep(k.after)
	reported, _ := ws.Get(ws.Context(), id) // it may not be stored yet
	var poller *process
	if reported.Status == lab.Running {
		poller = ws.lab("poll", "--run", fmt.Sprint(id), "--until", "count < 0", "--timeout", "1h")
	}

	victim := supervisor.Process.Pid
	workers := supervisor.workers()
	if k.worker {
		// Until the run starts, the worker may be one that only loads the script and then ends.
		ws.await(id, `status == "running"`)
		victim = supervisor.worker()
	}
	ws.check(syscall.Kill(victim, syscall.SIGKILL))
	_ = supervisor.Wait() // its status depends on the moment
	ws.eventually("no worker outlives its supervisor", func() bool { return !slices.ContainsFunc(workers, alive) })
	if poller != nil {
		poller.exits(exitNever, "interrupted")
	}
	// A child that has yet to exec shares the lease's lock, so the lease can outlast its holder.
	ws.eventually("its lease ends", func() bool {
		mark := must(ws.Store().Mark(ws.Context(), runs.Filter{ID: id}))
		unclaimed := k.underDaemon && mark.Status == lab.Queued
		return mark.ID == 0 || mark.Status.Done() || unclaimed
	})
	ws.checkIntegrity()
	ws.checkKilled(k, id, reported, supervisor.stderr.String())
	ws.checkQueue(queuedBehind)
}

func (ws *workspace) checkIntegrity() {
	if _, err := os.Stat(ws.Store().Path()); err != nil {
		return // the first run was killed before it made the store
	}
	db := must(sql.Open("sqlite3", ws.Store().Path()))
	defer db.Close()
	var verdict string
	ws.check(db.QueryRowContext(ws.Context(), "PRAGMA integrity_check").Scan(&verdict))
	if verdict != "ok" {
		ws.Fatal(verdict)
	}
}

// checkKilled checks that the store holds all that was reported or printed before the kill.
func (ws *workspace) checkKilled(k kill, id int64, reported runs.Run, printed string) {
	run, err := ws.Get(ws.Context(), id)
	neverStored := err != nil && reported.ID == 0
	if neverStored {
		return
	}
	neverClaimed := k.underDaemon && run.Status == lab.Queued && reported.Status == lab.Queued
	if neverClaimed {
		must(ws.Cancel(ws.Context(), id))
		return
	}
	if run.Status != lab.Interrupted || run.Cycles() < reported.Cycles() || run.Records < reported.Records {
		ws.Fatalf("reported %+v\nleft %+v, %v", reported, run, err)
	}
	log := strings.Join(append(must(ws.Lab.Log(ws.Context(), id)), ""), "\n")
	if !k.underDaemon && !strings.HasPrefix(log, printed) {
		ws.Fatalf("printed %q, but stored %q", printed, log)
	}
	for i, record := range must(ws.Store().Records(ws.Context(), id, 0)) {
		if record.Value != int64(i+1) {
			ws.Fatalf("record %d is %v", i+1, record.Value)
		}
	}
}

// checkQueue checks that queued runs start in order, and once, under the next daemon.
func (ws *workspace) checkQueue(ids []int64) {
	if len(ids) > 0 {
		ws.lab("daemon", "--idle", "1ms").exits(exitOK)
	}
	var previousEnd time.Time
	for _, id := range ids {
		run := ws.get(id)
		if run.Status != lab.Passed || run.Records != 1 || run.Started.Before(previousEnd) {
			ws.Fatalf("%+v", run)
		}
		previousEnd = run.Ended
	}
}

func TestAStoppedWorkerCanBeCancelledAndDiesWithItsSupervisor(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	for id := int64(1); id <= 2; id++ {
		supervisor := ws.lab("run", "endless.lua")
		ws.await(id, "count > 0")
		pid := supervisor.worker()
		ws.check(syscall.Kill(pid, syscall.SIGSTOP))
		if id == 1 {
			ws.lab("cancel", "1").exits(exitOK, "cancelled")
			supervisor.exits(exitStopped)
		} else {
			ws.check(supervisor.Process.Kill())
			supervisor.exits(-1)
		}
		ws.eventually("the worker ends", func() bool { return !alive(pid) })
		ws.await(id, "done and count > 0")
	}
}
