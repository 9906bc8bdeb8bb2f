package browsertest

// This file makes up the runs that the tests show.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/contentionlab/contentionlab/internal/service/dashboard/dashboardtest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// hostileName would make an image if a page did not escape it.
const hostileName = "<img src=x onerror=alert(1)>"

var longWord = strings.Repeat("long_", 14)

// open starts a dashboard that holds some runs, and opens one of its pages in a new window.
func open(t *testing.T, path string, stored ...runs.Run) (*dashboardtest.Server, browser) {
	t.Helper()
	b := newBrowser(t)
	server := dashboardtest.Start(t)
	for _, run := range stored {
		server.Lab.Add(run)
	}
	b.do(chromedp.Navigate(server.URL + path + "?token=" + server.Token))
	return server, b
}

func named(name string, status lab.Status) runs.Run {
	return runs.Run{Result: lab.Result{Name: name, Status: status}}
}

// stressRun returns a run of three sets, each with a rare outcome and a common one.
func stressRun(status lab.Status, cyclesPerSecond float64) runs.Run {
	result := lab.Result{Name: hostileName, Mode: lab.Stress, Status: status, CPUs: 2, OutcomeFields: []string{"a", "b"}}
	for _, threads := range []int{1, 2, 4} {
		set := lab.Set{
			Copies: threads, Threads: threads, Cycles: 100_001_000,
			Outcomes: []lab.Outcome{{Key: "0_0", Count: 1000, Grade: lab.Interesting}, {Key: "0_1", Count: 100_000_000}},
		}
		for i := range 6 {
			set.Samples = append(set.Samples, cyclesPerSecond+float64(i))
		}
		result.Sets = append(result.Sets, set)
	}
	script := "return </pre>" + strings.Repeat("\n-- a comment", 60)
	return runs.Run{Result: result, Request: runs.Request{Script: script}}
}

// steps has one step for each of four threads.
func steps(file string) (threads []string, list []explain.Step) {
	for thread := 1; thread <= 4; thread++ {
		threads = append(threads, fmt.Sprintf("thread %d, %s", thread, longWord))
		list = append(list, explain.Step{Thread: thread, File: file, Line: 10 * thread, Source: longWord, Action: "waits to lock " + longWord})
	}
	return threads, list
}

// explained gives a run what the model adds at its end: a column of its outcomes, a timeline and a race.
func explained(run runs.Run) runs.Run {
	witness := &explain.Witness{Cause: "The cause."}
	witness.Threads, witness.Steps = steps("")
	run.Sets[0].Model = &explain.Explanation{
		Outcomes: []explain.Outcome{{Key: "0_0", Model: explain.TSO, Grade: "interesting", Witness: witness}},
		Races:    []explain.Race{{Field: longWord, Lines: [2]int{10, 20}, Model: explain.SC, Witness: witness}},
	}
	return run
}

func throughputRun(name string) runs.Run {
	run := stressRun(lab.Passed, 25e6)
	run.Name = name
	run.Mode = lab.Throughput
	for i := range run.Sets {
		run.Sets[i].Outcomes = nil
		run.Sets[i].NsPerCycle = 40
		run.Sets[i].Calls = &lab.Calls{MedianNs: 35, P99Ns: 12500}
	}
	return run
}

func goTest(pkg, name string, status lab.Status) runs.Run {
	run := named(name, status)
	run.Mode = runs.Explore
	run.Request = runs.Request{Kind: runs.Test, Package: pkg}
	return run
}

func hungTest() runs.Run {
	run := goTest("example.com/"+longWord, "TestStop", lab.Hung)
	run.Message = "deadlock:\ngoroutine 1 waits to lock " + longWord + ".mu"
	run.Finding = &runs.Finding{Replay: longWord}
	run.Finding.Threads, run.Finding.Steps = steps("pool.go")
	excerpt := runs.Excerpt{File: "pool.go", FirstLine: 1}
	for line := 1; line <= 80; line++ {
		excerpt.Lines = append(excerpt.Lines, fmt.Sprintf("\tline%d() // %s %s", line, hostileName, longWord))
	}
	run.Finding.Excerpts = []runs.Excerpt{excerpt}
	return run
}
