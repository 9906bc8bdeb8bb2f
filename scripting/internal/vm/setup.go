package vm

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab/results"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A strategy is a way to run the threads of a set.
type strategy uint8

const (
	// wholeCalls runs the scalar interpreter, on a goroutine for each thread.
	wholeCalls strategy = iota
	// switchedCalls runs the column interpreter on one state, so that goroutines can take turns inside a call.
	switchedCalls
	// ownColumns runs the column interpreter on a batch of states, on a goroutine for each thread.
	ownColumns
	// sharedColumns is the same with a goroutine for each CPU. No thread may block, so locks and channels are polled.
	sharedColumns
)

// Each thread has its own copy of its actor's code and registers, so these bound a set's memory.
const (
	maxInstructions  = 1 << 21
	maxRegisterWords = 1 << 22 // spans narrow to stay below it
)

// newRunner prepares the states, threads and workers of a set.
func (s *subject) newRunner(setup engine.Setup, how strategy) (*runner, error) {
	instructions, registers := 0, 1
	for _, actor := range setup.Actors {
		f := &s.program.Actors[actor]
		instructions += len(f.Code)
		registers += f.Regs + len(f.Code)/4 // a guess at its constants, which take a column each too
	}
	if instructions > maxInstructions {
		return nil, results.Stop{Status: results.Errored, Message: fmt.Sprintf(
			"%d threads of these actors are past the limit of 2,097,152 instructions in a set; use fewer threads or shorter actors", len(setup.Actors))}
	}

	r := &runner{signal: setup.Signal, subject: s, strategy: how, hookState: s.state, writtenFields: make([]bool, len(s.program.Fields))}
	if s.fresh {
		r.hookState = s.newBatch(setup.States, how == sharedColumns)
	}
	r.hookState.Threads = len(setup.Actors)
	r.linker = &linker{
		program:        s.program.ForThreads(len(setup.Actors)),
		memory:         r.hookState.memory,
		width:          min(setup.States, spanWidth(registers)),
		oversubscribed: len(setup.Actors) > setup.CPUs,
		varyingLocks:   findVaryingLocks(s.program),
		constants:      map[int64]unsafe.Pointer{},
	}
	r.guards = make([]guard, (setup.States+statesPerBlock-1)/statesPerBlock)
	r.addThreads(setup)
	if how != wholeCalls {
		r.addWorkers(setup)
	}
	if s.program.Outcome != nil {
		r.readers = make([]outcomeReader, min(setup.Workers, setup.CPUs))
		for i := range r.readers {
			r.readers[i].prepare(r)
		}
	}
	return r, nil
}

// spanWidth returns the most states in a span, for a set with so many columns of registers.
func spanWidth(registers int) int {
	const (
		cachedWords = 1 << 16 // registers should fit the second-level cache beside the batch
		usefulWidth = 256     // but narrower spans would keep the race window too short
	)
	wanted := max(cachedWords/registers, usefulWidth)
	return floorPowerOfTwo(min(wanted, engine.MaxWidth, maxRegisterWords/registers))
}

// newBatch returns the first of some fresh states.
func (s *subject) newBatch(states int, polled bool) *State {
	fields := s.program.Fields
	m := newMemory(fields, states, polled)
	for field := range fields {
		m.resetField(&s.start, field, 0, states)
	}
	return &State{memory: m, written: make([]bool, len(fields))}
}

func (r *runner) addThreads(setup engine.Setup) {
	// Threads that the VM switches must be able to stop between a load and a store.
	private := privateFields(r.program, setup.Actors)
	mayJoin := func(field int) bool { return r.strategy == wholeCalls || private[field] }
	var functions []*ir.Func
	for i, actor := range setup.Actors {
		id := int64(i + 1)
		f := specialise(&r.program.Actors[actor], id)
		functions = append(functions, f)
		newThread := r.newColumnThread
		if r.strategy == wholeCalls {
			newThread = r.newScalarThread
		}
		t := newThread(r.link(f, id, mayJoin))
		t.random.Seed(setup.Seed, uint64(i))
		r.threads = append(r.threads, t)
	}
	r.planCaching(functions)
}

func (r *runner) newThread(lf *linkedFunc) *thread {
	return &thread{runner: r, code: lf.code, interrupt: make(chan struct{}, 1), state: idle}
}

func (r *runner) newScalarThread(lf *linkedFunc) *thread {
	t := r.newThread(lf)
	if end := slices.IndexFunc(lf.fused, func(fu fused) bool { return fu.op == ir.Return }); end > 0 {
		t.onlyIncrement = lf.findIncrement(0, end)
	}
	lf.markRepeats()
	lf.markDirectOps()
	lf.markShortSections()
	t.firstBundle = lf.bundles()
	return t
}

func (r *runner) newColumnThread(lf *linkedFunc) *thread {
	t := r.newThread(lf)
	t.markGuardedOps()
	firstOther := slices.IndexFunc(lf.fused, func(fu fused) bool { return fu.op != ir.Move })
	if lf.fused[firstOther].op == ir.Return {
		t.onlyMoves = lf.code[:firstOther]
	}
	// The spare room keeps other threads' data off the ring's cache lines.
	const padding = 2 * cpu.Line / int(unsafe.Sizeof(span{}))
	t.spans.ring = make([]span, r.width, r.width+padding)
	return t
}

func (r *runner) addWorkers(setup engine.Setup) {
	contended := (*contendedLines)(allocate(unsafe.Sizeof(contendedLines{})))
	r.workers = make([]worker, setup.Workers)
	for i := range r.workers {
		w := &r.workers[i]
		w.contended = contended
		w.index, w.workers = i, setup.Workers
		w.random.Seed(^setup.Seed, uint64(i)) // a stream apart from the threads'
	}
}
