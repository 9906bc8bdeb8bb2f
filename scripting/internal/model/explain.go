package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// Models are the machines to search, of which the first is SC.
	Models []explain.Model
	// Assembly says that the program stands for machine code, in which nothing is a data race.
	Assembly bool
	// OnlyRaces leaves out the search for outcomes and faults.
	OnlyRaces bool
	// FindLivelock allows one more search, which tells a livelock from a spin wait.
	FindLivelock bool
}

// A Line is how users know a line of the program, which may be a translation.
type Line struct {
	Number int // a timeline leaves out the steps of a line that has none
	Text   string
}

// line returns how users know a line of the program. A function that the script
// made with loadstring may have lines beyond the script's last.
func (c *Cycle) line(number int) Line {
	if number >= len(c.Lines) {
		return Line{Number: number}
	}
	return c.Lines[number]
}

// Explain enumerates the cycle until it is done, the context ends, or it reaches
// the limit of work or of memory. It also returns the work that it took.
func (c *Cycle) Explain(ctx context.Context, workLimit int64) (explain.Explanation, int64) {
	e := newExplainer(ctx, c, workLimit)
	if err := e.enumerate(); err != nil {
		e.result.Incomplete = err.Error() + e.growth
	} else {
		e.result.Complete = true
	}
	e.checkAdvice()
	if e.result.Complete && len(e.result.Faults) == 0 {
		e.assessFairness()
	}
	slices.SortFunc(e.result.Outcomes, func(a, b explain.Outcome) int { return results.CompareKeys(a.Key, b.Key) })
	// A report or a store may keep only the first few faults.
	slices.SortStableFunc(e.result.Faults, func(a, b explain.Fault) int { return int(ir.Bit(b.Unwanted()) - ir.Bit(a.Unwanted())) })
	return e.result, e.budget.work + e.raceBudget.work + e.witnessBudget.work
}

// An explainer gathers the findings of a cycle's searches into an explanation.
type explainer struct {
	*Cycle
	program  *program
	headings []string // of a timeline's columns

	models []*memoryModel
	grade  func(key string) results.Grade

	budget *budget
	// raceBudget is apart from budget, so that a long search for races hides no outcome.
	raceBudget *budget
	// witnessBudget outlasts budget, so that what a search found just before its end can still be shown.
	witnessBudget *budget

	result explain.Explanation
	listed map[finding]bool  // the findings that result has
	growth string            // names the value, if any, that has kept the last search from finishing
	advice []*advice         // for each witness that shows a reordering
	trials map[string]*trial // by their patches
	loops  []loopReport      // one for each memory model that was searched

	knowsAllOfSC  bool // the search under SC is complete
	racesRuledOut bool // by the search under SC
}

// A loopReport is what a complete search has seen of cycles of states.
type loopReport struct {
	model     *memoryModel
	newMemory func(*machine) memory // the one that the search used
	cycles
}

func newExplainer(ctx context.Context, c *Cycle, workLimit int64) *explainer {
	e := &explainer{Cycle: c, grade: c.Plan.Grader(), listed: map[finding]bool{}, trials: map[string]*trial{}}
	for _, model := range memoryModels {
		if slices.Contains(c.Models, model.name) {
			e.models = append(e.models, model)
		}
	}
	e.budget = &budget{ctx: ctx, limit: workLimit, memory: c.Memory}
	e.raceBudget = &budget{ctx: ctx, limit: workLimit, memory: c.Memory}
	e.witnessBudget = e.budget.extra(min(workLimit, maxWitnessWork))
	for i, actor := range c.Plan.ThreadActors(c.Copies) {
		e.headings = append(e.headings, heading(i+1, c.Plan.Actors, actor))
	}
	e.result = explain.Explanation{
		Name:    c.Plan.Name,
		Threads: len(e.headings),
		Model:   c.Models[len(c.Models)-1],
		// These are never nil, so that JSON has a list and not null.
		OutcomeFields: append([]string{}, c.Plan.OutcomeFields...),
		Outcomes:      []explain.Outcome{},
		Races:         []explain.Race{},
	}
	return e
}

func heading(id int, actors []engine.Actor, actor int) string {
	if len(actors) > 1 {
		return fmt.Sprintf("Thread %d (%s)", id, actors[actor].Name)
	}
	return fmt.Sprint("Thread ", id)
}

// prepare returns the cycle's program with a patch applied, ready for every reduction.
func (e *explainer) prepare(changes patch) (*program, error) {
	p := newProgram(e.Cycle, changes, e.budget)
	if e.budget.check() { // the analysis of constants was cut short, and is not to be trusted
		return nil, e.budget.err
	}
	p.analyzeSharing()
	return p, nil
}

var errOnlyRaces = errors.New("it looked only for races")

// enumerate searches under SC, then for races, and then under each weaker model that
// can add anything. It stops at a model that is incomplete, and leaves the rest to random walks.
func (e *explainer) enumerate() (err error) {
	e.program, err = e.prepare(patch{})
	if err != nil {
		return err
	}
	if e.OnlyRaces {
		return cmp.Or(e.findRaces(), errOnlyRaces)
	}
	if err := e.searchModel(e.models[0]); err != nil {
		e.findNearRaces()
		e.walkOn(e.models)
		return err
	}
	e.knowsAllOfSC = true
	errRaces := e.findRaces()
	if e.result.SequentiallyConsistent() {
		return nil
	}
	for i := 1; i < len(e.models); i++ {
		err := e.searchModel(e.models[i])
		if err == nil {
			continue
		}
		e.walkOn(e.models[i:])
		if e.models[i].name == explain.Arm {
			return fmt.Errorf(`%w, in the search of Arm, which model = "tso" leaves out`, err)
		}
		return err
	}
	return errRaces
}

