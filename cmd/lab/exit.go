package main

import (
	"fmt"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// An exit is an exit status. A command that has already printed its result returns
// one as its error. Any other error is printed, and the status is then exitFault.
type exit int

// Of several statuses, a command exits with the highest.
const (
	exitOK      exit = 0
	exitFailed  exit = 1   // a verdict against the workload, or a poll that timed out
	exitFault   exit = 2   // wrong usage, a script that does not load, a limit, a store fault
	exitNever   exit = 3   // a poll's condition can no longer be met
	exitStopped exit = 130 // cancelled or interrupted; what shells report for Ctrl-C
)

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// exitOf returns the highest exit of the runs.
func exitOf(ended []runs.Run) exit {
	highest := exitOK
	for _, run := range ended {
		highest = max(highest, exitOfStatus(run.Status))
	}
	return highest
}

func exitOfStatus(status lab.Status) exit {
	switch status {
	case lab.Passed:
		return exitOK
	case lab.Failed, lab.Hung, lab.Inconclusive:
		return exitFailed
	case lab.Cancelled, lab.Interrupted:
		return exitStopped
	case lab.Errored, lab.Queued, lab.Running: // a store fault can leave a run unfinished
		return exitFault
	}
	panic("unknown status " + status)
}
