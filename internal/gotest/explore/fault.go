package explore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
	"github.com/contentionlab/contentionlab/internal/gotest/timeline"
)

// A fault is what went wrong in a process. The zero fault means that nothing did.
type fault struct {
	kind timeline.Kind
	// detail tells one fault of a kind from another, so that shrinking keeps to the same one.
	detail string
}

var (
	crashLine   = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	failurePart = regexp.MustCompile(`(?s)--- FAIL: .*?\n\s+(\S+\.go:\d+): `)
	numbers     = regexp.MustCompile(`0x[0-9a-f]+|\d+`)
)

// fault returns what went wrong in the process's last schedule. A leak counts only if it
// is from the given origin. Without the process's output, a crash looks like a failure.
func (e exit) fault(leak uint32) fault {
	// TestMain may object to what many schedules, or the earlier tests, have left behind.
	excused := e.Phase == protocol.TearingDown && (e.Ended > 1 || e.company == AfterEarlier) && e.Outcome != protocol.TestFailed
	switch {
	case e.stalled || e.Phase == protocol.Lingering:
		return fault{}
	case excused:
	case e.Outcome == protocol.Deadlocked:
		return fault{kind: timeline.Deadlock}
	case e.Outcome == protocol.Endless || e.Outcome == protocol.TooLong:
		return fault{kind: timeline.Endless}
	case e.Outcome != protocol.TestFailed && e.code == raceExitCode:
		return fault{kind: timeline.Race}
	case e.Outcome != protocol.TestFailed && e.code != 0 && crashLine.MatchString(e.output):
		return fault{timeline.Panic, numbers.ReplaceAllString(crashLine.FindString(e.output), "")}
	case e.Outcome == protocol.TestFailed || e.code != 0 || e.Phase == protocol.Testing:
		var place string
		if match := failurePart.FindStringSubmatch(e.output); match != nil {
			place = match[1]
		}
		return fault{timeline.Failure, place}
	}
	if leak != 0 && e.LeaksKnown && slices.Contains(e.leaked(), leak) {
		return fault{kind: timeline.Leak}
	}
	return fault{}
}

func (e exit) leaked() []uint32 { return slices.Clone(e.Leaked.IDs[:e.Leaked.Count]) }

// outsideCauses says in words what a test has used that the scheduler does not control.
func outsideCauses(uses protocol.Uses) string {
	var causes []string
	add := func(use protocol.Uses, cause string) {
		if uses&use != 0 {
			causes = append(causes, cause)
		}
	}
	add(protocol.UsesFiles|protocol.UsesFileTimes, "uses files")
	add(protocol.UsesNetwork, "uses the network")
	add(protocol.UsesProcesses, "runs child processes")
	add(protocol.UsesCgo, "calls C code")
	if uses&(protocol.UsesProcesses|protocol.UsesCgo) == 0 {
		add(protocol.UsesBlockingCalls, "makes system calls that block")
	}
	add(protocol.UsesPreemption, "computes for a long time without synchronising")
	return strings.Join(causes, " and ")
}
