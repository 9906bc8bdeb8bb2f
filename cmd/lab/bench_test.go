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
	ws := newWorkspace(b)
	b.Run("store=kept", func(b *testing.B) {
		for b.Loop() {
			ws.lab("run", "brief.lua").exits(exitOK)
		}
	})
	stores := 0
	b.Run("store=new", func(b *testing.B) {
		for b.Loop() {
			stores++
			ws.lab("run", "brief.lua", "--db", fmt.Sprint(stores)).exits(exitOK)
		}
	})
}

// BenchmarkManyRuns times all of `lab run` for many small workloads. The targets are that
// 400 take at most 11 times as long as 40, and under a second.
func BenchmarkManyRuns(b *testing.B) {
	ws := newWorkspace(b)
	const workload = `{ cycles = 100, threads = 2, state = { n = lab.atomic(0) }, actors = { function(s) s.n:add(step) end } }`
	const stepFromSweep = `local step = lab.param("step", 1) `
	for _, size := range []int{40, 400, 4096} {
		ws.write("sweep.lua", stepFromSweep+"return "+workload)
		ws.write("suite.lua", stepFromSweep+"return {"+strings.Repeat(workload+",\n", size)+"}")
		for _, args := range [][]string{{"run", "suite.lua"}, {"run", "sweep.lua", "--sweep", fmt.Sprint("step=1-", size)}} {
			b.Run(fmt.Sprintf("script=%s/runs=%d", args[1], size), func(b *testing.B) {
				for b.Loop() {
					ws.lab(args...).exits(exitOK)
				}
			})
		}
	}
}

// supervise claims a new run, and returns the means to commit to it.
func (ws *workspace) supervise() (id string, commit func(runs.Update)) {
	run := queuetest.Open(ws.TB, ws.Store().Path()).Begin(runs.Run{})
	return fmt.Sprint(run.ID), run.Commit
}

// reportQuantiles reports the median and the 99th percentile, in place of the mean.
func reportQuantiles(b *testing.B, unit string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, "median-"+unit)
	b.ReportMetric(times[len(times)*99/100].Seconds()*1e3, "p99-"+unit)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkWake times from the end of a commit until another process's poll has
// printed its answer, and also from the start of that commit, which adds its
// fsync. The targets for the first are 1 ms (median) and 5 ms (p99).
func BenchmarkWake(b *testing.B) {
	ws := newWorkspace(b)
	id, commit := ws.supervise()
	var fromEnd, fromStart []time.Duration
	for n := int64(1); b.Loop(); n++ {
		poller := ws.command("lab", "poll", "--run", id, "--until", fmt.Sprint("cycles == ", n))
		poller.Stdout = nil
		output := bufio.NewReader(must(poller.StdoutPipe()))
		poller.start()
		time.Sleep(60 * time.Millisecond) // for it to fall asleep
		start := time.Now()
		commit(runs.Update{Result: &lab.Result{Status: lab.Running, CPUs: 1, Sets: []lab.Set{{Cycles: n}}}})
		end := time.Now()
		must(output.ReadString('\n'))
		answered := time.Now()
		fromEnd = append(fromEnd, answered.Sub(end))
		fromStart = append(fromStart, answered.Sub(start))
		poller.exits(exitOK)
	}
	reportQuantiles(b, "ms", fromEnd)
	reportQuantiles(b, "ms-with-commit", fromStart)
}

// BenchmarkCancel times `lab cancel`, which returns once a busy run has ended. The target is 200 ms.
func BenchmarkCancel(b *testing.B) {
	ws := newWorkspace(b)
	var times []time.Duration
	for id := int64(1); b.Loop(); id++ {
		run := ws.lab("run", "brief.lua", "--mode", "stress", "--duration", "1h")
		ws.await(id, "cycles > 0")
		start := time.Now()
		ws.lab("cancel", fmt.Sprint(id)).exits(exitOK)
		times = append(times, time.Since(start))
		run.exits(exitStopped)
	}
	reportQuantiles(b, "ms", times)
}

// cpuTime returns what a process that has exited used.
func (p *process) cpuTime() time.Duration {
	return p.ProcessState.UserTime() + p.ProcessState.SystemTime()
}

