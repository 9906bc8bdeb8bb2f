// Package explain holds what a model says one cycle of a workload can do.
// Nothing in it is an observation.
package explain

import (
	"fmt"
	"slices"
)

// A Model is an assumption about the order in which memory accesses take effect.
type Model string

// The models, strongest first.
const (
	SC  Model = "sc"  // plain interleaving
	TSO Model = "tso" // store buffers, as on x86
	Arm Model = "arm" // ARMv8
)

// Models returns the models from the strongest down to one.
func Models(weakest Model) []Model {
	all := []Model{SC, TSO, Arm}
	return all[:slices.Index(all, weakest)+1]
}

// An Explanation lists what one cycle can do at one thread count.
type Explanation struct {
	Name          string   `json:"name"`
	Threads       int      `json:"threads"`
	OutcomeFields []string `json:"outcome_fields"`
	// Model is the weakest machine that the workload must be right on. It is empty
	// in a run that was stored before there was a choice, and then stands for TSO.
	Model Model `json:"model,omitempty"`
	// Complete is whether what the explanation leaves out is impossible on every
	// machine down to Model. If it is false, Incomplete says why.
	Complete   bool   `json:"complete"`
	Incomplete string `json:"incomplete,omitempty"`
	// KeptState says that the workload's later cycles start from what this one
	// leaves. They may do what the explanation leaves out, even if it is complete.
	KeptState bool `json:"kept_state,omitempty"`
	// MayCount says that the workload may call lab.count, so a run may have further keys.
	MayCount bool `json:"may_count,omitempty"`
	// Deadlock is whether the threads can be stuck for good, blocked or spinning.
	Deadlock  bool      `json:"deadlock"`
	Outcomes  []Outcome `json:"outcomes"` // in the order of their keys
	Faults    []Fault   `json:"faults,omitempty"`
	States    int       `json:"states"`              // how many the model visited
	Unchecked []string  `json:"unchecked,omitempty"` // what the model knows nothing of

	// Races has one for each field and pair of lines. RacesComplete is whether there are
	// no more. It is false for a litmus test, in which nothing is a data race.
	Races         []Race `json:"races,omitzero"`
	RacesComplete bool   `json:"races_complete,omitempty"`
	// WeakOrders says that threads share an atomic access that is not sequentially consistent.
	WeakOrders bool `json:"weak_orders,omitempty"`

	// Fairness is what the scheduler must do for every cycle to end. It is set
	// only if the explanation is complete and has no faults.
	Fairness Fairness `json:"fairness,omitempty"`
	// Livelock is one that the model has found. Fairness is then [FairTiming].
	Livelock *Livelock `json:"livelock,omitempty"`
	// RuledOut has the keys and faults that the workload expects and that no cycle of any of
	// its sets can give. All sets of a workload have the same list.
	RuledOut []string `json:"ruled_out,omitempty"`
}

// Fairness is an assumption about the scheduler.
type Fairness string

// The assumptions, from the least to the most that is asked.
const (
	// AnySchedule says that no thread can go round a loop for ever, whatever the schedule.
	AnySchedule Fairness = ""
	// FairTurns says that a thread can wait in a loop, as in a spin wait. Every such
	// loop ends if each thread that can run gets its turn, and lab.random gives each
	// of its values sooner or later.
	FairTurns Fairness = "turns"
	// FairTiming says that every loop can end, but that turns may not be enough:
	// the threads must also fall out of step. A livelock is possible if
	// [Explanation.Livelock] is set, and otherwise has not been ruled out.
	FairTiming Fairness = "timing"
)

// A Livelock is a schedule that can repeat for ever, in which every thread that
// can run keeps moving and none gets on. It is no [Fault], because another
// schedule leads out of it, and real threads seldom stay in step for long.
type Livelock struct {
	Message string   `json:"message"` // a line for each thread, with file and line
	Model   Model    `json:"model"`
	Witness *Witness `json:"witness"` // the way in, a remark, and then the steps that repeat
}

// An Outcome is one that a cycle can have, with the weakest assumption that it needs.
type Outcome struct {
	Key     string   `json:"key"`
	Model   Model    `json:"model"`
	Grade   string   `json:"grade,omitempty"` // a lab.Grade
	Witness *Witness `json:"witness"`         // nil if it was not asked for, or there are too many
}

// Forbidden reports whether the workload forbids the outcome.
func (o Outcome) Forbidden() bool { return o.Grade == "forbidden" }

// A Fault is a way for a cycle to end with no outcome, or not to end.
type Fault struct {
	Kind    Kind     `json:"kind"`
	Message string   `json:"message"` // with file and line
	Model   Model    `json:"model"`
	Grade   string   `json:"grade,omitempty"` // a lab.Grade, if the workload grades such faults
	Witness *Witness `json:"witness"`         // nil if there are too many
}

