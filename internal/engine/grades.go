package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

// The words for faults, which a script may grade beside its outcomes.
const (
	DeadlockWord = "deadlock" // threads are stuck for good, blocked or spinning
	FailureWord  = "failure"  // an assertion fails, an index is out of range, or a primitive is misused
	RaceWord     = "race"     // the model has a data race
)

// IsFaultWord reports whether a graded key is one of those words.
func IsFaultWord(key string) bool {
	return key == DeadlockWord || key == FailureWord || key == RaceWord
}

// FaultGrade returns the grade that the plan's lists give a fault, or "" if none
// names it. An expected fault is allowed. Unlike an outcome, a fault is not
// forbidden just because allow leaves it out.
func (p Plan) FaultGrade(word string) results.Grade {
	switch {
	case !slices.Contains(p.FaultWords, word):
		return ""
	case slices.Contains(p.Forbid, word):
		return results.Forbidden
	case slices.Contains(p.Interesting, word):
		return results.Interesting
	case slices.Contains(p.Allow, word) || slices.Contains(p.Expect, word):
		return results.Allowed
	default:
		return ""
	}
}

// ExpectsFault reports whether the plan expects the fault that a word names.
func (p Plan) ExpectsFault(word string) bool {
	return slices.Contains(p.FaultWords, word) && slices.Contains(p.Expect, word)
}

// FaultWord returns the word that grades a kind of fault.
func FaultWord(kind explain.Kind) string {
	if kind == explain.Failure {
		return FailureWord
	}
	return DeadlockWord
}

// keysIn returns the keys of one of the plan's lists, without its words for faults.
func (p Plan) keysIn(list []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(key string) bool { return slices.Contains(p.FaultWords, key) })
}

// Wildcard stands for any one value in a graded key.
const Wildcard = "*"

// KeyMatches reports whether a graded key stands for a key. If the second has
// wildcards too, that is whether the first stands for all that it does.
func KeyMatches(graded, key string) bool {
	for {
		wanted, gradedRest, moreWanted := strings.Cut(graded, "_")
		value, keyRest, moreValues := strings.Cut(key, "_")
		if wanted != value && wanted != Wildcard || moreWanted != moreValues {
			return false
		}
		if !moreWanted {
			return true
		}
		graded, key = gradedRest, keyRest
	}
}

// anyMatches reports whether any of some graded keys stands for a key.
func anyMatches(graded []string, key string) bool {
	return slices.ContainsFunc(graded, func(g string) bool { return KeyMatches(g, key) })
}

// A gradedKey is one entry of a plan's lists.
type gradedKey struct {
	key   string
	grade results.Grade
}

// Grader returns the function that grades a key by the plan's lists.
//
// An entry that stands for only some of another's keys is an exception to it, so
// "0_1" can be allowed where "0_*" is forbidden. Of the other entries that match,
// the gravest wins.
func (p Plan) Grader() func(key string) results.Grade {
	exact := map[string]results.Grade{}
	var patterns []gradedKey // the gravest last
	give := func(grade results.Grade, keys []string) {
		for _, key := range keys {
			if strings.Contains(key, Wildcard) {
				patterns = append(patterns, gradedKey{key, grade})
			} else {
				exact[key] = grade
			}
		}
	}
	give(results.Allowed, p.Allow)
	give(results.Interesting, p.Interesting)
	give(results.Forbidden, p.Forbid)

	limited := p.allowLimitsOutcomes()
	return func(key string) results.Grade {
		grade := cmp.Or(exact[key], gradeByPatterns(patterns, key))
		switch {
		case grade != "" || !limited:
			return grade
		case anyMatches(p.Expect, key):
			return results.Allowed
		default:
			return results.Forbidden
		}
	}
}

func gradeByPatterns(patterns []gradedKey, key string) results.Grade {
	for _, entry := range slices.Backward(patterns) {
		isException := func(other gradedKey) bool {
			return other.key != entry.key && KeyMatches(entry.key, other.key) && KeyMatches(other.key, key)
		}
		if KeyMatches(entry.key, key) && !slices.ContainsFunc(patterns, isException) {
			return entry.grade
		}
	}
	return ""
}

// allowLimitsOutcomes reports whether a key in no list is forbidden. A list that only allows faults says nothing of keys.
func (p Plan) allowLimitsOutcomes() bool {
	onlyFaults := len(p.Allow) > 0 && len(p.keysIn(p.Allow)) == 0
	return p.Allow != nil && !onlyFaults
}

func (p Plan) gradesOutcomes() bool {
	return p.allowLimitsOutcomes() || len(p.keysIn(slices.Concat(p.Interesting, p.Forbid, p.Expect))) > 0
}

func (p Plan) hasGrades() bool { return p.gradesOutcomes() || len(p.FaultWords) > 0 }

func (p Plan) validateGrades() *PlanError {
	wanted := slices.Concat(p.Allow, p.Interesting, p.Expect)
	for _, key := range p.Forbid {
		if slices.Contains(wanted, key) {
			return planErrorf("forbid", "outcome %q is forbidden, so it cannot also be allowed, interesting or expected", key)
		}
	}
	exceptions := slices.Concat(p.Allow, p.Interesting)
	for _, key := range p.keysIn(p.Expect) {
		overlaps := func(other string) bool { return KeyMatches(key, other) || KeyMatches(other, key) }
		if anyMatches(p.Forbid, key) && !slices.ContainsFunc(exceptions, overlaps) {
			return planErrorf("expect", "outcome %q is expected, but a wildcard in forbid covers it; list it in allow or interesting too", key)
		}
	}
	return nil
}
