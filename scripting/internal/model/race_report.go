package model

// This file runs the searches for races, and lists what they find.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// maxRaceWitnesses is how many races get a timeline. A racy array or helper can have hundreds of pairs of lines.
const maxRaceWitnesses = 64

// findRaces lists the races under each model.
//
// Without a race under SC or a weak order, no machine leaves SC. With either, a weaker
// machine may reach code, or read values, that SC does not, and so have more races.
func (e *explainer) findRaces() error {
	if e.Assembly {
		return nil
	}
	p := e.program
	e.result.WeakOrders = p.hasWeakOrders()
	if e.racesRuledOut {
		e.result.RacesComplete = true
		return nil
	}
	sought := findPossibleRaces(p, e.raceBudget)
	if e.raceBudget.check() {
		return e.raceBudget.err
	}
	for i, field := range p.Fields {
		p.raceFree[i] = field.Kind == ir.Plain
	}
	defer e.sortRaces()

	for _, model := range e.models {
		if err := e.searchRaces(model, sought); err != nil {
			clear(p.raceFree)
			e.walkForRaces(sought)
			return fmt.Errorf("%w while it looked for races", err)
		}
		if len(e.result.Races) == 0 && !e.result.WeakOrders {
			break
		}
	}
	e.result.RacesComplete = true
	return nil
}

// findNearRaces lists the races that a little work finds, once the search under SC has been cut short.
func (e *explainer) findNearRaces() {
	if e.budget.cancelled() {
		return
	}
	e.raceBudget = e.budget.extra(min(e.budget.limit, maxNearRaceWork))
	_ = e.findRaces() // the answer is incomplete already, and RacesComplete says whether this part is too
}

// searchRaces lists those of some races that a model has, and deletes them from the set.
//
// Arm's search takes the fields that have no race so far to have none, which holds up to the
// first race on one of them. If it finds such a race, it starts again without that belief.
func (e *explainer) searchRaces(model *memoryModel, sought map[race]bool) error {
	for again := true; again && len(sought) > 0; {
		again = false
		p := *e.program
		p.sought = newRaceCandidates(maps.Clone(sought))
		err := model.search(&p, e.raceBudget, func(s *search) {
			for _, f := range s.findings {
				again = again || s.arm != nil && p.raceFree[f.race.field]
				p.raceFree[f.race.field] = false
			}
			for _, f := range s.findings {
				if sought[f.race] && !again {
					delete(sought, f.race)
					e.listRace(s, f, model)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// walkForRaces lists those of some races that random walks find, once their search has been cut short.
// The walks are under SC, which has the first race of any workload without weak orders.
func (e *explainer) walkForRaces(sought map[race]bool) {
	if e.raceBudget.cancelled() || len(e.result.Races) > 0 {
		return
	}
	p := *e.program
	p.sought = newRaceCandidates(sought)
	for _, r := range takeWalks(&p, newSC, e.raceBudget.extra(min(e.raceBudget.work, maxNearRaceWork)/raceWalkShare)) {
		e.listRace(r.search, r.finding, e.models[0])
	}
}

func (e *explainer) listRace(s *search, f finding, model *memoryModel) {
	listed := explain.Race{
		Field: e.Program.Fields[f.race.field].Name,
		Lines: [2]int{e.line(f.race.first).Number, e.line(f.race.second).Number},
		Model: model.name,
		Grade: string(e.Plan.FaultGrade(string(raceKind))),
	}
	if len(e.result.Races) < maxRaceWitnesses {
		if sched := s.replay(f, e.witnessBudget); sched != nil {
			listed.Witness = &explain.Witness{Threads: e.headings, Steps: e.narrate(sched), Cause: e.raceCause(sched)}
		}
	}
	e.result.Races = append(e.result.Races, listed)
}

func (e *explainer) raceCause(sched *schedule) string {
	var accesses []string
	for _, step := range sched.events {
		if !step.racing || step.kind == completed {
			continue
		}
		in := sched.instrOf(step)
		accesses = append(accesses, fmt.Sprintf("thread %d's %s on line %d", step.thread+1, accessKind(in.Op), e.line(in.Line).Number))
	}
	return fmt.Sprintf("Nothing orders %s and %s: no lock, channel or atomic that releases and acquires comes between them.", accesses[0], accesses[1])
}

func accessKind(op ir.Op) string {
	switch {
	case op == ir.Load:
		return "load"
	case op == ir.Store:
		return "store"
	case op.Class() == ir.Sync: // such as a trylock that fails, which updates nothing
		return "operation"
	default:
		return "update"
	}
}

func (e *explainer) sortRaces() {
	slices.SortFunc(e.result.Races, func(a, b explain.Race) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), slices.Compare(a.Lines[:], b.Lines[:]))
	})
}

// hasWeakOrders reports whether threads share an atomic access that is not sequentially consistent.
func (p *program) hasWeakOrders() bool {
	for _, c := range p.classes {
		for in, s := range c.cellSites() {
			if !s.private && in.Order != ir.Unordered && in.Order != ir.SeqCst {
				return true
			}
		}
	}
	return false
}
