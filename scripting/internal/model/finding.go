package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

// A finding is an outcome or a fault. Findings of different searches of a cycle can
// be compared, even where one search has had fences added to the code.
type finding struct {
	kind explain.Kind // empty for an outcome
	// key is the outcome's. That of a fault is never shown, and only tells it from
	// others of its kind by where in the code it happens.
	key  string
	race race // if its kind is raceKind
}

// raceKind is that of a race, which is neither an outcome nor a fault. Only a search for races finds one.
const raceKind explain.Kind = "race"

func (f finding) isFault() bool { return f.kind != "" }

// outcomeFinding returns what the outcome function has come to, unless its status is unknown.
func outcomeFinding(t *thread) finding {
	switch t.status {
	case done:
		return finding{key: results.JoinKey(t.values(t.instr().Args))}
	case failed:
		return failureFinding(t)
	case diverged:
		return finding{kind: explain.EndlessWait}
	default:
		panic(fmt.Sprintf("model: the outcome function has stopped with status %d", t.status))
	}
}

func failureFinding(t *thread) finding {
	in := t.instr()
	return finding{kind: explain.Failure, key: fmt.Sprint(t.actor, in.Line, in.Op)}
}

// deadlockFinding tells deadlocks apart by the instructions at which threads are blocked.
func (s *state) deadlockFinding() finding {
	return finding{kind: explain.Deadlock, key: s.places(func(t *thread) int { return t.pc })}
}

// endlessWaitFinding tells endless waits apart by the loops that threads are in, since
// they do not stay at one instruction.
func (s *state) endlessWaitFinding() finding {
	return finding{kind: explain.EndlessWait, key: s.places(func(t *thread) int { return t.loopStart[t.pc] })}
}

// places spells out the set of places at which unfinished threads are. It does not say
// which or how many copies of an actor are at each.
func (s *state) places(position func(*thread) int) string {
	type place struct{ actor, pc int }
	var places []place
	for i := range s.threads {
		if t := &s.threads[i]; t.status != done {
			places = append(places, place{actor: t.actor, pc: t.origin[position(t)]})
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(a.actor-b.actor, a.pc-b.pc) })
	return fmt.Sprint(slices.Compact(places))
}
