// Package runs describes stored runs: what was asked for, where it ran and what it found.
package runs

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// ErrNotFound is wrapped by the error for an id that no stored run has.
var ErrNotFound = errors.New("no such run")

// ErrScript matches the error for a script that does not load.
var ErrScript = errors.New("the script does not load")

// A Run is one workload of a script, as a store holds it.
type Run struct {
	ID  int64  `json:"id"`
	UID string `json:"uid"` // the same in every store that holds the run
	lab.Result
	RecommendedThreads int `json:"recommended_threads,omitempty"` // of a pool size search

	Request
	Machine Machine `json:"machine"`
	Records int64   `json:"records"` // how many the script has stored
	// Log is what the script has printed. Only `lab show` and exports carry it.
	Log []string `json:"log,omitempty"`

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

// NewSeed returns a seed for a request whose user chose none. It is short
// enough to retype, and exact in any reader of JSON.
func NewSeed() uint64 { return 1 + rand.Uint64N(1<<32) }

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

// A Filter selects runs. A zero field selects all.
type Filter struct {
	ID     int64
	Name   string
	Status lab.Status
	Before int64 // only ids below this one, for the next page of a list
	Limit  int
	Brief  bool // leave out state, outcomes and models, which can run to megabytes
}

// A Mark says how far a run has got. It costs far less to read than the run.
type Mark struct {
	ID       int64
	Status   lab.Status
	Revision int64 // grows whenever the run's result changes
	Records  int64
}

// An Update is what a run has done since its last update.
type Update struct {
	// Result replaces the run's last checkpoint, unless it is nil. A status
	// that is Done ends the run.
	Result             *lab.Result `json:"result,omitempty"`
	RecommendedThreads int         `json:"recommended_threads,omitempty"`
	Records            Batch       `json:"records,omitzero"`
	Log                []string    `json:"log,omitempty"`
}

// Final reports whether the update ends its run.
func (u Update) Final() bool { return u.Result != nil && u.Result.Status.Done() }
