package runs

import (
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// An Entry is one row of a history: a run, or a whole group.
type Entry struct {
	// Run is in its brief form. For a group it is the newest run.
	Run Run
	// Group is nil unless the entry stands for a group of several runs.
	Group *Group
}

// A Group sums up the runs that one command submitted.
type Group struct {
	First, Last int64 // the ids of its oldest and newest runs
	Runs        int
	Statuses    map[lab.Status]int // how many runs have each status
	Sources     int                // how many different scripts or packages its runs come from
	Mode        lab.Mode           // empty if its runs differ in mode

	// Ended is zero until every run has ended.
	Started, Ended time.Time
}
