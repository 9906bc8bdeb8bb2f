package inspect

import (
	"context"

	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// A Script is one that loads and compiles.
type Script struct {
	Workloads []worker.Outline
	Lua       string // its text, or the translation of a litmus file
}

// Check loads and compiles a script.
func (in *Inspector) Check(ctx context.Context, req runs.Request) (Script, error) {
	return call(ctx, in, checkJob, req.File, req)
}

var checkJob = worker.Job[runs.Request, Script]{Name: "check", Do: checkInWorker}

func checkInWorker(ctx context.Context, session *worker.Session, req runs.Request) (Script, error) {
	workloads, err := session.Describe(ctx, req)
	if err != nil {
		return Script{}, err
	}
	lua, err := scripting.Translate(req.File, req.Script)
	return Script{Workloads: workloads, Lua: lua}, err
}
