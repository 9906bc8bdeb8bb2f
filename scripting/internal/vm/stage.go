package vm

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A stage holds the threads and states of one set.
type stage struct {
	signal *engine.Signal
	*linker
	subject *subject
	view    *State // for end_of_cycle

	columns bool // threads run over columns, and can be switched between instructions
	divided bool // they share workers, and so never block
	threads []*thread
	workers []worker
	judges  []judge // by worker, for those that tally

	changed []ir.Cell        // fixed cells that actors may write, to reset
	swept   []bool           // by field: actors may write any of its cells
	loaded  []unsafe.Pointer // some columns that actors read, to warm
}

// Each thread has its own copy of its actor's code and registers.
const (
	mostInstructions = 1 << 21
	mostRegisters    = 1 << 22 // words; spans narrow to stay below it
	mostWarmed       = 16
)

func (s *subject) newStage(setup engine.Setup) (*stage, error) {
	instructions, registers := 0, 1
	for _, actor := range setup.Actors {
		instructions += len(s.program.Actors[actor].Code)
		registers += s.program.Actors[actor].Regs + len(s.program.Actors[actor].Code)/4 // and constants
	}
	if instructions > mostInstructions {
		return nil, lab.Stop{Status: lab.Errored, Message: fmt.Sprintf(
			"%d threads of these actors are past the limit of 2,097,152 instructions in a set; use fewer threads or shorter actors", len(setup.Actors))}
	}
	stress := s.plan.Mode == lab.Stress
	g := &stage{
		linker: &linker{program: s.program, memory: s.state.memory, width: 1, crowded: len(setup.Actors) > setup.CPUs, constants: map[int64]unsafe.Pointer{}},
		signal: setup.Signal, subject: s, view: s.state, swept: make([]bool, len(s.program.Fields)),
		columns: stress || s.plan.Mode == lab.Lockstep && setup.CPUs == 1 && len(setup.Actors) > 1,
		divided: stress && s.Traits().Threads == engine.Multiplexed,
	}
	if s.plan.Fresh {
		fields := slices.Clone(s.program.Fields)
		for i := range fields {
			if g.divided && !fields[i].Kind.Holds() && fields[i].Kind != ir.Chan {
				fields[i].Kind = bare
			}
		}
		g.memory = newMemory(fields, setup.States)
		g.view = &State{memory: g.memory, written: make([]bool, len(s.program.Fields))}
		for field := range s.program.Fields {
			g.memory.resetField(&s.start, field, 0, setup.States)
		}
	}
	if stress {
		g.width = min(engine.MaxWidth, setup.States, 1<<(bits.Len(uint(mostRegisters/registers|1))-1))
	}
	g.hire(setup)
	return g, nil
}

// hire makes the threads, workers and judges.
func (g *stage) hire(setup engine.Setup) {
	private := g.privateFields(setup.Actors)
	oneStep := func(field int) bool { return !g.columns || private[field] }
	for i, actor := range setup.Actors {
		f := specialise(&g.program.Actors[actor], int64(i+1))
		g.survey(f)
		t := g.newThread(g.bind(f, oneStep), int64(i+1), !g.columns)
		t.random.Seed(setup.Seed, uint64(i))
		g.threads = append(g.threads, t)
	}
	slices.SortFunc(g.changed, func(a, b ir.Cell) int { return (a.Field-b.Field)<<24 + int(a.Index-b.Index) })
	g.changed = slices.Compact(g.changed)

	if g.columns {
		hot := (*hotLines)(allocate(unsafe.Sizeof(hotLines{})))
		g.workers = make([]worker, setup.Workers)
		for i := range g.workers {
			g.workers[i].hot, g.workers[i].first = hot, i == 0
			g.workers[i].random.Seed(^setup.Seed, uint64(i))
		}
	}
	if g.program.Outcome != nil {
		g.judges = make([]judge, min(setup.Workers, setup.CPUs))
		for i := range g.judges {
			g.judges[i].prepare(g)
		}
	}
}

func (g *stage) newThread(b *binding, id int64, scalar bool) *thread {
	t := &thread{stage: g, wake: make(chan struct{}, 1), state: idle}
	code, drafts := b.code(id)
	t.code = code
	if !scalar {
		t.moves = !slices.ContainsFunc(drafts[:len(drafts)-1], func(d draft) bool { return d.op != ir.Move }) && drafts[len(drafts)-1].op == ir.Return
		t.spans.ring = make([]span, g.width+2*cpu.Line/int(unsafe.Sizeof(span{})))[:g.width]
		return t
	}
	if end := slices.IndexFunc(drafts, func(d draft) bool { return d.op == ir.Return }); end > 0 {
		t.whole = b.findIncrement(drafts[:end], code)
	}
	b.fuseLoops(drafts, code)
	b.markBriefSections(drafts, code)
	return t
}