// Unwanted reports whether the workload neither expects nor allows the fault.
func (f Fault) Unwanted() bool { return f.Grade == "" || f.Grade == "forbidden" }

// A Race is two accesses to a cell, at least one a write and at least one plain,
// that happens-before does not order. It is no [Fault] unless the workload forbids it.
type Race struct {
	Field   string   `json:"field"`
	Lines   [2]int   `json:"lines"` // the lesser first
	Model   Model    `json:"model"`
	Grade   string   `json:"grade,omitempty"` // a lab.Grade, if the workload grades races
	Witness *Witness `json:"witness"`         // nil if there are too many
}

// Forbidden reports whether the workload forbids races.
func (r Race) Forbidden() bool { return r.Grade == "forbidden" }

// Place spells the lines: "lines 5 and 9", or "line 5" if two threads race on one.
func (r Race) Place() string {
	if r.Lines[0] == r.Lines[1] {
		return fmt.Sprint("line ", r.Lines[0])
	}
	return fmt.Sprintf("lines %d and %d", r.Lines[0], r.Lines[1])
}

// A Kind says what goes wrong in a Fault.
type Kind string

// The kinds of fault.
const (
	Deadlock    Kind = "deadlock"     // every unfinished thread is blocked
	EndlessWait Kind = "endless wait" // a thread loops, and nothing can end its loop
	Failure     Kind = "failure"      // a failed assertion, a bad index, misuse of a lock
)

// A Witness is a schedule that leads to an outcome or a fault.
type Witness struct {
	Threads []string `json:"threads"` // a heading for each, in the order of their ids
	Steps   []Step   `json:"steps"`
	// Fences and Orders are the cures that Cause names.
	Fences []Fence `json:"fences,omitempty"`
	Orders []Order `json:"orders,omitempty"`
	// Cause is one sentence: an ordinary interleaving, or a reordering and its cure.
	Cause string `json:"cause"`
}

// A Step is something that one thread does.
type Step struct {
	Thread int `json:"thread"` // its id; 0 for a remark that belongs to no thread
	// File is set where the steps of a timeline are not all in the workload's script.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Source is the text of the line, in the first step that has it.
	Source string `json:"source,omitempty"`
	// Calls has the calls of helpers that led to the line, outermost first.
	Calls  []Call `json:"calls,omitempty"`
	Action string `json:"action"` // "reads s.x = 0"
	// Buffered marks the steps that show a reordering: a store that waits in a buffer, its arrival
	// in memory and a load that misses it; or, on Arm, an access that takes effect early or late.
	Buffered bool `json:"buffered,omitempty"`
	// Racing marks the two accesses of a race.
	Racing bool `json:"racing,omitempty"`
}

// A Call is a line that calls a helper.
type Call struct {
	File   string `json:"file,omitempty"` // as in a Step
	Line   int    `json:"line"`
	Source string `json:"source,omitempty"` // as in a Step
}

// A Fence belongs in an actor right after the access on one line, and before that on another.
type Fence struct {
	Actor  string `json:"actor"`
	After  int    `json:"after"`
	Before int    `json:"before"`
	Order  string `json:"order,omitempty"` // the argument of lab.fence; empty for a full fence
}

// An Order is the memory order that a line's access to a field should have.
type Order struct {
	Actor string `json:"actor"`
	Line  int    `json:"line"`
	Field string `json:"field"`
	Order string `json:"order"`
}

// Outcome returns the outcome with the key, if the explanation lists it.
func (e *Explanation) Outcome(key string) (Outcome, bool) {
	i := slices.IndexFunc(e.Outcomes, func(o Outcome) bool { return o.Key == key })
	if i < 0 {
		return Outcome{}, false
	}
	return e.Outcomes[i], true
}

// Faulty reports whether a cycle can reach an unwanted fault or a forbidden outcome.
func (e *Explanation) Faulty() bool {
	return slices.ContainsFunc(e.Faults, Fault.Unwanted) || slices.ContainsFunc(e.Outcomes, Outcome.Forbidden)
}

// HasForbiddenRace reports whether the workload has a race, and forbids that.
func (e *Explanation) HasForbiddenRace() bool { return slices.ContainsFunc(e.Races, Race.Forbidden) }

// SequentiallyConsistent reports whether the cycle is known to have no race and no weak
// order. It then does only what plain interleaving does, on every CPU and with every compiler.
func (e *Explanation) SequentiallyConsistent() bool {
	return e.RacesComplete && len(e.Races) == 0 && !e.WeakOrders
}

// Passes reports whether the explanation finds nothing wrong: it is complete, is
// not faulty, has no forbidden race, and rules out no expected outcome. If not, `lab explain` exits with 1.
func (e *Explanation) Passes() bool {
	return e.Complete && !e.Faulty() && !e.HasForbiddenRace() && len(e.RuledOut) == 0
}
