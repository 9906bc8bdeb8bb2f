package model

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// randomOrderedCycle returns a workload whose x and y are atomics with memory orders, beside a plain array.
// If it is to be strong, the orders are all sequentially consistent, and the array is seldom unguarded.
func randomOrderedCycle(seed uint64, strong bool) *Cycle {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	atomic := func(op ir.Op) ir.Instr {
		in := ir.Instr{Op: op, Field: g.plainField(), Order: ir.SeqCst}
		if !strong {
			in.Order = oneOf(g, ir.Relaxed, oneOf(g, op.Orders()...))
		}
		if op != ir.Load {
			in.A = oneOf(g, g.oneOrTwo(), g.oneOrTwo(), ir.R(regLast))
		}
		if op.Compares() {
			in.A, in.B = g.zeroOrOne(), in.A
		}
		return in
	}
	load := func() { g.observe(atomic(ir.Load)) }
	store := func() { g.emit(atomic(ir.Store)) }
	update := func() { g.observe(atomic(oneOf(g, ir.Swap, ir.FetchAdd, ir.CAS, ir.CompareExchange))) }
	fence := func() { g.emit(ir.Instr{Op: ir.Fence, Order: oneOf(g, ir.Fence.Orders()...)}) }
	readData := func() { g.observe(ir.Instr{Op: ir.Load, Field: fieldArray}) }
	writeData := func() { g.emit(ir.Instr{Op: ir.Store, Field: fieldArray, A: g.oneOrTwo()}) }
	both := func(first, second func()) func() { return func() { first(); second() } }
	spin := func() {
		top := len(g.code)
		in := atomic(ir.Load)
		in.Dst = regLast
		g.emit(in)
		g.emit(ir.Instr{Op: ir.Branch, Cond: ir.Eq, A: ir.R(regLast), B: ir.K(0), Target: top})
	}
	g.statements = []func(){
		load, store, store, update, fence, both(store, load), both(load, store), both(store, store), both(load, load),
		both(writeData, store), both(load, func() { g.unlessLastIs(ir.K(0), readData) }), spin,
	}
	if seed%3 == 0 {
		g.statements = append(g.statements, g.useArray, g.conditional, g.lock, g.tryLock, g.tryChannel, g.assertion)
	}
	if seed%6 == 0 {
		g.statements = append(g.statements, g.choose, g.receive, g.sendOrClose, g.waitOrWake, g.useGroup, g.holdPermit)
	}
	c := g.cycle()
	c.Program.Fields = slices.Clone(randomFields)
	c.Program.Fields[fieldX].Kind = ir.Atomic
	c.Program.Fields[fieldY].Kind = ir.Atomic
	return c
}

// unreducedArm lets every access be early, and keeps every view.
func unreducedArm(p *program) func(*machine) memory {
	rules := armRules{maxRepeats: lastMaxRepeats}
	for _, c := range p.classes {
		sites := make([]armSite, len(c.Code))
		for pc := range c.Code {
			in := &c.Code[pc]
			isAccess := in.Op.Class() == ir.Access
			sites[pc] = armSite{
				readsEarly:  isAccess && in.Op != ir.Store || p.mayOnlyRead(in),
				writesEarly: isAccess && in.Op != ir.Load && !in.Order.Releases(),
				settles:     isFullFence(in),
				followed:    ^cellSet(0), promisable: ^cellSet(0), loaded: ^cellSet(0),
				waitsForRelease: true, passesViewsOn: true,
			}
		}
		// A thread's last store has only its own results, and would multiply the states for nothing.
		sites[len(sites)-2].writesEarly = false
		for range c.threadCount {
			rules.sites = append(rules.sites, sites)
		}
	}
	return rules.newMemory
}

