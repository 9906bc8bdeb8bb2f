package main

import (
	"fmt"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// An exit is the error of a command that has said all it has to say. Any other
// error is printed, and is exitFault.
type exit int

const (
	exitOK      exit = 0
	exitFailed  exit = 1   // a verdict against the workload, or a poll that timed out
	exitFault   exit = 2   // wrong usage, a script that does not load, a limit, a store fault
	exitNever   exit = 3   // a poll's condition can no longer be met
	exitStopped exit = 130 // cancelled or interrupted
)

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// exitOf returns the gravest exit of the runs.
func exitOf(ended []runs.Run) exit {
	worst := exitOK
	for _, run := range ended {
		switch run.Status {
		case lab.Passed:
		case lab.Failed, lab.Hung, lab.Inconclusive:
			worst = max(worst, exitFailed)
		case lab.Cancelled, lab.Interrupted:
			worst = exitStopped
		default:
			worst = max(worst, exitFault)
		}
	}
	return worst
}
