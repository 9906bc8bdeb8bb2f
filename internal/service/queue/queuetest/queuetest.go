// Package queuetest fills a store with made-up runs, for the tests of the store,
// the queue and their users.
package queuetest

import (
	"path/filepath"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

// Check fails the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must is for calls whose failure leaves a test nothing to check.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A Fixture is a store and its queue, which are closed when the test ends.
type Fixture struct {
	*store.Store
	Queue *queue.Queue
	t     testing.TB
}

// New returns a fixture whose store does not exist yet.
func New(t testing.TB) Fixture { return Open(t, filepath.Join(t.TempDir(), "lab.db")) }

// Open returns a fixture for the store at path. It has connections of its own, as another process would.
func Open(t testing.TB, path string) Fixture {
	s := Must(store.Open(path))
	f := Fixture{Store: s, Queue: queue.Open(s), t: t}
	t.Cleanup(f.Disconnect)
	return f
}

// Disconnect closes the fixture's connections. Its next use opens new ones.
func (f Fixture) Disconnect() {
	Check(f.t, f.Queue.Close())
	Check(f.t, f.Close())
}

// Draft returns a run to add, whose script is "return NAME".
func Draft(name string) runs.Run {
	return runs.Run{
		Result:  lab.Result{Name: name, Mode: lab.Stress},
		Request: runs.Request{File: name + ".lua", Script: "return " + name, Params: map[string]string{"n": "3"}, Seed: 7},
		Machine: runs.Machine{CPUModel: "a CPU", CPUs: 2},
	}
}

// Result returns a result with one set, one outcome and one state field.
func Result(status lab.Status, cycles int64) *lab.Result {
	outcome := lab.Outcome{Key: "1_2", Count: cycles, Grade: lab.Interesting, FirstCycle: 1}
	return &lab.Result{
		Status: status,
		CPUs:   2,
		State:  lab.State{"n": {Cells: []int64{cycles}}},
		Sets:   []lab.Set{{Copies: 1, Threads: 2, Cycles: cycles, Outcomes: []lab.Outcome{outcome}}},
	}
}

// Numbers returns a record for each number from first to last.
func Numbers(first, last int64) runs.Batch {
	var records []runs.Record
	for n := first; n <= last; n++ {
		records = append(records, runs.Record{Value: n, Label: "n", Cycle: n})
	}
	return Must(runs.Pack(records))
}

// A Claimed run is in progress until it gets a final update, or its lease is released.
type Claimed struct {
	ID    int64
	Lease *queue.Lease
	t     testing.TB
}

// Begin adds a run and claims it.
func (f Fixture) Begin(draft runs.Run) Claimed {
	f.t.Helper()
	lease := Must(f.Queue.Lease(f.t.Context()))
	f.t.Cleanup(lease.Release)
	id := Must(lease.Add(f.t.Context(), draft))[0].ID
	if ahead := Must(lease.Claim(f.t.Context(), id)); ahead != 0 {
		f.t.Fatalf("run %d is ahead", ahead)
	}
	return Claimed{ID: id, Lease: lease, t: f.t}
}

// Commit stores an update of the run.
func (c Claimed) Commit(u runs.Update) {
	c.t.Helper()
	Check(c.t, c.Lease.Commit(c.t.Context(), c.ID, u))
}

// Finish stores a run of 10 cycles, three records and one printed line, and returns its id.
func (f Fixture) Finish(name string, status lab.Status) int64 {
	f.t.Helper()
	run := f.Begin(Draft(name))
	run.Commit(runs.Update{Result: Result(status, 10), Records: Numbers(1, 3), Log: []string{"hello"}})
	return run.ID
}

// IDs returns the ids of the runs that a filter selects, newest first.
func (f Fixture) IDs(filter runs.Filter) []int64 {
	var ids []int64
	for _, run := range Must(f.List(f.t.Context(), filter)) {
		ids = append(ids, run.ID)
	}
	return ids
}
