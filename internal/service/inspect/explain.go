package inspect

import (
	"context"
	"errors"

	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// Explain returns an explanation for each set of each workload of a script. If
// a workload cannot be explained, those before it are returned with the error.
func (in *Inspector) Explain(ctx context.Context, req runs.Request, opts scripting.ExplainOptions) ([]explain.Explanation, error) {
	output, err := call(ctx, in, explainJob, req.File, explainInput{Request: req, Options: opts})
	if err != nil || output.Error == "" {
		return output.Explanations, err
	}
	// The error may be that of a hook which still runs, and which must not harm the next script.
	in.worker.Reset()
	return output.Explanations, errors.New(output.Error)
}

type explainInput struct {
	Request runs.Request
	Options scripting.ExplainOptions
}

type explainOutput struct {
	Explanations []explain.Explanation
	// Error is that of the workload after the last one explained. It travels
	// here because a job that fails returns no output.
	Error string
}

var explainJob = worker.Job[explainInput, explainOutput]{Name: "explain", Do: explainInWorker}

func explainInWorker(ctx context.Context, session *worker.Session, input explainInput) (explainOutput, error) {
	var output explainOutput
	workloads, err := session.Load(ctx, input.Request)
	if err != nil {
		return output, err
	}
	for _, workload := range workloads {
		sets, err := workload.Explain(ctx, input.Options)
		if err != nil {
			output.Error = err.Error()
			break
		}
		output.Explanations = append(output.Explanations, sets...)
	}
	return output, nil
}