// privateFields marks the fields that only one thread touches.
func (g *stage) privateFields(cast []int) []bool {
	users, last := make([]int, len(g.program.Fields)), make([]int, len(g.program.Fields))
	for thread, actor := range cast {
		for _, in := range g.program.Actors[actor].Code {
			if in.Op.HasCell() && last[in.Field] != thread+1 {
				last[in.Field] = thread + 1
				users[in.Field]++
			}
		}
	}
	private := make([]bool, len(users))
	for field, n := range users {
		private[field] = n == 1
	}
	return private
}

// survey notes the cells that a thread reads and writes.
func (g *stage) survey(f *ir.Func) {
	for pc := range f.Code {
		in := &f.Code[pc]
		switch c, fixed := fixedCell(g.program.Fields, in); {
		case !in.Op.HasCell():
		case in.Op != ir.Load && fixed:
			g.changed = append(g.changed, c)
		case in.Op != ir.Load:
			g.swept[in.Field] = true
		case fixed && len(g.loaded) < mostWarmed && !slices.Contains(g.loaded, g.cellOperand(c).at):
			g.loaded = append(g.loaded, g.cellOperand(c).at)
		}
	}
}

func (g *stage) Reset(from, to int) error {
	if from == to {
		return nil
	}
	for _, c := range g.changed {
		g.memory.reset(&g.subject.start, c, from, to-from)
	}
	for field, swept := range g.swept {
		if swept || g.view.written[field] {
			g.memory.resetField(&g.subject.start, field, from, to-from)
		}
	}
	return nil
}

func (g *stage) Prime(thread int) { g.Prefetch(thread, 0, 1, nil) }

//go:norace
func (g *stage) Prefetch(worker, from, to int, s *engine.Schedule) {
	var sum int64
	if s != nil && worker > 0 {
		sum = g.workers[worker].hot.steal(s.DelayDepth)
	}
	for _, at := range g.loaded {
		cells := column(at, to)
		for i := from; i < to; i += line {
			sum += cells[i]
		}
	}
	g.threads[worker].warmth = sum
}

//go:norace
func (g *stage) Race(worker, from, to int, s *engine.Schedule, pacer engine.Pacer) error {
	w, group := &g.workers[worker], g.threads[worker:worker+1]
	if g.divided {
		switch ids := s.Groups[worker]; len(ids) {
		case 0:
			return nil
		case 1:
			group = g.threads[ids[0] : ids[0]+1]
		default:
			w.group = w.group[:0]
			for _, thread := range ids {
				w.group = append(w.group, g.threads[thread])
			}
			group = w.group
		}
	}
	if t := group[0]; len(group) == 1 && t.moves && s.Width == line && t.width >= line && s.Pause == 0 && s.Delay == engine.DelayAtStart && to%line == 0 && !pacer.Enabled() && s.DelayDepth == 0 {
		moveLines(t.code[:len(t.code)-2], from, to, w.hot, s.DelayLines)
		t.calls++
		return nil
	}
	return w.race(group, from, to, min(s.Width, g.width), s, pacer)
}

// On one CPU, lockstep threads give way to each other at random.
var takeTurns = [...]engine.Schedule{{Quantum: 1}, {Quantum: 2}, {Quantum: 5}, {Quantum: 50}}

func (g *stage) Call(thread int) error {
	_, err := g.call(thread, 1)
	return err
}

func (g *stage) Repeat(thread, n int) (engine.CallCount, error) {
	done, err := g.call(thread, n)
	return engine.CallCount{Done: done}, err
}

//go:norace
func (g *stage) call(thread, n int) (done int, err error) {
	t := g.threads[thread]
	switch {
	case t.whole != nil:
		t.state = 0
		t.whole.run(t, n)
		t.calls++
		done = n
	case g.columns:
		w := &g.workers[thread]
		if err = w.race(g.threads[thread:thread+1], 0, 1, 1, &takeTurns[w.below(len(takeTurns))], engine.Pacer{}); err == nil {
			done = 1
		}
	default:
		t.state, t.at = 0, nil
		done, err = t.call(n)
	}
	t.state = idle
	return done, err
}

func (g *stage) Tally(worker, from, to int, t *engine.Tally) error {
	return g.judges[worker].tally(from, to, t)
}

func (g *stage) EndOfCycle(ctx context.Context, state int, cycle int64, t *engine.Tally) error {
	g.view.at = state
	return g.subject.hooks.EndOfCycle(ctx, g.view, cycle, t)
}
