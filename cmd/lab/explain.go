package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/contentionlab/contentionlab/internal/worker"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
	"github.com/urfave/cli/v2"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "list every possible outcome and fault of one cycle, and show how one comes about",
		ArgsUsage: "SCRIPT...",
		Description: "A model tries every schedule, by plain interleaving and with x86's store buffers. Nothing is stored.\n" +
			"The exit status is 1 if a forbidden outcome or a fault is possible, or the search is incomplete.\n\n" +
			"Examples:\n" +
			"  lab examples three_threads | lab explain - --outcome 1_1_0\n" +
			"  lab explain tests/*.litmus --json",
		Flags: append([]cli.Flag{
			parsedFlag("outcome", "show a shortest schedule that gives the outcome with this `KEY`", parseKey),
			parsedFlag("duration", "search each workload for at most this `TIME` (default: 10s)", parseDuration),
		}, requestFlags("mode", "threads", "set", "seed", "stall")...),
		Action: explainScripts,
	}
}

func parseKey(text string) (string, error) {
	if text == "" {
		return "", errors.New("it must be a key, such as 1_1_0")
	}
	return text, nil
}

// A question asks a worker to explain scripts.
type question struct {
	Requests []runs.Request
	Outcome  string
	Budget   time.Duration
	JSON     bool
}

// An explained is a script's answer, ready to print.
type explained struct {
	Lines     []byte // with --json
	Documents []report.Document
	Exit      exit
	Error     string
}

// A worker takes many scripts, since starting one costs more than a litmus test does.
const (
	mostPerWorker = 256
	workerTurn    = 500 * time.Millisecond
)

// explainJob answers for the first scripts of a question. It stops after its
// turn, so that answers are printed as they come, and after an error, which may
// have left a script running.
var explainJob = worker.Job[question, []explained]{Name: "explain", Do: func(ctx context.Context, s *worker.Session, q question) (answers []explained, _ error) {
	began := time.Now()
	for _, req := range q.Requests {
		var a explained
		if err := a.explain(ctx, s, q, req); err != nil {
			a.Exit, a.Error = exitFault, worker.Blame(req.File, err).Error()
		}
		if answers = append(answers, a); a.Error != "" || time.Since(began) > workerTurn {
			break
		}
	}
	return answers, nil
}}

func (a *explained) explain(ctx context.Context, s *worker.Session, q question, req runs.Request) error {
	req.Settings.Duration = 0 // the flag is the model's budget, not the length of a set
	workloads, err := s.Load(ctx, req)
	if err != nil {
		return err
	}
	opts := scripting.ExplainOptions{Budget: q.Budget, Outcome: q.Outcome, Witnesses: q.JSON && q.Outcome == ""}
	for _, w := range workloads {
		sets, err := w.Explain(ctx, opts)
		if err != nil {
			return err
		}
		for _, e := range sets {
			if err := a.add(q, e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *explained) add(q question, e explain.Explanation) error {
	if e.Faulty() || !e.Complete {
		a.Exit = exitFailed
	}
	switch {
	case q.JSON:
		lines := bytes.NewBuffer(a.Lines)
		err := json.NewEncoder(lines).Encode(e)
		a.Lines = lines.Bytes()
		return err
	case q.Outcome != "":
		a.Documents = append(a.Documents, report.Cause(e, q.Outcome))
	default:
		a.Documents = append(a.Documents, report.Explanation(e))
	}
	return nil
}

// explainScripts goes on after a script that does not load, and returns the gravest exit.
func explainScripts(c *cli.Context) error {
	requests, err := requestsOf(c)
	if err != nil {
		return err
	}
	q := question{Outcome: get[string](c, "outcome"), Budget: get[time.Duration](c, "duration"), JSON: c.Bool("json")}
	worst, most, printed := exitOK, mostPerWorker, false
	for len(requests) > 0 {
		q.Requests = requests[:min(len(requests), most)]
		answers, err := callJob(c, explainJob, q)
		switch {
		case c.Err() != nil:
			return exitStopped
		case err != nil && len(q.Requests) > 1: // the worker died; one script at a time shows of which
			most = 1
			continue
		case err != nil:
			answers = []explained{{Exit: exitFault, Error: worker.Blame(requests[0].File, err).Error()}}
		}
		for _, a := range answers {
			if err := a.print(c, printed); err != nil {
				return err
			}
			worst, printed = max(worst, a.Exit), printed || a.Documents != nil
		}
		requests = requests[len(answers):]
	}
	return worst
}

func (a *explained) print(c *cli.Context, follows bool) error {
	for i, d := range a.Documents {
		if follows || i > 0 {
			fmt.Fprintln(c.App.Writer)
		}
		if err := d.WriteText(c.App.Writer); err != nil {
			return err
		}
	}
	if a.Error != "" {
		defer say(c.App.ErrWriter, "lab: "+a.Error)
	}
	_, err := c.App.Writer.Write(a.Lines)
	return err
}
