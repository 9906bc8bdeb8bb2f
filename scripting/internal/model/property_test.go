package model

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

var workloads = flag.Uint64("workloads", 150, "how many random workloads each property is tried on")

// maxTestStates leaves out the few random workloads that would take long.
const maxTestStates = 20_000

func exploreForTest(t *testing.T, c *Cycle, r rules) *search {
	b := &budget{ctx: t.Context(), limit: Unlimited, memory: c.Memory}
	p := newProgram(c.Program, c.Start, c.Plan.Cast(c.Copies), b)
	if !r.plain {
		p.prepareReductions()
	}
	return explore(p, r, b, maxTestStates)
}

func sortedFindings(s *search) []string {
	var all []string
	for f := range maps.Keys(s.found) {
		all = append(all, fmt.Sprint(f))
	}
	slices.Sort(all)
	return all
}

func TestReductionsChangeNoSet(t *testing.T) {
	kinds := map[explain.Kind]int{}
	var reduced, plain, reordered int
	for seed := range *workloads {
		c := randomCycle(seed)
		var sets [][]string
		for _, repeats := range []int{0, 3} {
			want := exploreForTest(t, c, rules{repeats: repeats, plain: true})
			if want.err != nil {
				break
			}
			got := exploreForTest(t, c, rules{repeats: repeats, fine: node(seed % 3 * 10)})
			if got.err != nil || !slices.Equal(sortedFindings(got), sortedFindings(want)) {
				t.Fatalf("seed %d, repeats %d: %v\n got %v\nwant %v", seed, repeats, got.err, sortedFindings(got), sortedFindings(want))
			}
			for _, f := range got.findings {
				kinds[f.kind]++
			}
			reduced, plain, sets = reduced+got.nodes.len, plain+want.nodes.len, append(sets, sortedFindings(got))
		}
		if len(sets) == 2 && len(sets[1]) > len(sets[0]) {
			reordered++
		}
	}
	if len(kinds) < 4 || reordered == 0 || reduced*2 > plain {
		t.Errorf("too weak a test: findings %v, %d workloads with reorderings, %d states reduced to %d", kinds, reordered, plain, reduced)
	}
}

func TestFoldedBuffersAllowAllThatLongOnesDo(t *testing.T) {
	tried := 0
	for seed := range *workloads {
		c := randomCycle(seed)
		if !exploreForTest(t, c, rules{repeats: 1}).held {
			continue
		}
		folded := exploreForTest(t, c, rules{repeats: 1, fold: true})
		if folded.err != nil {
			continue
		}
		tried++
		for _, f := range exploreForTest(t, c, rules{repeats: 5}).findings {
			if _, ok := folded.found[f]; !ok {
				t.Fatalf("seed %d: folding loses %v", seed, f)
			}
		}
	}
	if tried == 0 {
		t.Error("no workload filled a buffer")
	}
}

func TestWitnessesReplay(t *testing.T) {
	for seed := range *workloads {
		c := randomCycle(seed)
		sc := exploreForTest(t, c, rules{fine: node(seed % 3 * 10)})
		for _, s := range []*search{sc, exploreForTest(t, c, rules{repeats: 3})} {
			for i, f := range s.findings {
				_, interleaves := sc.found[f]
				if s != sc && interleaves || f.kind == "" && i%(1+len(s.findings)/20) != 0 {
					continue
				}
				sched := s.replay(f, s.budget)
				if err := follow(c, sched, s.budget); err != nil {
					t.Fatalf("seed %d, %v: %v\n%+v", seed, f, err, c.narrate(sched))
				}
				if sc.err == nil && interleaves != (len(sched.overtakings()) == 0) {
					t.Fatalf("seed %d, %v: an interleaving is %v, but the witness is\n%+v", seed, f, interleaves, c.narrate(sched))
				}
			}
		}
	}
}

// follow takes the steps that a witness shows on a machine without reductions, and checks where they lead.
func follow(c *Cycle, sched *schedule, b *budget) error {
	m := &machine{program: newProgram(c.Program, c.Start, c.Plan.Cast(c.Copies), b), rules: rules{repeats: 99, plain: true}, budget: b, tracing: true}
	m.start()
	for i := 0; i < len(sched.events); i++ {
		e := sched.events[i]
		t, in := &m.threads[e.thread], sched.instrOf(e)
		agents, plainStore := []agent{t.agent()}, e.kind == ran && in.Op == ir.Store && in.Order == ir.Unordered
		switch {
		case e.kind == flushed:
			agents, e = []agent{t.flusher()}, event{kind: flushed, thread: e.thread, cell: e.cell, a: e.a}
		case e.cell == anyCell && (in.Op != ir.Random || t.pc != e.pc): // the machine takes these by itself
			continue
		case e.kind == handsOver:
			i++
			agents = append(agents, m.threads[sched.events[i].thread].agent())
		case plainStore:
			e.kind = buffered
		}
		if !take(m, agents, e, sched.events[i]) {
			return fmt.Errorf("step %d, %+v, cannot be taken", i, e)
		}
		// A private store is shown as written at once, even behind buffered ones.
		if last := len(t.buffer) - 1; plainStore && (last == 0 || sched.threads[e.thread].sites[e.pc].private) {
			m.write(e.cell, e.a)
			m.touch(t)
			t.buffer = t.buffer[:last]
			m.advance(t)
			m.commit()
		}
	}
	return arrived(m, sched.finding)
}

// take makes a move of one of the agents that starts with the event, and in a meeting goes on with the second.
func take(m *machine, agents []agent, first, second event) bool {
	for _, a := range agents {
		for choice := range m.choices(a) {
			m.trace = nil
			m.move(a, choice)
			got := m.trace[0]
			if got.kind == fails && first.kind == fails || got == first && (first.kind != handsOver || m.trace[1] == second) {
				m.commit()
				return true
			}
			m.undo()
		}
	}
	return false
}

func arrived(m *machine, f finding) error {
	m.tracing = false
	var ok bool
	switch moves := m.options(nil); f.kind {
	case explain.Failure:
		ok = slices.ContainsFunc(m.threads, func(t thread) bool { return t.status == failed && t.failureFinding() == f })
	case explain.Deadlock:
		ok = len(moves) == 0 && m.positions(false) == f.key
	case explain.EndlessWait:
		ok = m.positions(true) == f.key
	default:
		t := m.judge()
		ok = len(moves) == 0 && m.positions(false) == "[]" && lab.KeyOf(t.values(t.instr().Args)...).String() == f.key
	}
	if !ok {
		return fmt.Errorf("it ends elsewhere, with threads at %s", m.positions(false))
	}
	return nil
}
