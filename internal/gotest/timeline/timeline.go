// Package timeline turns the trace of a schedule into the story of its fault.
package timeline

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
	"github.com/contentionlab/contentionlab/lab/explain"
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
	Phase  protocol.Phase // in which the process ended
	Leak   uint32         // the origin of the leaked goroutines
	Output string         // all that the process printed
	End    string         // "the process exited with status 2"
}

// A Story says what happened in a Case.
type Story struct {
	// Kind is the Case's, unless the trace shows that another fits better.
	Kind    Kind
	Message string
	Threads []string
	Steps   []explain.Step
	Cause   string
	Output  string // what is worth showing of the Case's
}

// Tell makes the story of a case.
func Tell(c Case) Story {
	story := Story{Kind: c.Kind, Message: string(c.Kind), Output: c.Output}
	for number := range c.Trace.GoroutineCount {
		story.Threads = append(story.Threads, fmt.Sprint("goroutine ", number+1))
	}
	for _, event := range c.Trace.Events[:min(c.Trace.EventCount, 200)] {
		if event.Stack != 0 && event.Goroutine != 0 {
			file, line := userFrame(c.Trace, event.Stack, c.GOROOT)
			action := fmt.Sprint("operation ", event.Op)
			story.Steps = append(story.Steps, explain.Step{Thread: int(event.Goroutine), File: filepath.Base(file), Line: line, Action: action})
		}
	}
	return story
}

// Place returns the file and line of the innermost call in a stack that is in the user's code.
func Place(trace *protocol.Trace, stack uint32, _, goroot string) string {
	file, line := userFrame(trace, stack, goroot)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}

func userFrame(trace *protocol.Trace, stack uint32, goroot string) (file string, line int) {
	text, _, _ := bytes.Cut(trace.Text[stack:], []byte{0})
	for frame := range strings.Lines(string(text)) {
		parts := strings.Split(strings.TrimSpace(frame), "\t")
		if len(parts) == 3 && !strings.HasPrefix(parts[1], goroot) {
			line, _ = strconv.Atoi(parts[2])
			return parts[1], line
		}
	}
	return "", 0
}
