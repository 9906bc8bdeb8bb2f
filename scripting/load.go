package scripting

import (
	"context"
	"fmt"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// The limits of a script.
const (
	MaxSize  = 1 << 20 // bytes of text
	MaxCells = 1 << 20 // cells of state

	// maxText bounds the bytes of a name or a counted key, since every checkpoint carries them.
	maxText = 1 << 12
)

// A Func is a Go function that scripts call as lab.NAME(...), from hooks and
// from actors. Many threads call it at once, and it must not keep args. An
// error fails the run.
type Func func(args ...int64) (int64, error)

// Options connect a script to the program that runs it. Each may be nil.
type Options struct {
	Funcs  map[string]Func
	Print  func(line string) // receives what the script prints
	Record func(runs.Record) // receives what it passes to lab.record, and may block
}

// Load runs a script's top level, and returns its workloads with the request's
// settings applied. A mistake in any of them refuses all. The error is ready to
// print, with the file, the line and its text.
//
// The workloads share one Lua state, so use them one at a time.
func Load(ctx context.Context, req runs.Request, opts Options) ([]*Workload, error) {
	if req.File == "" || req.File == "-" {
		req.File = "stdin"
	}
	text, err := Translate(req.File, req.Script)
	if err != nil {
		return nil, err
	}
	return loadLua(ctx, req, text, opts)
}

// loadLua loads the Lua text that stands for the request's script.
func loadLua(ctx context.Context, req runs.Request, text string, opts Options) ([]*Workload, error) {
	s, err := newScript(req, text, opts)
	if err != nil {
		return nil, err
	}
	var workloads []*Workload
	err = s.load(ctx, func(ctx context.Context, returned *suite) error {
		chosen, err := returned.choose(req.Settings.Only)
		if err != nil {
			return err
		}
		for _, i := range chosen {
			workload, err := returned.workload(i)
			if err != nil {
				return err
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			workloads = append(workloads, workload)
		}
		return s.checkParams()
	})
	if err != nil {
		return nil, err
	}
	return workloads, nil
}

// reload returns the same workload in a Lua state of its own, in which no hook has run.
func (w *Workload) reload(ctx context.Context) (*Workload, error) {
	s, err := newScript(w.script.req, w.script.text, w.script.opts)
	if err != nil {
		return nil, err
	}
	s.quietTopLevel = true
	var reloaded *Workload
	err = s.load(ctx, func(_ context.Context, returned *suite) (err error) {
		if w.index >= len(returned.tables) {
			return fmt.Errorf("it no longer returns workload %d; its top level must give the same list each time", w.index+1)
		}
		reloaded, err = returned.workload(w.index)
		return err
	})
	if err != nil {
		return nil, err
	}
	return reloaded, nil
}
