package model

import (
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A memoryModel is an assumption about the order in which accesses take effect.
// To add one, implement [memory], write its two functions, and list it below.
type memoryModel struct {
	name explain.Model
	// search calls report with one or more searches, all of whose findings are possible.
	// Unless it returns an error, the model allows nothing but those and the findings of
	// SC. So it need not search where it can add nothing to those.
	search func(p *program, b *budget, report func(*search)) error
	// forWalks returns the memory on which to take random walks (walk.go), or nil if it can add nothing to SC.
	forWalks func(p *program) func(*machine) memory
	// reordering says what the model allows that SC does not, to follow the words
	// "a reordering, in which". It is empty for SC.
	reordering string
}

// memoryModels has the models, strongest first. Arm does not allow all that TSO does,
// since it keeps a release before a later sequentially consistent load.
var memoryModels = []*memoryModel{
	{name: explain.SC, search: searchSC, forWalks: scForWalks},
	{name: explain.TSO, search: searchTSO, forWalks: tsoForWalks, reordering: "a load goes ahead of a store that is still in its buffer"},
	{name: explain.Arm, search: searchArm, forWalks: armForWalks, reordering: "an access takes effect ahead of an earlier one, as Arm allows"},
}

// A memory gives one machine's accesses and fences their meaning under a memory model.
//
// There is one main memory, which all threads see alike ([machine.read] and
// [machine.write]). A weak memory lets a thread go past an access that has not taken
// effect there yet. Such an access is pending. The memory keeps it, sets
// [thread.pending] while it has any, and completes it by a later move of the thread's
// memory agent (see [agent]). Arm's memory works the other way round, and lets accesses
// take effect early. It sets the same flag while it keeps anything for a thread.
//
// A thread with nothing pending has no state in the memory and passes any barrier. So
// the methods with Pending in their names are called only for threads that have some.
type memory interface {
	// These are about a thread's next instruction, which is a fence (see [isFence]) or
	// of the class ir.Access with its index in range.

	// visibility says whether the instruction needs a move of its own.
	visibility(t *thread) visibility
	// choices returns in how many ways it can go now, which is 0 if it has to wait.
	choices(t *thread) int64
	// perform carries it out in one of those ways, and ends with [machine.finish].
	perform(t *thread, choice int64)

	// These are about a thread's pending accesses.

	// pendingChoices returns in how many ways one of them can take effect now.
	pendingChoices(t *thread) int64
	// completePending makes one take effect, and records an event.
	completePending(t *thread, choice int64)
	// pendingBlocksSync reports whether they hold up a step of a Sync operation that writes.
	pendingBlocksSync(t *thread) bool
	// encodePending appends them to a key. Nothing in it may tell which thread this is.
	encodePending(key []byte, t *thread) []byte
	// decodePending sets them from the start of a key, and returns how many bytes it read.
	decodePending(key []byte, t *thread) int

	// These serve stubborn sets.

	// nextStep returns the shared cells that an agent's next step uses, and the agents
	// of the same thread whose moves can enable or change that step. The agent is a memory
	// agent, or a running thread that is at a fence or at an instruction with a cell.
	nextStep(a agent) (footprint, agentSet)
	// pendingEffects returns the cells that the pending accesses will use, and the agents
	// of which one must move before the thread next changes main memory.
	pendingEffects(t *thread) (footprint, agentSet)

	// These serve witnesses.

	// arrange tells an arranger what the events of its trace depend on, and returns
	// them in the order that it gives.
	arrange(a *arranger) []event
	// annotate gives the events that show a reordering their words.
	annotate(events []event)
	// reorderings returns the pairs of accesses that a fence would have to keep in
	// order, to rule out a schedule.
	reorderings(s *schedule) []reordering
}

// A visibility says how other threads can observe or affect a step.
type visibility uint8

const (
	// They cannot, so the step runs at once as part of the move before it.
	invisible visibility = iota
	// The step only leaves an access pending. It too can run at once, since they see
	// nothing until the access completes.
	deferred
	// They can, or the step has to wait. It needs a move of its own.
	visible
)

// A reordering is two accesses of a thread, of which the later in its code took effect first.
type reordering struct{ earlier, later event }

// isFence reports whether an instruction that has no cell orders accesses.
func isFence(in *ir.Instr) bool { return in.Op == ir.Fence || isFullFence(in) }

// isFullFence reports whether an instruction that has no cell is a full barrier. A sleep
// is one, because it enters Go's scheduler, which takes locks. A sleep for no time
// returns at once, so one whose length is not a constant cannot be counted on.
func isFullFence(in *ir.Instr) bool {
	return in.Op == ir.Fence && in.Order == ir.SeqCst || in.Op == ir.Sleep && !in.A.IsReg && in.A.Const > 0
}
