// Package timeline turns the trace of a schedule into the story of its fault.
//
// Read the files in this order:
//
//	stack.go    which frames of a stack are the user's
//	history.go  from the trace's events to steps
//	objects.go  who holds each lock, and which steps depend on which
//	fault.go    the step at which a test fails, panics or exits
//	race.go     the two accesses of a race
//	hang.go     the waits and loops that never end
//	choose.go   which steps are shown
//	source.go   the source's own names for things
//	action.go   the words for a step
//	story.go    headings, the message and the cause
//	excerpt.go  the source around the steps
//	output.go   the process's output, without noise
package timeline

import (
	"fmt"
	"path/filepath"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A Kind says what went wrong in a schedule.
type Kind string

// The kinds of fault.
const (
	Failure  Kind = "failure"  // the test failed, or ended its process
	Panic    Kind = "panic"    // a goroutine panicked, or the runtime gave up
	Race     Kind = "race"     // the race detector reported
	Deadlock Kind = "deadlock" // the test can never end
	Endless  Kind = "endless"  // it spins without end
	Leak     Kind = "leak"     // it ended, and left a goroutine that never will
)

// A Case is a schedule that met a fault.
type Case struct {
	Kind   Kind
	Test   string
	Dir    string // the package's folder
	GOROOT string
	Trace  *protocol.Trace
	Phase  protocol.Phase // in which the fault came
	Leak   uint32         // the origin of the leaked goroutines
	Output string         // all that the process printed
	End    string         // "the process exited with status 2"
}

// A Story says what happened in a Case.
type Story struct {
	// Kind is the Case's, unless the trace shows that another fits better.
	Kind     Kind
	Message  string
	Threads  []string
	Steps    []explain.Step
	Cause    string
	Excerpts []runs.Excerpt
	Output   string // what is worth showing of the Case's
}

// Tell makes the story of a case.
func Tell(c Case) Story {
	h := readHistory(c)
	var f fault
	switch c.Kind {
	case Failure:
		f = h.findFailure()
	case Panic:
		f = h.findPanic()
	case Race:
		f = h.findRace()
	case Deadlock, Endless, Leak:
		f = h.findHang()
	default:
		panic(fmt.Sprintf("timeline: unknown kind %q", c.Kind))
	}
	return h.tell(f, h.choose(f))
}

// Place returns the file and line of the innermost call in a stack that is in the user's code.
func Place(trace *protocol.Trace, stack uint32, goroot string) string {
	user := newStack(parseFrames(textAt(trace, stack)), goroot).user
	if len(user) == 0 {
		return "a line of the standard library"
	}
	return fmt.Sprintf("%s:%d", filepath.Base(user[0].file), user[0].line)
}
