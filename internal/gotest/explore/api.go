// Package explore searches the schedules of one Go test, in a binary that was built with the scheduler.
package explore

import (
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A Test is one top-level test in a binary that was built with the scheduler.
type Test struct {
	Binary  string // the test binary's path
	Dir     string // the package's folder, in which the binary runs
	Scratch string // a folder for temporary files; if it is empty, the system's
	Name    string // "TestStop"
	// Subtests is what follows the first slash in a pattern for go test -run. If it is empty, all subtests run.
	Subtests string
	// These are patterns for go test -run, or empty if there are no such tests.
	//
	// Selected matches the other tests that the command runs. If the test fails alone but not after
	// those of them that come before it, they run before each of its processes.
	Selected string
	// Parallel matches those that go test would run at once with this one.
	// If it fails alone but not beside them, they run in each of its schedules.
	Parallel string
	Short    bool   // as go test -short
	Race     bool   // the binary has the race detector
	GOROOT   string // as the binary's file names spell it
	// Code is a hash of the sources and the Go version that the binary was built from.
	Code [4]byte
}

// A Search says how long to search, and for what.
type Search struct {
	Duration  time.Duration // 0 sets no limit
	Schedules int64         // 0 sets no limit
	Seed      uint64
	Leaks     bool          // fail a leak that every schedule leaves
	Late      time.Duration // how far timers may get ahead of a goroutine that could run
	Company   Company       // the other tests that run from the start
	// Stall is how long a test may compute or wait for the outside without a step, before the
	// search gives up as inconclusive. If it is 0, it is DefaultStall.
	Stall time.Duration
}

// A Company says which other tests run in a test's processes.
type Company uint8

// The companies.
const (
	Alone          Company = iota
	AfterEarlier           // those of Test.Selected that come before the test run once, before the first schedule
	BesideParallel         // Test.Parallel run in every schedule
	AmongAll               // Test.Selected run in every schedule
)

// DefaultStall is the default of Search.Stall.
const DefaultStall = 30 * time.Second

// A Report is what a search or a replay found.
type Report struct {
	Status  lab.Status
	Skipped bool // the test called Skip in every schedule, and its Status is Passed
	// Isolated says that the test used no files, network or child processes.
	Isolated  bool
	Schedules int64
	Elapsed   time.Duration // of the search, without shrinking and confirming
	Message   string        // why the test did not pass
	Notes     []string
	Finding   *runs.Finding
	Output    []string // the lines that the test printed in the finding's schedule
	// Workloads are the results of the test's calls of lab.Run and linear.Check.
	Workloads []lab.Result
}
