package main

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripts"
)

// BenchmarkOneCycle times all of `lab run`. The target is 50 ms.
func BenchmarkOneCycle(b *testing.B) {
	s := newSite(b)
	b.Run("store=kept", func(b *testing.B) {
		for b.Loop() {
			s.lab("run", "brief.lua").exits(exitOK)
		}
	})
	stores := 0
	b.Run("store=new", func(b *testing.B) {
		for b.Loop() {
			stores++
			s.lab("run", "brief.lua", "--db", fmt.Sprint(stores)).exits(exitOK)
		}
	})
}

// supervise claims a new run, and returns the means to commit to it.
func (s *site) supervise() (id string, commit func(runs.Update)) {
	run := queuetest.Open(s.TB, s.Store().Path()).Begin(runs.Run{})
	return fmt.Sprint(run.ID), run.Commit
}

func reportSpread(b *testing.B, unit string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, "median-"+unit)
	b.ReportMetric(times[len(times)*99/100].Seconds()*1e3, "p99-"+unit)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkWake times from the end of a commit until another process's poll has
// printed its answer, and also from the start of that commit, which adds its
// fsync. The targets for the first are 1 ms (median) and 5 ms (p99).
func BenchmarkWake(b *testing.B) {
	s := newSite(b)
	id, commit := s.supervise()
	var fromEnd, fromStart []time.Duration
	for n := int64(1); b.Loop(); n++ {
		poller := s.command("lab", "poll", "--run", id, "--until", fmt.Sprint("cycles == ", n))
		poller.Stdout = nil
		output := bufio.NewReader(must(poller.StdoutPipe()))
		poller.start()
		time.Sleep(60 * time.Millisecond) // for it to fall asleep
		start := time.Now()
		commit(runs.Update{Result: &lab.Result{Status: lab.Running, CPUs: 1, Sets: []lab.Set{{Cycles: n}}}})
		end := time.Now()
		must(output.ReadString('\n'))
		fromEnd, fromStart = append(fromEnd, time.Since(end)), append(fromStart, time.Since(start))
		poller.exits(exitOK)
	}
	reportSpread(b, "ms", fromEnd)
	reportSpread(b, "ms-with-commit", fromStart)
}

// BenchmarkCancel times `lab cancel`, which returns once a busy run has ended. The target is 200 ms.
func BenchmarkCancel(b *testing.B) {
	s := newSite(b)
	var times []time.Duration
	for id := int64(1); b.Loop(); id++ {
		run := s.lab("run", "brief.lua", "--mode", "stress", "--duration", "1h")
		s.await(id, "cycles > 0")
		start := time.Now()
		s.lab("cancel", fmt.Sprint(id)).exits(exitOK)
		times = append(times, time.Since(start))
		run.exits(exitStopped)
	}
	reportSpread(b, "ms", times)
}

// BenchmarkIdle measures the share of a CPU that waiting takes, start-up included. The target is 1%.
func BenchmarkIdle(b *testing.B) {
	const wait = 10 * time.Second
	for _, c := range []struct {
		args []string
		exit exit
	}{
		{[]string{"poll", "--run", "1", "--until", "done", "--timeout", wait.String()}, exitFailed},
		{[]string{"daemon", "--idle", wait.String()}, exitOK},
	} {
		b.Run(c.args[0], func(b *testing.B) {
			s := newSite(b)
			s.supervise()
			var used time.Duration
			for b.Loop() {
				state := s.lab(c.args...).exits(c.exit).ProcessState
				used += state.UserTime() + state.SystemTime()
			}
			b.ReportMetric(100*used.Seconds()/b.Elapsed().Seconds(), "%cpu")
		})
	}
}

// BenchmarkSupervision measures the share of a CPU that a supervisor spends on
// checkpoints while its worker keeps every CPU busy. The target is 3%.
func BenchmarkSupervision(b *testing.B) {
	l := must(contentionlab.Open(newSite(b).Store().Path(), contentionlab.Options{Program: "lab"}))
	defer l.Close()
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	for b.Loop() {
		must(l.Run(b.Context(), daemon.Events{}, runs.Request{Script: must(scripts.Text("three_threads")), Settings: runs.Settings{Duration: 5 * time.Second}}))
	}
	b.ReportMetric(100*(used()-before).Seconds()/b.Elapsed().Seconds(), "%cpu")
}

// BenchmarkFollower measures the share of a CPU that a poller takes from the busy run that it follows.
func BenchmarkFollower(b *testing.B) {
	s := newSite(b)
	s.write("three.lua", must(scripts.Text("three_threads")))
	s.lab("run", "--detach", "three.lua", "--duration", "1h").exits(exitOK)
	var used time.Duration
	for b.Loop() {
		state := s.lab("poll", "--run", "1", "--until", "forbidden > 0", "--timeout", "5s").exits(exitFailed).ProcessState
		used += state.UserTime() + state.SystemTime()
	}
	b.ReportMetric(100*used.Seconds()/b.Elapsed().Seconds(), "%cpu")
}

// BenchmarkRecords stores a million records, and searches them. The target for storing is 200,000 a second.
func BenchmarkRecords(b *testing.B) {
	const records = 1e6
	s := newSite(b)
	s.write("many.lua", `return { cycles = 1e6, actors = { function() end }, end_of_cycle = function(_, cycle) lab.record(cycle, "n") end }`)
	s.lab("run", "many.lua").exits(exitOK)
	for _, args := range [][]string{{"run", "many.lua"}, {"poll", "--run", "1", "--find", "value == 1e6", "--timeout", "1m"}} {
		b.Run(args[0], func(b *testing.B) {
			for b.Loop() {
				s.lab(args...).exits(exitOK)
			}
			b.ReportMetric(records*float64(b.N)/b.Elapsed().Seconds(), "records/s")
		})
	}
}

// BenchmarkLargeStore times commands on 100,000 runs. The target for history, show and poll is 50 ms.
func BenchmarkLargeStore(b *testing.B) {
	s := newSite(b)
	s.write("three.lua", must(scripts.Text("three_threads")))
	s.lab("run", "three.lua", "--duration", "50ms").exits(exitOK)
	line, uid := s.lab("export").exits(exitOK).stdout.String(), s.get(1).UID
	var export bytes.Buffer
	for i := range 100_000 - 1 {
		export.WriteString(strings.Replace(line, uid, fmt.Sprint(i), 1))
	}
	must(s.Store().Import(b.Context(), "copies", &export))
	for _, command := range []string{
		"history", "history --name three", "history --status failed", "history --name three --status failed", "show 50000",
		"poll --run 50000 --until done", "poll --run 50000 --until runs==100000", "run brief.lua",
	} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				s.lab(strings.Fields(command)...).exits(exitOK)
			}
		})
	}
}
