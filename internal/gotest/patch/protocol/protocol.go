// Package protocol lays out the memory that lab shares with a test binary.
//
// lab writes a [Plan] into a file and starts the binary, whose scheduler maps the
// file and keeps a [State] in it. A finding often ends the process at once, as a
// panic or a report of the race detector does. The file outlives the process, so
// lab can always read which schedule was running and which choices it had made.
//
// These files also become part of the binary's package runtime. So they hold only
// types and constants, import nothing, and avoid the names that runtime declares.
package protocol

// MemoryVariable is set in the environment of a binary that has its [Memory] as
// the file with descriptor [MemoryDescriptor]. Without it the binary runs as usual.
const (
	MemoryVariable   = "LAB_SCHEDULER"
	MemoryDescriptor = 3
)

// Memory is the whole file. Pages that nobody touches cost nothing.
type Memory struct {
	Plan  Plan
	State State
	// Planned are the switches of a replay, in the order of their keys.
	Planned [MaxSwitches]Switch
	// Made are the switches of the schedule that is running, in the order of time.
	Made  [MaxSwitches]Switch
	Trace Trace
	// Results has a line of JSON for each call of lab.Run or linear.Check that has
	// returned. An empty line comes before the first of each schedule.
	Results [MaxResults]byte
}

// The sizes of the lists in a Memory.
const (
	MaxSwitches = 1 << 16
	MaxOrigins  = 128
	MaxName     = 1024
	MaxResults  = 16 << 20
)

// A Plan says which schedules a process tries.
type Plan struct {
	Test     [MaxName]byte
	TestSize int32
	// Together makes each schedule a run of all the tests that the binary is asked for, as under go test.
	Together bool
	// Occurrence says which run of the test is searched, from 0. The others are left out. There are
	// several if TestMain calls Run again, or if a package and its external tests both have the name.
	Occurrence int64

	Seed uint64
	// First is the number of the first schedule, and Count is how many to try at most.
	// The seed and a schedule's number decide all of its random choices.
	First, Count int64
	Budget       int64 // nanoseconds of real time after which no schedule starts; 0 sets no limit
	Epoch        int64 // the fake clock's first reading, in nanoseconds since 1970
	Late         int64 // nanoseconds by which timers may get ahead of a goroutine that could run
	// Length estimates how many choices a schedule has. Strategies spread their switches over it.
	Length int64
	// Longest is the most steps that a schedule has needed to end, or 0 if none has ended.
	Longest int64

	// Replay makes the switches in Memory.Planned, and no others.
	Replay   bool
	Switches int32
	// Round, if it is not 0, is the one round in which a replay makes them. Other rounds draw their own.
	Round int64
	// Sparing uses only the strategies that make few switches.
	Sparing bool
	// Hurry lets the clock leap in any long schedule, and not only in one that is stuck.
	Hurry bool
	// TrueTime makes the time of day the true one, and every wait for a timer as long as it says.
	TrueTime bool
	// Thorough waits much longer before it calls a schedule endless or a goroutine leaked.
	Thorough bool
	// Strict counts a goroutine as leaked even if it waits on a connection within the process.
	// Otherwise its schedule's leaks are not known, since idle connections come and go by chance.
	Strict  bool
	Tracing bool
	// TraceToFailure ends the trace where the test first fails, so that later steps cannot push that out of it.
	TraceToFailure bool

	// A process stops after a schedule that does not leak from each origin in Usual,
	// or that leaks from one that is in neither list.
	Usual, Ignored Origins
}

// Origins is a set of places where goroutines are started, each given by its site's id.
type Origins struct {
	Count int32
	IDs   [MaxOrigins]uint32
}

// A Switch is one departure from the plain schedule. In that schedule a goroutine
// runs until it blocks or yields, and then the one that has been ready longest runs.
type Switch struct {
	// Key names the moment: which goroutine has come to which operation for which time.
	Key uint64
	// To is the id of the goroutine that runs next, or 0 for the one that has been ready longest.
	To uint32
	// Preempts says that the goroutine could have gone on. If it is not set, and yet the
	// goroutine can go on, the switch is put off until it blocks.
	Preempts bool
	// Suspends says that the goroutine then waits until no other can run. One such switch
	// does the work of hundreds, where the others hand the turn back and forth meanwhile.
	Suspends bool
	// Delay is how many nanoseconds pass first.
	Delay int64
}

// Keys and goroutine ids are hashes, cut to these sizes to keep replay tokens short.
const (
	KeyBits = 40
	IDBits  = 24
)

// A State is what a process has done so far.
type State struct {
	Phase   Phase
	Outcome Outcome
	Uses    Uses
	Skipped bool // the test called Skip in every schedule
	Ran     bool // the test or one of its subtests matched the pattern
	// Hurried says that the clock has leapt in this schedule only because of Plan.Hurry.
	Hurried bool
	// Computing is the stack, in Trace.Text, of a goroutine that has run for long without a step. It is 0 if there is none.
	Computing uint32

	Occurrences int64 // how often the process has come to the test

	Ended  int64 // how many schedules have come to their end
	Number int64 // of the latest schedule to start
	Length int64 // the estimate that it used
	// Epoch is the Plan.Epoch with which a new process would start it at the same fake time.
	Epoch int64
	// Steps, Choices and Draws count its steps, those at which something else could
	// have run, and its draws of map orders, random numbers and select cases.
	Steps, Choices, Draws int64
	Switches              int64 // how many it has made; only MaxSwitches of them are kept
	Rounds                int64 // how many it has started; Switches leaves out those of all but the last
	// Progress grows with each step of the test's goroutines, over all schedules.
	Progress int64
	Ports    int64 // how many sockets the schedules have opened

	// Leaked are the origins of the goroutines that the latest schedule left for ever.
	// They are not known if one of its goroutines was still busy or waiting for the outside.
	Leaked     Origins
	LeaksKnown bool

	ResultsSize   int64 // how much of Memory.Results is in use
	ResultsNumber int64 // of the latest schedule to have added to it

	NextLength int64 // for the next process's Plan.Length
	Longest    int64 // for its Plan.Longest
	// FirstUse says that some operation ran in the process's first schedule and in no later one.
	FirstUse  bool
	Searching int64 // nanoseconds of real time since the first schedule began
}

// A Phase is the part of its life that a process is in.
type Phase uint8

// The phases. Those from Testing to Lingering repeat for each schedule.
const (
	NotStarted  Phase = iota
	SettingUp         // init functions and TestMain
	Testing           // the test function, its subtests and its cleanups
	Finishing         // the goroutines that the test left run until they block
	Lingering         // time leaps ahead, to see which of them ever end
	TearingDown       // the rest of TestMain
)

// An Outcome says why the scheduler stopped a process or its search.
type Outcome uint8

// The outcomes. A process that crashes has NoOutcome.
const (
	NoOutcome  Outcome = iota
	Completed          // the plan's schedules are done, the leaks differ, or the process has grown enough
	TestFailed         // the test reported a failure
	Deadlocked         // nothing can run
	Endless            // goroutines run, but get nowhere
	TooLong            // a hurried schedule is still running, and must be judged at the true pace
)

// Uses is the set of things outside the scheduler's control that a process has used.
type Uses uint8

// The members of Uses.
const (
	UsesFiles     Uses = 1 << iota
	UsesFileTimes      // it asked when a file was changed, which the system tells by the true clock
	UsesNetwork
	UsesProcesses
	UsesCgo
	UsesBlockingCalls // a system call or a C function took long, so others ran meanwhile
	UsesPreemption    // a goroutine computed for long, so others ran meanwhile
)