func (e *explainer) searchModel(model *memoryModel) error {
	report := loopReport{model: model}
	err := model.search(e.program, e.budget, func(s *search) {
		if s.err != nil && !e.budget.cancelled() {
			e.growth = s.blameGrowth(e.Cycle)
		}
		e.result.States += s.states.len()
		e.list(s.reached(), model)
		report.newMemory = s.newMemory
		report.cycles = s.cycles
		if model.name == explain.SC {
			e.racesRuledOut = s.rulesOutRaces()
		}
	})
	e.loops = append(e.loops, report)
	return err
}

// walkOn takes random walks on some machines, of which the first has had a search that was cut short.
//
// Of the others it lists only what is wrong, and only if nothing wrong is known. That may
// be possible on a stronger machine too, so the rest is not worth the risk of a wrong label.
func (e *explainer) walkOn(models []*memoryModel) {
	if e.budget.cancelled() {
		return
	}
	models = slices.DeleteFunc(slices.Clone(models), func(model *memoryModel) bool {
		return model.name != explain.SC && (e.result.SequentiallyConsistent() || model.forWalks(e.program) == nil)
	})
	// The weakest machine gets two shares, since the run itself tells least about it.
	share := min(e.budget.work/walkShare, maxWalkWork) / int64(len(models)+1)
	for i, model := range models {
		if i > 0 && e.result.Faulty() {
			return
		}
		if i == len(models)-1 {
			share *= 2
		}
		found := takeWalks(e.program, model.forWalks(e.program), e.budget.extra(share))
		if i > 0 || len(e.result.Outcomes)+len(found) > engine.MaxOutcomes {
			found = slices.DeleteFunc(found, func(r reached) bool { return !e.isWrong(r.finding) })
		}
		e.list(found, model)
	}
}

// isWrong reports whether a finding is a fault or a forbidden outcome.
func (e *explainer) isWrong(f finding) bool {
	return f.isFault() || e.grade(f.key) == results.Forbidden
}

// list adds the new ones of some findings to the result. Faults and forbidden outcomes
// go first, so that they get their witnesses before the budget for those ends.
func (e *explainer) list(found []reached, model *memoryModel) {
	var harmless []reached
	for _, r := range found {
		if e.listed[r.finding] {
			continue
		}
		e.listed[r.finding] = true
		switch {
		case r.isFault():
			e.listFault(r.search, r.finding, model)
		case e.isWrong(r.finding):
			e.listOutcome(r.search, r.finding, model)
		default:
			harmless = append(harmless, r)
		}
	}
	for _, r := range harmless {
		e.listOutcome(r.search, r.finding, model)
	}
}

func (e *explainer) listOutcome(s *search, f finding, model *memoryModel) {
	outcome := explain.Outcome{Key: f.key, Model: model.name, Grade: string(e.grade(f.key))}
	if e.Wanted(outcome) {
		sched := s.replay(f, e.witnessBudget)
		model = e.neededBy(sched, model)
		outcome.Model = model.name
		outcome.Witness = e.witness(sched, model)
	}
	e.result.Outcomes = append(e.result.Outcomes, outcome)
}

func (e *explainer) listFault(s *search, f finding, model *memoryModel) {
	fault := explain.Fault{Kind: f.kind, Model: model.name, Message: e.Program.File + ": the way to it is too long to show"}
	fault.Grade = string(e.Plan.FaultGrade(engine.FaultWord(f.kind)))
	if sched := s.replay(f, e.witnessBudget); sched != nil {
		model = e.neededBy(sched, model)
		fault.Model = model.name
		fault.Witness = e.witness(sched, model)
		fault.Message = e.faultMessage(sched)
	}
	if f.kind != explain.Failure {
		e.result.Deadlock = true
	}
	e.result.Faults = append(e.result.Faults, fault)
}

// neededBy returns the model under which to list a schedule that was found on some machine. If
// the search under SC was cut short, a walk on a weak machine may have needed no reordering.
func (e *explainer) neededBy(sched *schedule, foundOn *memoryModel) *memoryModel {
	if !e.knowsAllOfSC && sched != nil && len(sched.memory.reorderings(sched)) == 0 {
		return e.models[0]
	}
	return foundOn
}

// witness puts a schedule into words, or returns nil if there is no schedule.
func (e *explainer) witness(sched *schedule, model *memoryModel) *explain.Witness {
	if sched == nil {
		return nil
	}
	witness := &explain.Witness{Threads: e.headings, Steps: e.narrate(sched), Cause: ordinaryInterleaving}
	e.witnessBudget.work += int64(len(e.headings)) // they are written out with each witness
	if model.reordering != "" {
		e.advise(witness, sched, model)
	}
	return witness
}

// assessFairness says what the scheduler must do for every cycle to end, given that
// every cycle can. livelock.go explains why only a cycle of states that changes
// shared state needs a closer look.
func (e *explainer) assessFairness() {
	for _, report := range e.loops {
		if report.someCycle && e.result.Fairness == explain.AnySchedule {
			e.result.Fairness = explain.FairTurns
		}
		if !report.changingCycle {
			continue
		}
		if !e.FindLivelock {
			e.result.Fairness = explain.FairTiming
			return
		}
		sched, ruledOut := findLivelock(e.program, report.newMemory, e.budget)
		if !ruledOut {
			e.result.Fairness = explain.FairTiming
		}
		if sched != nil {
			e.result.Livelock = &explain.Livelock{
				Message: e.faultMessage(sched),
				Model:   report.model.name,
				Witness: &explain.Witness{Threads: e.headings, Steps: e.narrate(sched), Cause: livelockCause},
			}
			return
		}
	}
}
