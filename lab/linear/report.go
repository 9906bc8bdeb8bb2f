package linear

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/contentionlab/contentionlab/lab/report"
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

	Scenarios  int64 // how many were raced
	Tries      int64 // how many fresh objects they were raced on
	Overlapped int64 // tries in which two threads were seen under way at once; not every try is watched
	Elapsed    time.Duration
}

// A Call is one call of a scenario.
type Call struct {
	Thread   int // [Before], a thread from 1, or [After]
	Op       string
	Key, Val int
	Result   string // empty after a panic or a hang
}

var conclusions = map[kind]struct {
	verdict Verdict
	message string
}{
	violation:   {Violated, "no one-at-a-time order of these calls gives the results seen"},
	mismatch:    {Violated, "on one thread, the type does not return what its model does"},
	panicked:    {Violated, "these calls end in a panic"},
	hung:        {Hung, "these calls do not all return; an operation must not wait for another"},
	unsteady:    {Inconclusive, "with one call at a time the results vary, so races cannot be judged; leave out of the results whatever depends on chance, map order or time"},
	unconfirmed: {Inconclusive, "no order of these calls gives the results seen, but they came too rarely to rule out a cause other than concurrency; try the seed with a longer Duration"},
}

func (c *checker[T]) report(f *finding) Report {
	r := Report{
		Verdict: Inconclusive, Elapsed: time.Since(c.began),
		Scenarios: c.scenarios, Tries: c.tries, Overlapped: c.overlapped,
	}
	switch {
	case f != nil && f.kind == stopped:
		r.Message = "the check was cut short: " + f.detail
	case f != nil:
		r.Verdict, r.Message = conclusions[f.kind].verdict, conclusions[f.kind].message
		r.Stacks, r.Seed, r.Allowed = f.detail, f.seed, nearestFirst(f.allowed, f.seen)
		for i, call := range f.calls {
			r.Calls = append(r.Calls, Call{Thread: call.part, Op: c.Ops[call.op].Name, Key: call.key, Val: call.val})
			if f.seen != nil {
				r.Calls[i].Result = f.seen[i]
			}
		}
	case c.cpus < 2:
		r.Message = "with one usable CPU, Go functions cannot be made to race; run the check on two or more"
	case c.overlapped == 0:
		r.Message = "no two threads were seen to run at once; give the check a longer Duration, or a less busy machine"
	default:
		r.Verdict, r.Message = Passed, "every result was one that a one-at-a-time order gives"
	}
	return r
}

func nearestFirst(allowed [][]string, seen []string) [][]string {
	distance := func(column []string) (n int) {
		for i, result := range column {
			if result != seen[i] {
				n++
			}
		}
		return n
	}
	slices.SortStableFunc(allowed, func(a, b []string) int { return cmp.Compare(distance(a), distance(b)) })
	return allowed
}

const mostColumns = 4 // of allowed results

// String returns the verdict and, for a finding, its scenario as a table.
func (r Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", r.Verdict, r.Message)
	if len(r.Calls) > 0 {
		fmt.Fprintf(&b, "\n%s\n", r.table())
		if more := len(r.Allowed) - mostColumns; more > 0 {
			fmt.Fprintf(&b, "Not shown: %d more of the allowed lists of results.\n", more)
		}
		if r.Stacks != "" {
			fmt.Fprintf(&b, "%s\n\n", strings.TrimSpace(r.Stacks))
		}
		fmt.Fprintf(&b, "Replay it with Seed: %d\n", r.Seed)
	}
	fmt.Fprintf(&b, "Scenarios: %s. Tries: %s (%s seen to overlap). Time: %s.",
		report.Count(r.Scenarios), report.Count(r.Tries), report.Count(r.Overlapped), report.Duration(float64(r.Elapsed)))
	return b.String()
}

func (r Report) table() string {
	allowed := r.Allowed[:min(len(r.Allowed), mostColumns)]
	head := []string{"When", "Call (key, val)"}
	switch {
	case len(allowed) == 0:
	case r.Message == conclusions[unsteady].message:
		head = append(head, "Seen", "Also seen")
	default:
		head = append(append(head, "Seen", "Allowed"), slices.Repeat([]string{"or"}, len(allowed)-1)...)
	}
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(w, "  "+strings.Join(head, "\t"))
	for i, c := range r.Calls {
		row := []string{r.when(c), fmt.Sprintf("%s(%d, %d)", report.Escape(c.Op), c.Key, c.Val)}
		if len(allowed) > 0 {
			row = append(row, clip(c.Result))
		}
		for _, column := range allowed {
			row = append(row, clip(column[i]))
		}
		_, _ = fmt.Fprintln(w, "  "+strings.Join(row, "\t"))
	}
	_ = w.Flush() // a Builder takes every write
	return b.String()
}

func (r Report) when(c Call) string {
	switch {
	case r.Calls[len(r.Calls)-1].Thread == Before:
		return "one thread"
	case c.Thread == Before:
		return "before"
	case c.Thread == After:
		return "after"
	}
	return fmt.Sprint("thread ", c.Thread)
}

func clip(result string) string {
	const width = 80
	if runes := []rune(result); len(runes) > width {
		return string(runes[:width]) + "..."
	}
	return result
}
