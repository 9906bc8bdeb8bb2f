// Package model enumerates what one cycle of a compiled workload can do, under
// plain interleaving (SC) and with store buffers (x86-TSO).
//
// A [machine] gives the IR its meaning, and a [search] visits the machine's
// states breadth first. These keep the states few, and none changes an answer:
// registers that are dead are dropped, like threads are sorted, steps that no
// other thread can tell are run at once, a store is buffered only if a load can
// overtake it, of moves that commute only one order is tried, and a state with
// one way on need not be stored.
package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A Cycle is what to explain.
type Cycle struct {
	Program *ir.Program
	Start   ir.Start
	Plan    engine.Plan
	Copies  int
	Memory  int    // the bytes that one search may take
	Lines   []Line // for each line of the program
	// Wanted says whether to give an outcome a witness. It is asked about forbidden ones first.
	Wanted func(explain.Outcome) bool
}

// A Line is how users know a line of the program, which may be a translation.
type Line struct {
	Number int // a timeline leaves out the steps of a line that has none
	Text   string
}

// line allows for a function that the script made from a longer text of its own.
func (c *Cycle) line(n int) Line {
	if n >= len(c.Lines) {
		return Line{Number: n}
	}
	return c.Lines[n]
}

// Unlimited is a limit of work that leaves only the context to end a search.
const Unlimited = math.MaxInt64

// The work that may follow the end of the budget: random walks, and witnesses.
const (
	maxSampling = 200 * WorkPerMillisecond
	maxReplays  = 1000 * WorkPerMillisecond
)

// Explain enumerates the cycle until it is done, the context ends, or it reaches
// the limit of work or of memory. It also returns the work that it took.
func (c *Cycle) Explain(ctx context.Context, limit int64) (explain.Explanation, int64) {
	e := &explainer{Cycle: c, budget: &budget{ctx: ctx, limit: limit, memory: c.Memory}, listed: map[finding]bool{}}
	e.replays = e.budget.extra(min(limit, maxReplays))
	cast := c.Plan.Cast(c.Copies)
	e.result = explain.Explanation{
		Name: c.Plan.Name, Threads: len(cast),
		OutcomeFields: append([]string{}, c.Plan.OutcomeFields...), Outcomes: []explain.Outcome{},
	}
	for i, actor := range cast {
		e.headings = append(e.headings, heading(i+1, c.Plan.Roles, actor))
	}
	e.program = newProgram(c.Program, c.Start, cast, e.budget)
	if err := e.enumerate(); err != nil {
		e.result.Incomplete = err.Error()
	}
	e.result.Complete = e.result.Incomplete == ""
	e.prove(e.cures)
	slices.SortFunc(e.result.Outcomes, func(a, b explain.Outcome) int { return results.CompareKeys(a.Key, b.Key) })
	return e.result, e.budget.work + e.replays.work
}

func heading(id int, roles []engine.Role, actor int) string {
	if len(roles) > 1 {
		return fmt.Sprintf("Thread %d (%s)", id, roles[actor].Name)
	}
	return fmt.Sprint("Thread ", id)
}

type explainer struct {
	*Cycle
	program  *program
	budget   *budget
	replays  *budget
	headings []string

	result explain.Explanation
	listed map[finding]bool
	cures  []*cure
}

// enumerate tries store buffers only once it has every plain interleaving, for
// only then can it say that a finding needs them.
func (e *explainer) enumerate() error {
	if e.budget.check() {
		return e.budget.err
	}
	delays := e.program.prepareReductions()
	if err := e.searchSC(); err != nil || !delays {
		return err
	}
	return e.searchTSO(nil, func(s *search) { e.list(s, explain.TSO) })
}

func (e *explainer) searchSC() error {
	s := explore(e.program, rules{fine: fineStates}, e.budget, math.MaxInt)
	e.list(s, explain.SC)
	return s.err
}

// fineStates is the size of search up to which witnesses are the very shortest.
const fineStates = 10_000

// The numbers of equal stores that a buffer may hold, in turn.
const (
	firstRepeats = 2
	lastRepeats  = 64
)

var errBuffers = errors.New("a loop can fill a store buffer without end; a lab.fence() in it would let the model finish")

// searchTSO calls each with searches that find more and more, until one has found everything.
//
// A loop that stores can grow its buffer for ever. Bounded buffers give only
// what is really possible, and folded ones give everything that is and perhaps
// more. Where the two agree, that is the answer.
func (e *explainer) searchTSO(fences []storeAt, each func(*search)) error {
	var atMost []finding
	bounded := false
	for repeats := firstRepeats; repeats <= lastRepeats; repeats *= 2 {
		s := explore(e.program, rules{repeats: repeats, fine: fineStates, fences: fences}, e.budget, math.MaxInt)
		if each(s); s.err != nil || !s.held {
			return s.err
		}
		found, states := s.found, s.nodes.len
		if repeats <= 2*firstRepeats {
			// Later folding is more exact, and has far more states: too many, where larger buffers would do.
			folded := explore(e.program, rules{repeats: repeats / 2, fold: true, fences: fences}, e.budget, 256*states+1<<16)
			if folded.err == nil {
				atMost, bounded = folded.findings, true
			}
		}
		if bounded && !slices.ContainsFunc(atMost, func(f finding) bool { _, ok := found[f]; return !ok }) {
			return nil
		}
	}
	return errBuffers
}

// list adds the search's new findings to the result, with those of random walks
// if it was cut short. Faults and forbidden outcomes come first, to have the
// first call on the budget for witnesses.
func (e *explainer) list(s *search, model explain.Model) {
	if s.err != nil && !errors.Is(e.budget.ctx.Err(), context.Canceled) {
		s.sample(e.budget.extra(min(e.budget.work/8, maxSampling)))
	}
	e.result.States += s.nodes.len
	grade := e.Plan.Grader()
	for _, urgent := range []bool{true, false} {
		for _, f := range s.findings {
			o := explain.Outcome{Key: f.key, Model: model, Grade: string(grade(f.key))}
			if e.listed[f] || urgent != (f.kind != "" || o.Forbidden()) {
				continue
			}
			if e.listed[f] = true; f.kind != "" {
				e.listFault(s, f, model)
				continue
			}
			if e.Wanted(o) {
				o.Witness = e.witness(s.replay(f, e.replays), model)
			}
			e.result.Outcomes = append(e.result.Outcomes, o)
		}
	}
}

func (e *explainer) listFault(s *search, f finding, model explain.Model) {
	fault := explain.Fault{Kind: f.kind, Model: model}
	sched := s.replay(f, e.replays)
	if fault.Witness = e.witness(sched, model); sched != nil {
		fault.Message = e.message(sched)
	}
	fault.Message = cmp.Or(fault.Message, e.Program.File+": the way to it is too long to show")
	e.result.Deadlock = e.result.Deadlock || f.kind != explain.Failure
	e.result.Faults = append(e.result.Faults, fault)
}

func (e *explainer) witness(s *schedule, model explain.Model) *explain.Witness {
	if s == nil {
		return nil
	}
	w := &explain.Witness{Threads: e.headings, Steps: e.narrate(s), Cause: interleaving}
	e.replays.work += int64(len(w.Threads)) // they are written out with each witness
	if c := (&cure{finding: s.finding, witness: w}); model == explain.TSO && e.extend(c, s) {
		e.cures = append(e.cures, c)
	}
	return w
}