func reportCPUShare(b *testing.B, used time.Duration) {
	b.ReportMetric(100*used.Seconds()/b.Elapsed().Seconds(), "%cpu")
}

// BenchmarkIdle measures the share of a CPU that waiting takes, start-up included. The target is 1%.
func BenchmarkIdle(b *testing.B) {
	const wait = 10 * time.Second
	for _, waiter := range []struct {
		args []string
		exit exit
	}{
		{[]string{"poll", "--run", "1", "--until", "done", "--timeout", wait.String()}, exitFailed},
		{[]string{"daemon", "--idle", wait.String()}, exitOK},
	} {
		b.Run(waiter.args[0], func(b *testing.B) {
			ws := newWorkspace(b)
			ws.supervise()
			var used time.Duration
			for b.Loop() {
				used += ws.lab(waiter.args...).exits(waiter.exit).cpuTime()
			}
			reportCPUShare(b, used)
		})
	}
}

// BenchmarkSupervision measures the share of a CPU that a supervisor spends on
// checkpoints while its worker keeps every CPU busy. The target is 3%.
func BenchmarkSupervision(b *testing.B) {
	l := must(contentionlab.Open(newWorkspace(b).Store().Path(), contentionlab.Options{Program: "lab"}))
	defer l.Close()
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	req := runs.Request{Script: must(scripts.Text("three_threads")), Settings: runs.Settings{Duration: 5 * time.Second}}
	before := used()
	for b.Loop() {
		must(l.Run(b.Context(), daemon.Events{}, req))
	}
	reportCPUShare(b, used()-before)
}

// BenchmarkFollower measures the share of a CPU that a poller takes from the busy run that it follows.
func BenchmarkFollower(b *testing.B) {
	ws := newWorkspace(b)
	ws.write("three.lua", must(scripts.Text("three_threads")))
	ws.lab("run", "--detach", "three.lua", "--duration", "1h").exits(exitOK)
	var used time.Duration
	for b.Loop() {
		used += ws.lab("poll", "--run", "1", "--until", "forbidden > 0", "--timeout", "5s").exits(exitFailed).cpuTime()
	}
	reportCPUShare(b, used)
}

// BenchmarkRecords stores a million records, and searches them. The target for storing is 200,000 a second.
func BenchmarkRecords(b *testing.B) {
	const records = 1e6
	ws := newWorkspace(b)
	ws.write("many.lua", `return { cycles = 1e6, actors = { function() end }, end_of_cycle = function(_, cycle) lab.record(cycle, "n") end }`)
	ws.lab("run", "many.lua").exits(exitOK)
	for _, args := range [][]string{{"run", "many.lua"}, {"poll", "--run", "1", "--find", "value == 1e6", "--timeout", "1m"}} {
		b.Run(args[0], func(b *testing.B) {
			for b.Loop() {
				ws.lab(args...).exits(exitOK)
			}
			b.ReportMetric(records*float64(b.N)/b.Elapsed().Seconds(), "records/s")
		})
	}
}

// BenchmarkLargeStore times commands on 100,000 runs. The target for history, show and poll is 50 ms.
func BenchmarkLargeStore(b *testing.B) {
	ws := newWorkspace(b)
	ws.write("three.lua", must(scripts.Text("three_threads")))
	ws.lab("run", "three.lua", "--duration", "50ms").exits(exitOK)
	// The store is filled with copies of that run, each under a uid of its own, in groups of four.
	line := ws.lab("export").exits(exitOK).stdout.String()
	first := ws.get(1)
	var export bytes.Buffer
	for i := range 100_000 - 1 {
		export.WriteString(strings.NewReplacer(first.UID, fmt.Sprint(i), first.Group, fmt.Sprint("group ", i/4)).Replace(line))
	}
	must(ws.Store().Import(b.Context(), "copies", &export))
	for _, command := range []string{
		"history", "history --name three", "history --name absent", "history --status passed", "history --status failed",
		"history --name three --status failed", "show 50000",
		"poll --run 50000 --until done", "poll --run 50000 --until runs==100000", "run brief.lua",
	} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				ws.lab(strings.Fields(command)...).exits(exitOK)
			}
		})
	}
}
