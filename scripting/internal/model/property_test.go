package model

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// maxTestStates leaves out the few random workloads that would take long.
const maxTestStates = 20_000

// noBuffers is the bound on repeats that selects SC in these tests.
const noBuffers = 0

func testBudget(t *testing.T, c *Cycle) *budget {
	return &budget{ctx: t.Context(), limit: Unlimited, memory: c.Memory}
}

// unreduced returns a program and options that make no reduction but that of dead
// registers. They are what the reductions are held to.
func unreduced(c *Cycle, maxRepeats int, b *budget) (*program, options) {
	p := newProgram(c, patch{}, b)
	opts := options{newMemory: newSC, maxStates: maxTestStates}
	if maxRepeats == noBuffers {
		return p, opts
	}
	rules := tsoRules{maxRepeats: maxRepeats}
	for _, actor := range c.Plan.ThreadActors(c.Copies) {
		var plainStores []bool
		for _, in := range c.Program.Actors[actor].Code {
			plainStores = append(plainStores, isPlainStore(&in))
		}
		rules.delayed = append(rules.delayed, plainStores)
	}
	opts.newMemory = rules.newMemory
	return p, opts
}

func isPlainStore(in *ir.Instr) bool { return in.Op == ir.Store && in.Order != ir.SeqCst }

func exploreUnreduced(t *testing.T, c *Cycle, maxRepeats int) *search {
	b := testBudget(t, c)
	p, opts := unreduced(c, maxRepeats, b)
	return explore(p, opts, b)
}

// exploreReduced makes every reduction. Its strides begin early, or these small searches would have none.
func exploreReduced(t *testing.T, c *Cycle, maxRepeats int, seed uint64) *search {
	b := testBudget(t, c)
	p := newProgram(c, patch{}, b)
	p.analyzeSharing()
	opts := allReductions(newSC)
	if maxRepeats != noBuffers {
		delayed, _ := findDelayedStores(p)
		opts = allReductions(tsoRules{delayed: delayed, maxRepeats: maxRepeats}.newMemory)
	}
	opts.maxStates = maxTestStates
	opts.firstStride = node(seed % 3 * 10)
	return explore(p, opts, b)
}

func sortedFindings(s *search) []string {
	var all []string
	for _, f := range s.findings {
		all = append(all, fmt.Sprint(f))
	}
	slices.Sort(all)
	return all
}

func TestReductionsChangeNoFinding(t *testing.T) {
	skipIfShort(t)
	kinds := map[explain.Kind]bool{}
	var reducedStates, unreducedStates, reordered int
	for seed := range *workloads {
		c := randomCycle(seed)
		var findingCounts []int
		for _, maxRepeats := range []int{noBuffers, 3} {
			want := exploreUnreduced(t, c, maxRepeats)
			if want.err != nil {
				break
			}
			got := exploreReduced(t, c, maxRepeats, seed)
			if got.err != nil || !slices.Equal(sortedFindings(got), sortedFindings(want)) {
				t.Fatalf("seed %d, %d repeats: %v\n got %v\nwant %v", seed, maxRepeats, got.err, sortedFindings(got), sortedFindings(want))
			}
			// Cycles are reported only where there is no fault. With one, a reduced search may meet that first.
			if !hasFault(want) && got.cycles.someCycle != want.cycles.someCycle {
				t.Fatalf("seed %d, %d repeats: got %+v, want %+v", seed, maxRepeats, got.cycles, want.cycles)
			}
			for _, f := range got.findings {
				kinds[f.kind] = true
			}
			reducedStates += got.states.len()
			unreducedStates += want.states.len()
			findingCounts = append(findingCounts, len(got.findings))
		}
		if len(findingCounts) == 2 && findingCounts[1] > findingCounts[0] {
			reordered++
		}
	}
	const allKinds = 4 // outcomes, and three kinds of fault
	if len(kinds) < allKinds || reordered == 0 || reducedStates > unreducedStates/2 {
		t.Errorf("too weak a test: kinds %v, %d workloads with reorderings, %d states reduced to %d",
			kinds, reordered, unreducedStates, reducedStates)
	}
}

func hasFault(s *search) bool { return slices.ContainsFunc(s.findings, finding.isFault) }

