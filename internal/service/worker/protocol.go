package worker

// A supervisor and its worker process exchange lines of JSON over two pipes.
//
// The supervisor sends a job. The worker sends updates, and after each it waits
// for an empty line, which says that the update is committed. The worker ends the
// job with its output or an error, and then waits for the next. All the while it
// sends an empty report every heartbeatPeriod.
//
// To stop a job, the supervisor sends the reason and closes the pipe. The worker
// answers at once with a heartbeat, ends its run with that reason as the verdict,
// and exits. It also stops if the pipe closes because the supervisor has died.

import (
	"encoding/json"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Command is the argument that makes a lab binary call Main.
const Command = "__worker"

const heartbeatPeriod = time.Second

// An instruction is a line of a worker's input. It has either Job and In, or Stop.
type instruction struct {
	Job  string          `json:"job,omitempty"`
	In   json.RawMessage `json:"in,omitempty"`
	Stop *lab.Stop       `json:"stop,omitempty"`
}

// A report is a line of a worker's output. It has at most one of its fields.
type report struct {
	Update *runs.Update    `json:"update,omitempty"`
	Out    json.RawMessage `json:"out,omitempty"`
	Error  string          `json:"error,omitempty"`
}

func (r report) endsJob() bool { return r.Out != nil || r.Error != "" }

// errSignalled is the reason for a stop that has no other, such as a signal to the worker itself.
var errSignalled = lab.Stop{Status: lab.Cancelled, Message: "stopped before its end"}
