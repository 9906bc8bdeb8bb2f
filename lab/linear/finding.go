package linear

import (
	"fmt"
	"slices"
)

type findingKind int

const (
	violation        findingKind = iota // A race gave a result that no order gives.
	modelMismatch                       // On one thread, a result is not the model's.
	panicked                            // One of the spec's functions panicked.
	hung                                // A call did not return.
	nondeterministic                    // Results vary with no concurrency.
	unconfirmed                         // A violation is too rare to tell from nondeterminism.
	interrupted                         // The check could not go on.
)

// unknown is the panic of a switch that has no case for k.
func (k findingKind) unknown() string { return fmt.Sprintf("linear: unknown kind of finding %d", k) }

// A finding is a reason not to pass.
type finding struct {
	kind  findingKind
	calls scenario
	seed  uint64 // of the scenario that calls was shrunk from

	// seen has a result for each call, if they all returned. Each list in allowed
	// is what they could have returned instead.
	seen    []string
	allowed [][]string

	// detail is the engine's message about a panic, a hang or an interruption.
	detail string

	// stuck is set if a call that hung had still not returned when the engine gave up.
	stuck bool

	// These are what confirm has learned of a violation.
	sightings       int   // how many races have shown it again
	tries           int64 // how many tries those races made
	controlledTries int64 // how many of those tries have been matched by controls
}

// sequentialFinding describes an order whose results differ from those wanted.
func sequentialFinding(kind findingKind, order scenario, got, want string) *finding {
	found := &finding{kind: kind, calls: order.sequential(), seen: lines(got), allowed: [][]string{lines(want)}}
	found.trim()
	return found
}

// trim drops the calls that come after every allowed list has been contradicted.
// That needs no new try, since a later call cannot change an earlier result.
func (f *finding) trim() {
	keep := 0
	if f.calls.hasThreads() {
		// The threads' calls have no order in time, so they all stay.
		keep = len(f.calls) - len(f.calls.part(After))
	}
	for _, allowed := range f.allowed {
		// Every allowed list differs from seen somewhere.
		firstDifference := 0
		for allowed[firstDifference] == f.seen[firstDifference] {
			firstDifference++
		}
		keep = max(keep, firstDifference+1)
	}
	f.calls = f.calls[:keep]
	f.seen = f.seen[:keep]
	for i := range f.allowed {
		f.allowed[i] = f.allowed[i][:keep]
	}
	// Lists that differed only in the dropped calls are now equal.
	slices.SortFunc(f.allowed, slices.Compare)
	f.allowed = slices.CompactFunc(f.allowed, slices.Equal)
}
