package condition

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// A group is the runs that a wait is watching: those of one command, or the one that Query.Run names.
type group struct {
	query *compiledQuery
	runs  []*watchedRun // oldest first

	predatesWait    bool // it was stored before the wait began, so it may be that of an earlier command
	endedBeforeWait bool

	metSince time.Time // since when every run has met Until; zero if one does not
	verdict  judgement // kept once it is decided, so that one which is held back is not lost
	search   search
}

// A watchedRun is what a wait keeps of a run.
type watchedRun struct {
	mark             runs.Mark
	name             string
	submitted, ended time.Time
	values           *values // nil until the run has been read
	searched         int64   // how many of its records Find has been tried on
}

func newGroup(query *compiledQuery, marks []runs.Mark) *group {
	g := &group{query: query}
	for _, mark := range marks {
		g.runs = append(g.runs, &watchedRun{mark: mark})
	}
	return g
}

// has reports whether the marks are those of the group's runs. It goes by uid,
// since a store that is deleted and made anew uses the same ids again.
func (g *group) has(marks []runs.Mark) bool {
	return slices.EqualFunc(g.runs, marks, func(run *watchedRun, mark runs.Mark) bool { return run.mark.UID == mark.UID })
}

func (g *group) last() *watchedRun { return g.runs[len(g.runs)-1] }

func (g *group) done() bool {
	return !slices.ContainsFunc(g.runs, func(run *watchedRun) bool { return !run.values.Done })
}

// update reads the runs whose results have changed. It reports false if one has just been pruned.
func (g *group) update(ctx context.Context, source Source, marks []runs.Mark) (complete bool, err error) {
	for i, mark := range marks {
		run := g.runs[i]
		changed := run.values == nil || mark.Status != run.mark.Status || mark.Revision != run.mark.Revision
		run.mark = mark
		if !changed {
			run.values.Records = mark.Records
			continue
		}
		found, err := source.List(ctx, runs.Filter{ID: mark.ID})
		if len(found) == 0 {
			return false, err
		}
		stored := found[0]
		run.name = stored.Name
		run.submitted = stored.Submitted
		run.ended = stored.Ended
		run.values = valuesOf(stored, g.query.references)
	}
	return true, nil
}

// forgetVerdict is for when the group turns out to be that of an earlier command.
func (g *group) forgetVerdict() {
	g.verdict = judgement{}
	g.metSince = time.Time{}
}

// judge evaluates the query on the runs as they were last read, unless it has a verdict already.
func (g *group) judge(ctx context.Context, source Source) (judgement, error) {
	if g.verdict.decided() {
		return g.verdict, nil
	}
	j := g.judgeFailIf()
	switch {
	case j.decided():
	case g.query.find != nil:
		var err error
		j, err = g.judgeFind(ctx, source)
		if err != nil {
			return j, err
		}
	default:
		j = g.judgeUntil()
	}
	if !j.decided() && g.hopeless(j) {
		j.answer.Verdict = Never
		j.answer.Reason = cmp.Or(j.answer.Reason, "the run has ended")
	}
	g.verdict = j
	return j, nil
}

// hopeless reports whether an undecided wait can no longer be met.
func (g *group) hopeless(j judgement) bool {
	if !g.query.namesRuns() {
		return false // a newer group may yet meet the condition
	}
	if g.query.find != nil {
		return g.done()
	}
	// Every run must meet Until, so it is enough that the one which does not has ended.
	return g.metSince.IsZero() && j.answer.Status.Done()
}

// judgeFailIf finds the first run that FailIf holds for. Before that, it looks
// for a name in any of the conditions that a run will never have.
func (g *group) judgeFailIf() judgement {
	for _, run := range g.runs {
		for _, ref := range g.query.references {
			if err := run.values.check(ref); err != nil {
				return g.mistakeFor(run, err)
			}
		}
	}
	if g.query.failIf == nil {
		return judgement{}
	}
	for _, run := range g.runs {
		fails, err := g.query.failIf.evaluate(run.values)
		if err != nil {
			return g.mistakeFor(run, err)
		}
		if fails == yes {
			return g.about(run, Never, g.query.FailIf+" holds")
		}
	}
	return judgement{}
}

// judgeUntil is about the first run that does not meet Until, or else about the last run.
func (g *group) judgeUntil() judgement {
	for _, run := range g.runs {
		meets, err := g.query.until.evaluate(run.values)
		if err != nil {
			return g.mistakeFor(run, err)
		}
		if meets != yes {
			g.metSince = time.Time{}
			return g.about(run, "", "")
		}
	}
	now := time.Now()
	g.metSince = cmp.Or(g.metSince, now)
	if now.Sub(g.metSince) < g.query.For {
		return g.about(g.last(), "", fmt.Sprintf("it had not yet held for %v", g.query.For))
	}
	return g.about(g.last(), Met, "")
}

// about returns a judgement that shows a run's values.
func (g *group) about(run *watchedRun, verdict Verdict, reason string) judgement {
	answer := Answer{
		Verdict: verdict,
		Reason:  reason,
		ID:      run.mark.ID,
		Name:    run.name,
		Status:  run.values.status,
		Values:  run.values.shown(g.query.references),
	}
	if len(g.runs) > 1 {
		answer.Watched = len(g.runs)
	}
	if answer.Values["count"] != nil {
		answer.CountIs = run.values.countIs
	}
	return judgement{answer: answer}
}

func (g *group) mistakeFor(run *watchedRun, err error) judgement {
	if len(g.runs) > 1 {
		err = fmt.Errorf("%w; a condition must fit all %d runs of the group, unless --name or --run chooses among them", err, len(g.runs))
	}
	j := g.about(run, "", "")
	j.mistake = fmt.Errorf("%w for run %d (%s): %w", ErrInvalid, run.mark.ID, run.name, err)
	return j
}
