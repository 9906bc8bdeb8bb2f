// Package runs describes stored runs: what was asked for, where it ran and what it found.
package runs

import (
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// A Run is one workload of a script, as a store holds it.
type Run struct {
	ID int64 `json:"id"`
	lab.Result
	RecommendedThreads int `json:"recommended_threads,omitempty"` // of a pool size search

	Request
	Machine Machine `json:"machine"`
	Records int64   `json:"records"` // how many the script has stored

	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
}

// A Request is all that a worker needs to carry out a run.
type Request struct {
	File     string            `json:"file"`             // the script's name in messages
	Script   string            `json:"script,omitempty"` // its text; lists of runs leave it out
	Index    int               `json:"index,omitempty"`  // which workload of a suite, from 0
	Params   map[string]string `json:"params,omitempty"`
	Seed     uint64            `json:"seed"`
	Settings Settings          `json:"settings,omitzero"`
}

// Settings replace a script's own keys, or the defaults. A zero value replaces nothing.
type Settings struct {
	Mode     lab.Mode      `json:"mode,omitempty"`
	Cycles   int64         `json:"cycles,omitempty"` // either length replaces both keys
	Duration time.Duration `json:"duration_ns,omitempty"`
	Threads  []int         `json:"threads,omitempty"`
	CPUs     int           `json:"cpus,omitempty"`
	Stall    time.Duration `json:"stall_ns,omitempty"`
	Timeout  time.Duration `json:"timeout_ns,omitempty"`
	FailFast bool          `json:"fail_fast,omitempty"`
	// PoolSize searches thread counts in throughput mode. Duration is then the
	// budget of the whole search, and the largest of Threads its upper bound.
	PoolSize bool `json:"pool_size,omitempty"`
}

// A Machine is where a run was measured.
type Machine struct {
	CPUModel  string `json:"cpu_model"`
	CPUs      int    `json:"cpus"`              // how many the submitter could use
	CPUSet    []int  `json:"cpu_set,omitempty"` // which, where the system says
	OS        string `json:"os"`
	Arch      string `json:"arch"`
	GoVersion string `json:"go_version"`
}

// A Record is a value that a script stored with lab.record.
type Record struct {
	// Value is an int64, a float64, a bool or a string, as the script gave it.
	Value any    `json:"value"`
	Label string `json:"label,omitempty"`
	Cycle int64  `json:"cycle"` // 0 outside end_of_cycle
}
