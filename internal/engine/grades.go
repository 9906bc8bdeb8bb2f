package engine

import (
	"cmp"
	"slices"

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

// Grader returns the function that grades a key by the plan's lists.
func (p Plan) Grader() func(key string) results.Grade {
	grades := map[string]results.Grade{}
	give := func(grade results.Grade, keys []string) {
		for _, key := range keys {
			grades[key] = grade
		}
	}
	var unlisted results.Grade
	if p.Allow != nil {
		unlisted = results.Forbidden
		give(results.Allowed, p.Expect)
	}
	// A key that is in several lists gets the last of these grades.
	give(results.Allowed, p.Allow)
	give(results.Interesting, p.Interesting)
	give(results.Forbidden, p.Forbid)
	return func(key string) results.Grade { return cmp.Or(grades[key], unlisted) }
}

func (p Plan) hasGrades() bool {
	return p.Allow != nil || len(p.Interesting)+len(p.Forbid)+len(p.Expect) > 0
}
