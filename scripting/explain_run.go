package scripting

import (
	"cmp"
	"context"
	"slices"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/model"
)

// markWork is all that the model may do after a run. It counts states and not
// time, so that no verdict depends on the clock.
const markWork = 200 * model.WorkPerMillisecond

// The most that a set stores of each kind of witness, and of faults.
const (
	keptWitnesses = 3
	keptFaults    = 16
)

// mark puts what is possible beside what a finished run observed.
func (w *Workload) mark(ctx context.Context, all []lab.Set) {
	if w.hooks.began == nil || len(all) == 0 || w.program.Outcome == nil && !model.Sensitive(w.program) {
		return
	}
	sets := []*lab.Set{&all[0]} // only a kept state's first cycle starts from a state that is known
	for i := 1; i < len(all) && w.Plan.Fresh; i++ {
		sets = append(sets, &all[i])
	}
	slices.SortStableFunc(sets, func(a, b *lab.Set) int { return a.Threads - b.Threads })

	cycle, left := w.cycle(*w.hooks.began), int64(markWork)
	for _, set := range sets {
		cycle.Copies, cycle.Wanted = set.Copies, worthKeeping(set.Outcomes)
		e, work := cycle.Explain(ctx, left)
		if ctx.Err() != nil {
			return
		}
		set.Model = w.kept(e)
		if left -= work; left <= 0 {
			return
		}
	}
}

// worthKeeping chooses the outcomes whose witnesses a set stores: those seen that
// are the most alarming or the rarest, and a few more that are forbidden or reordered.
func worthKeeping(seen []lab.Outcome) func(explain.Outcome) bool {
	alarm := map[lab.Grade]int{lab.Forbidden: 2, lab.Interesting: 1}
	seen = slices.SortedFunc(slices.Values(seen), func(a, b lab.Outcome) int {
		return cmp.Or(alarm[b.Grade]-alarm[a.Grade], cmp.Compare(a.Count, b.Count))
	})
	seen = seen[:min(len(seen), keptWitnesses)]
	more := map[bool]int{} // by whether they are forbidden
	return func(o explain.Outcome) bool {
		if slices.ContainsFunc(seen, func(s lab.Outcome) bool { return s.Key == o.Key }) {
			return true
		}
		if !o.Forbidden() && o.Model != explain.TSO {
			return false
		}
		more[o.Forbidden()]++
		return more[o.Forbidden()] <= keptWitnesses
	}
}

// kept returns what is worth storing of an explanation. Unless it has every
// outcome of every cycle of the set, that is only what can go wrong.
func (w *Workload) kept(e explain.Explanation) *explain.Explanation {
	if e.Complete && !w.Plan.Fresh {
		e.Complete, e.Incomplete = false, "it covers only the first cycle of a kept state"
	}
	if !e.Complete {
		e.Outcomes = slices.DeleteFunc(slices.Clone(e.Outcomes), func(o explain.Outcome) bool { return !o.Forbidden() })
	}
	if len(e.Outcomes)+len(e.Faults) == 0 {
		return nil
	}
	e.Faults = e.Faults[:min(len(e.Faults), keptFaults)]
	for i := keptWitnesses; i < len(e.Faults); i++ {
		e.Faults[i].Witness = nil
	}
	return &e
}
