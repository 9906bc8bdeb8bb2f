package linear

import (
	"slices"

	"github.com/contentionlab/contentionlab/lab"
)

type kind int

const (
	violation   kind = iota // a result that no order gives
	mismatch                // on one thread, a result that is not the model's
	panicked                // in any of the spec's functions
	hung                    // a call did not return
	unsteady                // results that vary with no concurrency
	unconfirmed             // a violation too rare to tell from that
	stopped                 // the check could not go on
)

// A finding is a reason not to pass.
type finding struct {
	kind    kind
	calls   scenario
	seen    []string   // a result for each call, if they all returned
	allowed [][]string // what else those could have been
	detail  string     // the engine's message
	seed    uint64

	// What races have shown of a violation since it was found.
	sightings int
	tries     int64
	matched   int64 // how many of those tries have had their controls
}

// failure returns the finding, if any, in how a run ended.
func failure(res lab.Result, err error) *finding {
	switch {
	case err != nil:
		return &finding{kind: stopped, detail: err.Error()}
	case res.Status == lab.Cancelled:
		return &finding{kind: stopped, detail: "its context ended"}
	case res.Status == lab.Hung:
		return &finding{kind: hung, detail: res.Message}
	case res.Status == lab.Failed:
		return &finding{kind: panicked, detail: res.Message}
	}
	return nil
}

// trim drops the calls that follow the first result which nothing allows.
// That needs no new try, as they came later.
func (f *finding) trim() *finding {
	keep := 0
	if len(f.calls.racing()) > 0 {
		keep, _ = f.calls.span(After, After)
	}
	for _, column := range f.allowed {
		agree := 0
		for column[agree] == f.seen[agree] {
			agree++
		}
		keep = max(keep, agree+1)
	}
	f.calls, f.seen = f.calls[:keep], f.seen[:keep]
	for i := range f.allowed {
		f.allowed[i] = f.allowed[i][:keep]
	}
	slices.SortFunc(f.allowed, slices.Compare)
	f.allowed = slices.CompactFunc(f.allowed, slices.Equal)
	return f
}