// findUnreduced returns, by the first model that has each, the findings of searches without
// reductions. Those are of every pair of lines if races is set. It returns nil if one is too large.
func findUnreduced(t *testing.T, c *Cycle, races bool) map[finding]explain.Model {
	found := map[finding]explain.Model{}
	for _, model := range explain.Models(explain.Arm) {
		b := testBudget(t, c)
		p, opts := unreduced(c, noBuffers, b)
		switch model {
		case explain.TSO:
			p, opts = unreduced(c, lastMaxRepeats, b)
		case explain.Arm:
			opts.newMemory = unreducedArm(p)
		}
		opts.maxStates = maxTestStates / 4
		if races {
			p.analyzeFuturesOnly()
			p.sought = newRaceCandidates(everyPairOfLines(p))
		}
		s := explore(p, opts, b)
		if s.err != nil || s.refusedMove {
			return nil
		}
		for _, f := range s.findings {
			if found[f] == "" {
				found[f] = model
			}
		}
	}
	return found
}

// analyzeFuturesOnly makes no access private, and takes every thread to use every cell.
func (p *program) analyzeFuturesOnly() {
	for _, c := range p.classes {
		for pc := range c.sites {
			c.sites[pc].future = footprint{writes: ^cellSet(0)}
		}
	}
}

func everyPairOfLines(p *program) map[race]bool {
	var accesses []ir.Instr
	for _, actor := range p.Actors {
		accesses = append(accesses, slices.DeleteFunc(slices.Clone(actor.Code), func(in ir.Instr) bool { return in.Op.Class() != ir.Access })...)
	}
	pairs := map[race]bool{}
	for _, a := range accesses {
		for _, b := range accesses {
			if a.Field == b.Field && a.Order == ir.Unordered && a.Field != fieldResult {
				pairs[newRace(a.Field, a.Line, b.Line)] = true
			}
		}
	}
	return pairs
}

// explainQuietly returns the explainer of a complete explanation, or nil.
func explainQuietly(t *testing.T, c *Cycle) *explainer {
	c.Wanted = func(explain.Outcome) bool { return false }
	e := newExplainer(t.Context(), c, 5*testWork)
	if e.enumerate() != nil {
		return nil
	}
	return e
}

func TestReductionsChangeNoFindingOnArm(t *testing.T) {
	skipIfShort(t)
	var compared, onlyOnArm int
	for seed := range *workloads * 2 {
		c := randomOrderedCycle(seed, false)
		want := findUnreduced(t, c, false)
		e := explainQuietly(t, c)
		if want == nil || e == nil {
			continue
		}
		compared++
		for f := range e.listed {
			if want[f] == "" {
				t.Errorf("seed %d: only the reduced search has %v", seed, f)
			}
		}
		for f, model := range want {
			outcome, _ := e.result.Outcome(f.key)
			if !e.listed[f] || !f.isFault() && outcome.Model != model {
				t.Errorf("seed %d: %v needs %s, but the reduced search has %q", seed, f, model, outcome.Model)
			}
		}
		if slices.Contains(slices.Collect(maps.Values(want)), explain.Arm) {
			onlyOnArm++
		}
	}
	t.Logf("%d workloads, of which %d need Arm", compared, onlyOnArm)
	if onlyOnArm < 5 {
		t.Error("too weak a test")
	}
}