func TestFoldedBuffersAllowAllThatLongOnesDo(t *testing.T) {
	skipIfShort(t)
	tried := 0
	for seed := range *workloads {
		c := randomCycle(seed)
		short := exploreReduced(t, c, 1, seed)
		if !short.refusedMove {
			continue
		}
		delayed, _ := findDelayedStores(short.program)
		folded := explore(short.program, foldedOptions(tsoRules{delayed: delayed, maxRepeats: 1, fold: true}.newMemory, maxTestStates), short.budget)
		if folded.err != nil {
			continue
		}
		tried++
		long := exploreReduced(t, c, 5, seed)
		if !hasAll(folded.foundAt, long.findings) {
			t.Fatalf("seed %d: folding finds only %v\nof %v", seed, sortedFindings(folded), sortedFindings(long))
		}
	}
	if tried == 0 {
		t.Error("no workload filled a buffer")
	}
}

// The search for a livelock is skipped unless the reduced search has a cycle that
// changes shared state. Here it is never skipped.
func TestEveryLivelockIsAnnouncedAndIsAFairLap(t *testing.T) {
	skipIfShort(t)
	var livelocks, spinWaits int
	for seed := range *workloads * 2 {
		c := randomLoopingCycle(seed)
		s := exploreReduced(t, c, noBuffers, seed)
		if s.err != nil || !s.cycles.someCycle || hasFault(s) {
			continue
		}
		sched, _ := findLivelock(s.program, newSC, s.budget)
		if sched == nil {
			spinWaits++
			continue
		}
		livelocks++
		if !s.cycles.changingCycle {
			t.Errorf("seed %d: the reduced search misses the livelock %+v", seed, c.narrate(sched))
		}
		if err := checkLap(c, sched); err != nil {
			t.Errorf("seed %d: %v\n%+v", seed, err, c.narrate(sched))
		}
	}
	t.Logf("%d livelocks and %d spin waits", livelocks, spinWaits)
	if livelocks == 0 || spinWaits == 0 {
		t.Error("too weak a test: it needs some of each")
	}
}

// checkLap goes twice round a livelock's lap on an unreduced machine.
func checkLap(c *Cycle, sched *schedule) error {
	f := newFollower(c, sched, noBuffers)
	lap := sched.events[sched.lapStart:]
	if err := f.follow(sched.events); err != nil {
		return err
	}
	before := f.encode(nil)
	if err := f.follow(lap); err != nil {
		return fmt.Errorf("on the second lap: %w", err)
	}
	if !slices.Equal(before, f.encode(nil)) {
		return fmt.Errorf("the lap of %d events ends in another state", len(lap))
	}
	for _, enabled := range f.appendEnabled(nil) {
		thread := f.threadOf(enabled.agent).index
		if !slices.ContainsFunc(lap, func(e event) bool { return e.thread == thread }) {
			return fmt.Errorf("thread %d can run, and gets no turn", thread+1)
		}
	}
	return nil
}

func TestWitnessesLeadToTheirFindings(t *testing.T) {
	skipIfShort(t)
	const outcomesPerSearch = 20 // all faults are tried, and about this many outcomes
	reordered := 0
	for seed := range *workloads {
		c := randomCycle(seed)
		underSC := exploreReduced(t, c, noBuffers, seed)
		underTSO := exploreReduced(t, c, 3, seed)
		for _, s := range []*search{underSC, underTSO} {
			for i, f := range s.findings {
				_, isSC := underSC.foundAt[f]
				sampled := i%(1+len(s.findings)/outcomesPerSearch) == 0
				if s == underTSO && isSC || !f.isFault() && !sampled {
					continue
				}
				sched := s.replay(f, s.budget)
				if err := checkWitness(c, sched); err != nil {
					t.Fatalf("seed %d, %v: %v\n%+v", seed, f, err, c.narrate(sched))
				}
				showsReordering := len(sched.memory.reorderings(sched)) > 0
				if underSC.err == nil && showsReordering == isSC {
					t.Fatalf("seed %d, %v: that SC has it is %v, but the witness is\n%+v", seed, f, isSC, c.narrate(sched))
				}
				if showsReordering {
					reordered++
				}
			}
		}
	}
	if reordered == 0 {
		t.Error("no witness showed a reordering")
	}
}

