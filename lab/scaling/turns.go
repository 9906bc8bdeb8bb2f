package scaling

// This file plans the turns in which two workloads are timed against each other.
// pairs.go judges what the turns measured.
//
// A turn is a whole run of one side, with its own state and, where workers are
// processes, in a new one. So the luck of a memory layout lasts for one turn, and
// shows as noise. A turn of A and the turn of B beside it are a pair.
//
// Most turns are short, so that the machine has no time to change within a pair.
// But a short turn cannot show a pause that comes once a second, or a state that
// grows slow with age. So the first pair is long, and more long pairs are taken
// for as long as they disagree with the short ones.

import (
	"cmp"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// The times that a turn gives to each set.
const (
	// shortTurn is several times what it takes to start a worker and its threads.
	shortTurn = 20 * time.Millisecond
	// longTurn is the length of an ordinary run.
	longTurn = time.Second
	// All the sets of a side share longTurnsInAll, so that a suite is decided in
	// seconds too. But none gets less than leastLongTurn.
	longTurnsInAll = 1500 * time.Millisecond
	leastLongTurn  = 100 * time.Millisecond
	// A workload that asks for a long run gets at least this part of it.
	longTurnsPerRun = 10
)

// When a comparison gives up.
const (
	// timeForShortTurns is what each set of each side gets, unless the settings give a longer duration.
	timeForShortTurns = 5 * time.Second
	// A workload gets this many short pairs if it needs them, however long they take.
	leastShortPairs = 20
	// mostShortPairs bounds the work of judging turns that have only a few cycles each.
	mostShortPairs = 2000
	// mostLongPairs is enough for the long pairs alone to show a slowdown.
	mostLongPairs = 15
)

// A Turn says how to run a workload once, as one side of a pair.
type Turn struct {
	Long bool `json:"long,omitempty"`
	// First marks the turn that gives the run its verdict. Only that one has a model.
	First bool `json:"first,omitempty"`
	// Seed is the same for both sides of a pair, and differs from one pair to the next.
	Seed uint64 `json:"seed"`
	// Workloads is how many the comparison has on each side.
	Workloads int `json:"workloads"`
}

// Duration returns the time that the turn gives to each set of a workload. The
// workload's own duration is 0 if only a number of cycles ends its sets.
func (t Turn) Duration(own time.Duration, sets int) time.Duration {
	duration := shortTurn
	if t.Long {
		share := longTurnsInAll / time.Duration(max(1, t.Workloads*sets))
		duration = max(min(share, longTurn), leastLongTurn, own/longTurnsPerRun)
	}
	return min(duration, cmp.Or(own, duration))
}

// A Need says what the runs of a match need next.
type Need int

// The needs.
const (
	Nothing Need = iota // the answer is clear, or more turns would not bring one
	ShortPair
	LongPair
)

// NextPair says how two runs go on that have taken at least one pair of turns. Limit is that
// of the gate, or nil if there is none. The runs must have the status that they would end with.
func NextPair(a, b runs.Run, limit *float64) Need {
	if a.Status != lab.Passed || b.Status != lab.Passed || endedInExpectedFault(a) || endedInExpectedFault(b) {
		return Nothing
	}
	var needs []Need
	for _, set := range Compare(a, b).Sets {
		for _, row := range set.rows() {
			if row.evidence == nil { // the sets cannot be compared at all
				continue
			}
			need := row.need(limit)
			if need == Nothing && limit != nil && row.slowerBy(*limit) {
				return Nothing // one row is enough to fail the gate
			}
			// A gate may be clear before the row has a verdict, which is worth a few more pairs.
			if need == Nothing && row.Verdict == Unknown && row.Pairs < leastShortPairs && !row.evidence.fromLong {
				need = ShortPair
			}
			needs = append(needs, need)
		}
	}
	switch {
	case slices.Contains(needs, ShortPair) && mayTakeShortPair(a, b):
		return ShortPair
	case slices.Contains(needs, LongPair) && len(a.Turns.Long) < mostLongPairs:
		return LongPair
	}
	return Nothing
}

// need says which kind of pair would bring a row nearer to a clear answer.
func (d Difference) need(limit *float64) Need {
	e := d.evidence
	switch {
	case d.Noise == 0:
		return e.more()
	case limit == nil:
		if verdict, agreeing := d.claim(); verdict != Unknown {
			return e.objection(agreeing)
		}
	case d.atMost() <= *limit:
		return e.objection(atMost(*limit))
	// A change that only measures over the limit may yet turn out to be under it.
	case e.shownOver(*limit) && d.P <= significance:
		return e.objection(atLeast(*limit))
	}
	return e.more()
}

func mayTakeShortPair(a, b runs.Run) bool {
	var spentNs float64
	var sets, pairs int
	for _, set := range slices.Concat(a.Sets, b.Sets) {
		sets++
		pairs = len(set.SampleNs) - len(a.Turns.Long)
		for i, ns := range set.SampleNs {
			if !slices.Contains(a.Turns.Long, i) {
				// Even a turn of one cycle has to start a worker.
				spentNs += max(ns, float64(shortTurn)/2)
			}
		}
	}
	allowed := time.Duration(sets) * max(timeForShortTurns, a.Settings.Duration)
	return pairs < leastShortPairs || pairs < mostShortPairs && time.Duration(spentNs) < allowed
}
