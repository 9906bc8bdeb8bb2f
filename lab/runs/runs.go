// Package runs describes stored runs: what was asked for, where it ran and what it found.
package runs

import (
	"cmp"
	"errors"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// ErrNotFound is wrapped by the error for an id that no stored run has.
var ErrNotFound = errors.New("no such run")

// ErrScript matches the error for a script that does not load.
var ErrScript = errors.New("the script does not load")

// A Run is one workload, as a store holds it: its request and its result.
type Run struct {
	ID  int64  `json:"id"`
	UID string `json:"uid"` // the same in every store that holds the run
	// Group is shared by the runs that one command submitted. Like UID, it is
	// the same in every store.
	Group string `json:"group"`

	lab.Result
	RecommendedThreads int      `json:"recommended_threads,omitempty"` // of a pool size search
	Finding            *Finding `json:"finding,omitempty"`
	// KeyFormat describes the outcome keys that the run can give. It is nil if any key is possible.
	KeyFormat *KeyFormat `json:"key_format,omitempty"`

	Request
	Machine Machine `json:"machine"`
	Records int64   `json:"records"` // how many the run has stored
	// FirstRecords are those that an HTML report shows. Whoever writes one fills them in.
	FirstRecords []Record `json:"-"`
	// Log is what the run has printed. Only `lab show`, `lab test` and exports carry it.
	Log []string `json:"log,omitempty"`

	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
}

// WorkloadRuns returns the workloads of a Go test in the form of runs, for reports.
// Each has the test's id and package, and a name such as "TestHits > counter".
func (r Run) WorkloadRuns() []Run {
	var list []Run
	for _, workload := range r.Workloads {
		workload.Name = r.Name + " > " + cmp.Or(workload.Name, "workload")
		list = append(list, Run{ID: r.ID, Result: workload, Request: Request{Package: r.Package}})
	}
	return list
}

// WithWorkloads returns a list in which each Go test is followed by its WorkloadRuns.
func WithWorkloads(list []Run) []Run {
	var all []Run
	for _, run := range list {
		all = append(all, run)
		all = append(all, run.WorkloadRuns()...)
	}
	return all
}

// A Finding is a fault that a run met, with the timeline that led to it. It was
// observed, unlike the witnesses in a set's Model.
type Finding struct {
	Kind   string `json:"kind"`             // such as "deadlock"
	Replay string `json:"replay,omitempty"` // a token that repeats the schedule
	// Threads has a heading for each goroutine. A step's Thread counts them from 1.
	Threads []string       `json:"threads,omitempty"`
	Steps   []explain.Step `json:"steps"`
	Cause   string         `json:"cause,omitempty"` // a sentence that closes the timeline
	// Excerpts have the source around the steps, as it was when the fault was found.
	// A report never opens a file that a run names, since the run may be an imported one.
	Excerpts []Excerpt `json:"excerpts,omitempty"`
}

// An Excerpt is some consecutive lines of a source file.
type Excerpt struct {
	File      string   `json:"file"` // as a step names it
	FirstLine int      `json:"first_line"`
	Lines     []string `json:"lines"`
}

// A Machine is where a run was measured.
type Machine struct {
	CPUModel  string `json:"cpu_model"`
	CPUs      int    `json:"cpus"`              // how many the submitter could use
	CPUSet    []int  `json:"cpu_set,omitempty"` // which ones, where the system says
	OS        string `json:"os"`
	Arch      string `json:"arch"`
	GoVersion string `json:"go_version"`
}

// A Filter selects runs. A zero field selects all.
type Filter struct {
	ID     int64
	Group  string
	Name   string // the whole name, exactly
	Search string // a part of the name, the script's file or the package, in any letter case
	Status lab.Status

	// These choose a page of a list, which always has the newest run first.
	Before int64 // only ids below this one
	After  int64 // only ids above this one; with a Limit, those that are nearest to it
	Limit  int

	Brief bool // leave out state, outcomes, models and findings, which can run to megabytes
}
