package runs

import (
	"math/rand/v2"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// A Kind says what a run executes.
type Kind string

// The kinds of run.
const (
	Lua  Kind = "lua"  // a workload of a Lua script or a litmus file
	Test Kind = "test" // a test of a Go package
)

// Explore is the mode of a run of kind Test. Its cycles are schedules.
const Explore lab.Mode = "explore"

// A Request is all that is needed to carry out a run.
type Request struct {
	Kind Kind `json:"kind,omitempty"` // empty means Lua; a stored run always has one

	// These fields say what a run of kind Lua executes.
	File   string `json:"file"`             // the script's name in messages
	Script string `json:"script,omitempty"` // its text; lists of runs leave it out
	Index  int    `json:"index,omitempty"`  // which workload of a suite, from 0
	// InSuite says that the script has several workloads. Like Index, it is set when a run is stored.
	InSuite bool `json:"in_suite,omitempty"`

	// Package is the import path of the package that holds a run of kind Test.
	Package string       `json:"package,omitempty"`
	Test    TestSettings `json:"test,omitzero"`

	Params map[string]string `json:"params,omitempty"`
	// Sweep asks for a run of each workload with each combination of these values.
	// A stored run has its own combination in Params, and the names, in order, in Swept.
	Sweep []Parameter `json:"sweep,omitempty"`
	Swept []string    `json:"swept,omitempty"`

	Seed     uint64   `json:"seed"`
	Settings Settings `json:"settings,omitzero"`
}

// NewSeed returns a seed for a request whose user chose none. It is short
// enough to retype, and exact in any reader of JSON.
func NewSeed() uint64 { return 1 + rand.Uint64N(1<<32) }

// Settings replace a workload's own choices, or the defaults. A zero value replaces nothing.
type Settings struct {
	Mode     lab.Mode      `json:"mode,omitempty"`
	Cycles   int64         `json:"cycles,omitempty"` // giving either length replaces both of the workload's
	Duration time.Duration `json:"duration_ns,omitempty"`
	Threads  []int         `json:"threads,omitempty"`
	CPUs     int           `json:"cpus,omitempty"`
	Stall    time.Duration `json:"stall_ns,omitempty"`
	Timeout  time.Duration `json:"timeout_ns,omitempty"`
	FailFast bool          `json:"fail_fast,omitempty"`
	// Only names the workloads of a suite to load. The others are neither checked nor run.
	Only []string `json:"only,omitempty"`
	// Model is the weakest machine that the workload must be right on.
	Model explain.Model `json:"model,omitempty"`
	// PoolSize searches thread counts in throughput mode. Duration is then the
	// budget of the whole search, and the largest of Threads is its upper bound.
	PoolSize bool `json:"pool_size,omitempty"`
}

// TestSettings are the flags of `lab test` that a script has no use for. The length
// of the search is in the Cycles and the Duration of the run's Settings, which also have its Stall.
type TestSettings struct {
	Packages   []string      `json:"packages"`      // the arguments that name its package, such as "./pool"
	Run        string        `json:"run,omitempty"` // the pattern, if it chose among the subtests or the other tests
	Race       bool          `json:"race"`
	Short      bool          `json:"short,omitempty"`
	Leaks      bool          `json:"leaks,omitempty"`
	Late       time.Duration `json:"late_ns,omitempty"`
	Replay     string        `json:"replay,omitempty"` // the token that was replayed in place of a search
	BuildFlags []string      `json:"build_flags,omitempty"`
}
