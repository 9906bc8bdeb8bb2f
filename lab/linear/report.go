package linear

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
)

// A Verdict is the conclusion of a check. The package comment says what each shows.
type Verdict string

// The verdicts.
const (
	Passed       Verdict = "passed"
	Violated     Verdict = "violated" // a result that no order or the model gives, or a panic
	Hung         Verdict = "hung"     // a call did not return
	Inconclusive Verdict = "inconclusive"
)

// A Report is what a check has found.
type Report struct {
	Verdict Verdict
	Message string // one sentence
	// Calls is the shrunken scenario behind the verdict, if there is one.
	Calls []Call
	// Allowed lists what the calls could have returned instead, nearest first.
	// Each list has a result for each call.
	Allowed [][]string
	// Stacks describes a panic or a hang.
	Stacks string
	// Seed replays the finding, as [Spec.Seed].
	Seed uint64

	Scenarios  int64         // how many were raced
	Tries      int64         // how many fresh objects they were raced on
	Overlapped int64         // tries in which two threads were seen under way at once; not every try is watched
	Elapsed    time.Duration // 0 under `lab test`, whose clock is fake

	// resultsVary is set if Allowed is only what the same calls returned another time.
	resultsVary bool
}

// A Call is one call of a scenario.
type Call struct {
	Thread   int // [Before], a thread from 1, or [After]
	Op       string
	Key, Val int
	Result   string // empty after a panic or a hang
}

// report returns the report of a search that ended with that finding, or with none.
func (c *checker[T]) report(found *finding) Report {
	r := Report{Scenarios: c.scenarios, Overlapped: c.overlapped}
	for _, tries := range c.tries {
		r.Tries += tries
	}
	if found == nil {
		r.Verdict, r.Message = c.verdictWithoutFinding()
		return r
	}
	r.Verdict, r.Message = found.verdict()
	if found.kind == interrupted {
		return r
	}
	for i, call := range found.calls {
		reported := Call{Thread: call.part, Op: c.Ops[call.op].Name, Key: call.key, Val: call.val}
		if found.seen != nil {
			reported.Result = found.seen[i]
		}
		r.Calls = append(r.Calls, reported)
	}
	r.Allowed = found.allowedNearestFirst()
	r.Stacks = found.detail
	r.Seed = found.seed
	r.resultsVary = found.kind == nondeterministic
	return r
}

// verdictWithoutFinding passes only a search that could have found a race.
func (c *checker[T]) verdictWithoutFinding() (verdict Verdict, message string) {
	switch {
	case c.cpus < 2:
		return Inconclusive, "with one usable CPU, Go functions cannot be made to race; run the check on two or more"
	case c.overlapped == 0 && c.scheduler != nil:
		return Inconclusive, "no two calls overlapped; lab test switches threads only where they synchronise, so give it operations that do, or a longer Duration"
	case c.overlapped < minOverlaps:
		return Inconclusive, fmt.Sprintf("threads were seen to run at once in fewer than %d tries; give the check a longer Duration, or a less busy machine", minOverlaps)
	}
	return Passed, "every result was one that a one-at-a-time order gives"
}

func (f *finding) verdict() (verdict Verdict, message string) {
	switch f.kind {
	case violation:
		return Violated, "no one-at-a-time order of these calls gives the results seen"
	case modelMismatch:
		return Violated, "on one thread, the type does not return what its model does"
	case panicked:
		return Violated, "these calls end in a panic"
	case hung:
		return Hung, "these calls do not all return; an operation must not wait for another"
	case nondeterministic:
		return Inconclusive, "with one call at a time the results vary, so races cannot be judged; leave out of the results whatever depends on chance, map order or time"
	case unconfirmed:
		return Inconclusive, "no order of these calls gives the results seen, but they came too rarely to rule out a cause other than concurrency; try the seed with a longer Duration"
	case interrupted:
		return Inconclusive, "the check was cut short: " + f.detail
	default:
		panic(f.kind.unknown())
	}
}

// allowedNearestFirst sorts the allowed lists by how many results differ from those seen.
func (f *finding) allowedNearestFirst() [][]string {
	differences := func(allowed []string) int {
		count := 0
		for i, result := range allowed {
			if result != f.seen[i] {
				count++
			}
		}
		return count
	}
	sorted := slices.Clone(f.allowed)
	slices.SortStableFunc(sorted, func(a, b []string) int { return cmp.Compare(differences(a), differences(b)) })
	return sorted
}

// These keep the table readable. The Report's fields have the rest.
const (
	maxAllowedColumns = 4
	maxResultWidth    = 80
)

// String returns the verdict and, for a finding, its scenario as a table.
func (r Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", r.Verdict, r.Message)
	if len(r.Calls) > 0 {
		fmt.Fprintf(&text, "\n%s\n", r.table())
		if hidden := len(r.Allowed) - maxAllowedColumns; hidden > 0 {
			fmt.Fprintf(&text, "Not shown: %d more of the allowed lists of results.\n", hidden)
		}
		if r.Stacks != "" {
			fmt.Fprintf(&text, "%s\n\n", strings.TrimSpace(r.Stacks))
		}
		fmt.Fprintf(&text, "Replay it with Seed: %d\n", r.Seed)
	}
	fmt.Fprintf(&text, "Scenarios: %s. Tries: %s (%s seen to overlap).",
		display.Count(r.Scenarios), display.Count(r.Tries), display.Count(r.Overlapped))
	if r.Elapsed > 0 {
		fmt.Fprintf(&text, " Time: %s.", display.Duration(float64(r.Elapsed)))
	}
	return text.String()
}

// table has a row for each call. After a panic or a hang it has no results.
func (r Report) table() string {
	rows := make([]int, len(r.Calls))
	for i := range rows {
		rows[i] = i
	}
	table := document.NewTable(rows)
	table.AddText(document.Column{Title: "When"}, func(i int) string { return r.partName(r.Calls[i].Thread) })
	table.AddText(document.Column{Title: "Call (key, val)"}, func(i int) string {
		c := r.Calls[i]
		return fmt.Sprintf("%s(%d, %d)", c.Op, c.Key, c.Val)
	})
	table.AddText(document.Column{Title: "Seen"}, func(i int) string { return display.Shorten(r.Calls[i].Result, maxResultWidth) })

	title := "Allowed"
	if r.resultsVary {
		title = "Also seen"
	}
	for _, allowed := range r.Allowed[:min(len(r.Allowed), maxAllowedColumns)] {
		table.AddText(document.Column{Title: title}, func(i int) string { return display.Shorten(allowed[i], maxResultWidth) })
		title = "or"
	}
	return document.Plain([]document.Block{table.Block()})
}

func (r Report) partName(part int) string {
	sequential := r.Calls[len(r.Calls)-1].Thread == Before
	switch {
	case sequential:
		return "one thread"
	case part == Before:
		return "before"
	case part == After:
		return "after"
	}
	return fmt.Sprint("thread ", part)
}