// checkWitness takes the steps that a witness shows on an unreduced machine, and checks where they lead.
func checkWitness(c *Cycle, sched *schedule) error {
	const roomyBuffers = 99
	f := newFollower(c, sched, roomyBuffers)
	if err := f.follow(sched.events); err != nil {
		return err
	}
	if !f.shows(sched.finding) {
		return fmt.Errorf("it ends elsewhere, with threads at %s", f.deadlockFinding().key)
	}
	return nil
}

// A follower is an unreduced machine that takes the steps of a schedule.
type follower struct {
	*machine
	sched *schedule
}

func newFollower(c *Cycle, sched *schedule, maxRepeats int) *follower {
	p, opts := unreduced(c, maxRepeats, sched.budget)
	return &follower{machine: newMachine(p, opts, sched.budget, &trace{}), sched: sched}
}

func (f *follower) follow(events []event) error {
	for len(events) > 0 {
		step := events[:1]
		if events[0].kind == handedOver {
			step = events[:2]
		}
		events = events[len(step):]
		taken := f.take(step)
		if !taken {
			return fmt.Errorf("the step %+v cannot be taken", step)
		}
	}
	return nil
}

// take takes a step, which is one event or the two of a hand-over, and reports whether it could.
func (f *follower) take(step []event) bool {
	e := step[0]
	t := &f.threads[e.thread]
	in := f.sched.instrOf(e)
	_, hasBuffers := f.memory.(*tso)
	switch {
	case e.kind == completed:
		return f.tryMoves(t.memoryAgent(), step)
	case e.kind == handedOver: // either side may make the move
		return f.tryMoves(t.agent(), step) || f.tryMoves(f.threads[step[1].thread].agent(), step)
	case e.cell == anyCell && (in.Op != ir.Random || t.pc != e.pc):
		return true // the machine has taken this step by itself
	case e.kind == immediate && isPlainStore(in) && hasBuffers:
		return f.storeAtOnce(e)
	default:
		return f.tryMoves(t.agent(), step)
	}
}

// storeAtOnce buffers a store and completes it. Only a private store may pass others that are in the buffer.
func (f *follower) storeAtOnce(e event) bool {
	t := &f.threads[e.thread]
	if t.pending && !f.sched.isPrivate(e) {
		return false
	}
	e.kind = issued
	taken := f.tryMoves(t.agent(), []event{e})
	if !taken {
		return false
	}
	buffer := f.memory.(*tso).buffer(t)
	last := len(buffer) - 1
	store := buffer[last]
	copy(buffer[1:], buffer[:last])
	buffer[0] = store
	f.move(t.memoryAgent(), 0)
	f.commit()
	return true
}

// tryMoves makes a move of an agent that begins with some events, and reports whether there is one.
func (f *follower) tryMoves(a agent, want []event) bool {
	for _, enabled := range f.appendEnabled(nil) {
		if enabled.agent != a {
			continue
		}
		for choice := range enabled.choices {
			f.trace = &trace{}
			f.move(a, choice)
			got := f.trace.events
			if len(got) >= len(want) && slices.EqualFunc(got[:len(want)], want, sameStep) {
				f.commit()
				return true
			}
			f.undo()
		}
	}
	return false
}

// sameStep leaves out what an event gains by being arranged and annotated.
func sameStep(got, want event) bool {
	want.remark = ""
	want.sequence = got.sequence
	if want.kind == completed {
		want.pc = 0
		want.words = ""
	}
	return reflect.DeepEqual(got, want)
}

// shows reports whether the machine's state is one that shows a finding.
func (f *follower) shows(want finding) bool {
	f.trace = nil
	stopped := len(f.appendEnabled(nil)) == 0
	switch want.kind {
	case explain.Failure:
		return slices.ContainsFunc(f.threads, func(t thread) bool { return t.status == failed && failureFinding(&t) == want })
	case explain.Deadlock:
		return stopped && f.deadlockFinding() == want
	case explain.EndlessWait:
		return f.endlessWaitFinding() == want
	default:
		allDone := f.statuses() == 1<<done
		return stopped && allDone && outcomeFinding(f.runOutcome()) == want
	}
}
