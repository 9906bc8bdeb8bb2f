package worker

import (
	"context"
	"maps"
	"reflect"
	"runtime/metrics"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// maxKeptLog bounds the bytes of a top level's printed lines that are kept. A
// script that prints more is loaded again for each of its runs.
const maxKeptLog = 1 << 20

// A Session is where jobs load scripts. It outlives a job that succeeds.
type Session struct {
	funcs      map[string]scripting.Func
	ownProcess bool // this process exists only to do jobs

	outbox *outbox       // that of the job in progress
	script *loadedScript // the last one that was loaded
}

// A loadedScript is a script's workloads, and what it printed while they were made.
type loadedScript struct {
	request   runs.Request
	workloads []*scripting.Workload
	log       []string
	logBytes  int
	loaded    bool // the top level has returned

	heapAtLoad int64 // bytes

	// outbox is that of the last job to use the script. A hook that was given up
	// on may still be running, and must not write to the job of another script.
	outbox atomic.Pointer[outbox]
}

// Load returns the workloads of a script, whose output goes to the job's caller.
// If the last job loaded the same script, Load only repeats what its top level
// printed. Package scripting keeps the runs of a suite from affecting each other.
func (s *Session) Load(ctx context.Context, req runs.Request) ([]*scripting.Workload, error) {
	if s.script != nil && s.script.logBytes <= maxKeptLog && sameScript(s.script.request, req) {
		s.script.outbox.Store(s.outbox)
		for _, line := range s.script.log {
			s.outbox.print(line)
		}
		return s.script.workloads, nil
	}
	s.script = nil
	script := &loadedScript{request: req}
	script.outbox.Store(s.outbox)
	workloads, err := scripting.Load(ctx, req, scripting.Options{Funcs: s.funcs, Print: script.print, Record: script.record})
	if ctx.Err() != nil {
		return nil, inFile(req.File, context.Cause(ctx))
	}
	if err != nil {
		return nil, err
	}
	script.workloads = workloads
	script.loaded = true
	script.heapAtLoad = heapBytes()
	s.script = script
	return workloads, nil
}

// heapBytes returns the bytes that objects hold, dead or alive.
func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func (l *loadedScript) print(line string) {
	if !l.loaded {
		l.logBytes += itemOverhead + len(line)
		if l.logBytes <= maxKeptLog {
			l.log = append(l.log, line)
		}
	}
	l.outbox.Load().print(line)
}

func (l *loadedScript) record(r runs.Record) { l.outbox.Load().record(r) }

// sameScript reports whether two requests load the same workloads.
func sameScript(a, b runs.Request) bool {
	if !maps.Equal(a.Params, b.Params) {
		return false
	}
	// The index only chooses among the workloads. DeepEqual would tell a nil map
	// from an empty one, which a request loses on its way through the store.
	b.Index = a.Index
	b.InSuite = a.InSuite
	b.Params = a.Params
	return reflect.DeepEqual(a, b)
}

// runJob calls do, and passes all that it puts in the session's outbox to commit.
func (s *Session) runJob(ctx context.Context, commit func(runs.Update) error, do func(ctx context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := newOutbox(stop)
	s.outbox = out
	sent := make(chan error, 1)
	go func() { sent <- out.send(commit) }()
	err := do(ctx)
	out.close()
	if commitErr := <-sent; commitErr != nil {
		return commitErr
	}
	return err
}
