package condition

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A Verdict is how a wait ended.
type Verdict string

// The verdicts.
const (
	Met      Verdict = "met"
	TimedOut Verdict = "timed_out"
	Never    Verdict = "never" // the run ended without meeting the condition, or FailIf held
)

var verdictPhrases = map[Verdict]string{Met: "condition met", TimedOut: "timed out", Never: "condition cannot be met"}

// An Answer is a verdict, with what the last check saw.
type Answer struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"` // why the condition was not met

	// The run that the answer is about. Its ID is 0 if there was none. In a group
	// it is the run that decided the verdict, or the last if all met Until.
	ID     int64      `json:"id"`
	Name   string     `json:"name"`
	Status lab.Status `json:"status"`
	// Watched is how many runs were watched, if there were several.
	Watched int `json:"watched,omitempty"`

	// Values holds those that the conditions name, where the run has them: each an int64, a bool or a string.
	Values  map[string]any `json:"values"`
	CountIs string         `json:"count_is,omitempty"` // "state.count" or "cycles", if Values has count
	Record  *runs.Record   `json:"record,omitempty"`   // the one that Find found
}

// String says in one line what the answer is and what was seen. It leaves the run's name unescaped.
func (a Answer) String() string {
	text := verdictPhrases[a.Verdict]
	if a.Reason != "" {
		text += " (" + a.Reason + ")"
	}
	if a.ID == 0 {
		return text
	}
	parts := []string{fmt.Sprintf("run %d (%s) has status %s", a.ID, a.Name, a.Status)}
	for _, name := range slices.Sorted(maps.Keys(a.Values)) {
		switch name {
		case "status": // it is shown already
		case "count":
			parts = append(parts, fmt.Sprintf("count = %v (%s)", a.Values[name], a.CountIs))
		default:
			parts = append(parts, fmt.Sprintf("%s = %v", name, a.Values[name]))
		}
	}
	text += ": " + strings.Join(parts, ", ")
	if a.Watched > 0 {
		text += fmt.Sprintf("; it is one of %d runs watched", a.Watched)
	}
	return text
}
