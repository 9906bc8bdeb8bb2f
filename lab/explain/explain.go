// Package explain holds what a model says one cycle of a workload can do.
// Nothing in it is an observation.
package explain

import "slices"

// A Model is an assumption about the order in which memory accesses take effect.
type Model string

// The models, strongest first.
const (
	SC  Model = "sc"  // plain interleaving
	TSO Model = "tso" // store buffers, as on x86
	Arm Model = "arm" // ARMv8
)

// An Explanation lists what one cycle can do at one thread count.
type Explanation struct {
	Name          string   `json:"name"`
	Threads       int      `json:"threads"`
	OutcomeFields []string `json:"outcome_fields"`
	// Complete is whether what the explanation leaves out is impossible under
	// both models. If it is false, Incomplete says why.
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
	Fences  []Fence  `json:"fences,omitempty"` // under TSO, those that Cause names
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
	// Buffered marks a store that waits in a buffer, its arrival in memory, and a load that misses it.
	Buffered bool `json:"buffered,omitempty"`
}

// A Call is a line on which a script calls a helper.
type Call struct {
	Line   int    `json:"line"`
	Source string `json:"source,omitempty"` // as in a Step
}

// A Fence belongs in an actor right after the store on one line, and before the load on another.
type Fence struct {
	Actor  string `json:"actor"`
	After  int    `json:"after"`
	Before int    `json:"before"`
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

// Passes reports whether the explanation finds nothing wrong: it is complete, is
// not faulty, and rules out no expected outcome. If not, `lab explain` exits with 1.
func (e *Explanation) Passes() bool {
	return e.Complete && !e.Faulty() && len(e.RuledOut) == 0
}