func TestReductionsChangeNoRace(t *testing.T) {
	skipIfShort(t)
	var racy, raceFree int
	for seed := range *workloads {
		c := randomOrderedCycle(seed, false)
		if seed%2 == 0 {
			c = randomCycle(seed)
		}
		found := findUnreduced(t, c, true)
		e := explainQuietly(t, c)
		if found == nil || e == nil {
			continue
		}
		want := map[string]explain.Model{}
		for f, model := range found {
			want[fmt.Sprint(c.Program.Fields[f.race.field].Name, [2]int{f.race.first, f.race.second})] = model
		}
		got := map[string]explain.Model{}
		for _, r := range e.result.Races {
			got[fmt.Sprint(r.Field, r.Lines)] = r.Model
			racing := slices.DeleteFunc(slices.Clone(r.Witness.Steps), func(step explain.Step) bool { return !step.Racing })
			lines := [2]int{min(racing[0].Line, racing[1].Line), max(racing[0].Line, racing[1].Line)}
			if lines != r.Lines || racing[0].Thread == racing[1].Thread {
				t.Errorf("seed %d: the witness of %v marks %+v", seed, r.Lines, racing)
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
		if len(want) > 0 {
			racy++
		} else {
			raceFree++
		}
	}
	t.Logf("%d racy workloads, and %d without races", racy, raceFree)
	if min(racy, raceFree) < 10 {
		t.Error("too weak a test")
	}
}

func TestWithoutRacesOrWeakOrdersNothingIsBeyondSC(t *testing.T) {
	skipIfShort(t)
	tried := 0
	for seed := range *workloads {
		c := randomOrderedCycle(seed, true)
		e := explainQuietly(t, c)
		if e == nil || !e.result.SequentiallyConsistent() {
			continue
		}
		found := findUnreduced(t, c, false)
		for f, model := range found {
			if model != explain.SC {
				t.Errorf("seed %d: %v needs %s", seed, f, model)
			}
		}
		tried += min(len(found), 1)
	}
	if tried < 20 {
		t.Errorf("too weak a test: %d workloads", tried)
	}
}

func TestArmWitnessesReplay(t *testing.T) {
	skipIfShort(t)
	reordered := 0
	for seed := range *workloads {
		c := randomOrderedCycle(seed, false)
		e := explainQuietly(t, c)
		if e == nil {
			continue
		}
		err := searchArm(e.program, e.budget.extra(5*testWork), func(s *search) {
			for _, f := range s.findings {
				outcome, isOutcome := e.result.Outcome(f.key)
				if isOutcome && outcome.Model != explain.Arm {
					continue
				}
				sched := s.replay(f, e.budget.extra(testWork))
				if sched == nil {
					t.Fatalf("seed %d: %v has no witness", seed, f)
				}
				if !isOutcome {
					continue
				}
				reordered++
				if err := errors.Join(checkArmValues(c, sched), checkArmOrder(sched)); err != nil {
					t.Fatalf("seed %d, %v: %v\n%+v", seed, f, err, c.narrate(sched))
				}
			}
		})
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
	if reordered < 20 {
		t.Errorf("too weak a test: %d witnesses", reordered)
	}
}

// checkArmValues applies a timeline's accesses to one memory in the order shown, to learn what each
// finds there. It then runs each thread alone on those values, and checks the outcome.
func checkArmValues(c *Cycle, sched *schedule) error {
	memory := map[cell]int64{}
	finds := map[int]int64{} // by sequence
	for i, e := range sched.events {
		in := sched.instrOf(e)
		if in.Op.Class() != ir.Access {
			continue
		}
		finds[e.sequence] = memory[e.cell]
		forwarded := noTask
		for _, late := range sched.events[i:] {
			isOwnStore := late.thread == e.thread && late.cell == e.cell && !late.onlyReads
			if e.onlyReads && isOwnStore && late.sequence < e.sequence && late.sequence > forwarded {
				forwarded = late.sequence
				finds[e.sequence] = writtenBy(sched, late)
			}
		}
		access := primitive.Apply(in.Op, finds[e.sequence], e.a, e.b)
		if access.Result != e.result {
			return fmt.Errorf("step %d gives %d, and not %d", i+1, access.Result, e.result)
		}
		if !e.onlyReads {
			memory[e.cell] = access.Value
		}
	}

	f := newFollower(c, sched, noBuffers)
	f.trace = nil
	for _, e := range slices.SortedFunc(slices.Values(sched.events), func(a, b event) int { return a.sequence - b.sequence }) {
		t := &f.threads[e.thread]
		if e.cell == anyCell && t.pc != e.pc {
			continue // a fence, which the machine has passed by itself
		}
		if t.pc != e.pc || t.value(t.instr().A) != e.a {
			return fmt.Errorf("thread %d does not get to %+v", e.thread+1, e)
		}
		callGoesOn := slices.ContainsFunc([]string{"queues", "begins", "waits"}, func(word string) bool { return strings.HasPrefix(e.words, word) })
		if !callGoesOn {
			f.finish(t, effect{result: e.result, ok: e.ok})
			f.runPrivateSteps(t)
		}
	}
	for c, value := range memory {
		f.write(c, value)
	}
	if f.statuses() != 1<<done || outcomeFinding(f.runOutcome()) != sched.finding {
		return errors.New("it ends elsewhere")
	}
	return nil
}

// writtenBy returns the value that an access has written.
func writtenBy(sched *schedule, e event) int64 {
	switch op := sched.instrOf(e).Op; {
	case op == ir.FetchAdd:
		return e.result
	case op.Compares():
		return e.b
	default:
		return e.a
	}
}

// checkArmOrder checks that a timeline shows some reordering, and none that an order or a fence forbids.
func checkArmOrder(sched *schedule) error {
	reorders := false
	for i, early := range sched.events {
		for _, late := range sched.events[i:] {
			if late.thread != early.thread || late.sequence >= early.sequence || late.cell == anyCell || sched.isPrivate(late) {
				continue
			}
			reorders = true
			first, second := sched.instrOf(late), sched.instrOf(early)
			isFenced := slices.ContainsFunc(sched.events, func(e event) bool {
				return e.thread == early.thread && late.sequence < e.sequence && e.sequence < early.sequence && isFullFence(sched.instrOf(e))
			})
			acquires := late.onlyReads && first.Order.Acquires()
			releases := !early.onlyReads && (second.Order.Releases() || early.cell == late.cell)
			if isFenced || acquires || releases || first.Order == ir.SeqCst && second.Order == ir.SeqCst {
				return fmt.Errorf("line %d goes ahead of line %d", second.Line, first.Line)
			}
		}
	}
	if !reorders {
		return errors.New("it shows no reordering")
	}
	return nil
}

// This applies advice by its lines, as a user would, and not by the positions that fence.go uses.
func TestAdviceRemovesTheOutcomeOnEveryMachine(t *testing.T) {
	skipIfShort(t)
	tried := 0
	for seed := range *workloads {
		c := randomOrderedCycle(seed, false)
		e := explainWithWitnesses(t, c, 5*testWork)
		i := slices.IndexFunc(e.Outcomes, func(o explain.Outcome) bool {
			return o.Witness != nil && len(o.Witness.Fences) == 0 && strings.HasSuffix(o.Witness.Cause, "would remove it.")
		})
		if i < 0 {
			continue
		}
		outcome := e.Outcomes[i]
		for _, advised := range outcome.Witness.Orders {
			for _, actor := range c.Program.Actors {
				for pc := range actor.Code {
					in := &actor.Code[pc]
					named := slices.IndexFunc(in.Op.Orders(), func(order ir.Order) bool { return order.String() == advised.Order })
					if in.Line == advised.Line && c.Program.Fields[in.Field].Name == advised.Field && named >= 0 {
						in.Order = joinOrders(in.Order, in.Op.Orders()[named])
					}
				}
			}
		}
		mended := explainQuietly(t, c)
		if _, remains := mended.result.Outcome(outcome.Key); remains {
			t.Errorf("seed %d: %s remains, in spite of: %s", seed, outcome.Key, outcome.Witness.Cause)
		}
		tried++
	}
	if tried < 5 {
		t.Errorf("too weak a test: %d workloads", tried)
	}
}

func TestSearchUnderSCRulesOutOnlyRacesThatThereAreNot(t *testing.T) {
	skipIfShort(t)
	var ruledOut, racy int
	for seed := range *workloads * 4 {
		c := randomOrderedCycle(seed, true)
		s := exploreReduced(t, c, noBuffers, seed)
		p := *s.program
		p.sought = newRaceCandidates(findPossibleRaces(&p, s.budget))
		if len(p.sought.all) == 0 {
			continue
		}
		races := exploreSmall(&p, newSC, s.budget, 0).findings
		racy += min(len(races), 1)
		if !s.rulesOutRaces() {
			continue
		}
		ruledOut++
		if len(races) > 0 {
			t.Errorf("seed %d: it rules out %v", seed, races)
		}
	}
	if min(ruledOut, racy) < 5 {
		t.Errorf("too weak a test: %d workloads ruled out, and %d racy", ruledOut, racy)
	}
}
