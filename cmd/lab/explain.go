package main

import (
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/service/worker"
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

// An explained is the answer, ready to print, for the first scripts of a question.
type explained struct {
	Scripts   int
	Documents []report.Document
	// Lines is the output of --json, deflated: the pipe's own JSON would go over
	// megabytes of witnesses several times.
	Lines []byte
	Exit  exit
	Error string // of the last script
}

// A worker takes many scripts, since starting one costs more than a litmus test does.
const (
	fewestPerWorker = 16
	mostPerWorker   = 256
	mostWorkers     = 4 // at once; each may fill a script's memory
	workerTurn      = 500 * time.Millisecond
)

var explainJob = worker.Job[question, explained]{Name: "explain", Do: explainSome}

// explainSome stops after its turn, so that answers are printed as they come,
// and after an error, which may have left a script running.
func explainSome(ctx context.Context, s *worker.Session, q question) (a explained, _ error) {
	// Small searches leave so little live that the collector would run after every few.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	var packed bytes.Buffer
	lines, err := flate.NewWriter(&packed, flate.BestSpeed)
	if err != nil {
		return a, err
	}
	for began := time.Now(); a.Scripts < len(q.Requests) && a.Error == "" && time.Since(began) < workerTurn; a.Scripts++ {
		req := q.Requests[a.Scripts]
		sets, err := explainScript(ctx, s, q, req)
		for _, e := range sets {
			err = cmp.Or(err, a.add(q, e, lines))
		}
		if err != nil {
			a.Exit, a.Error = exitFault, worker.Blame(req.File, err).Error()
		}
	}
	err = lines.Close()
	a.Lines = packed.Bytes()
	return a, err
}

func explainScript(ctx context.Context, s *worker.Session, q question, req runs.Request) (all []explain.Explanation, _ error) {
	req.Settings.Duration = 0 // the flag is the model's budget, not the length of a set
	workloads, err := s.Load(ctx, req)
	if err != nil {
		return nil, err
	}
	for _, w := range workloads {
		sets, err := w.Explain(ctx, scripting.ExplainOptions{Budget: q.Budget, Outcome: q.Outcome, Witnesses: q.JSON && q.Outcome == ""})
		if err != nil {
			return all, err
		}
		all = append(all, sets...)
	}
	return all, nil
}

func (a *explained) add(q question, e explain.Explanation, lines io.Writer) error {
	if e.Faulty() || !e.Complete {
		a.Exit = exitFailed
	}
	switch {
	case q.JSON:
		return json.NewEncoder(lines).Encode(e)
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
	var shares []chan explained
	for share := range slices.Chunk(requests, max(fewestPerWorker, len(requests)/min(cpu.Usable(), mostWorkers)+1)) {
		answers := make(chan explained, len(share))
		shares = append(shares, answers)
		go q.ask(c, share, answers)
	}
	worst, gap := exitOK, ""
	for _, answers := range shares {
		for a := range answers {
			if err := a.print(c, &gap); err != nil {
				return err
			}
			worst = max(worst, a.Exit)
		}
	}
	if c.Err() != nil {
		return exitStopped
	}
	return worst
}

// ask has one worker after another explain the scripts.
func (q question) ask(c *cli.Context, requests []runs.Request, answers chan<- explained) {
	defer close(answers)
	for most := mostPerWorker; len(requests) > 0; {
		q.Requests = requests[:min(len(requests), most)]
		a, err := callJob(c, explainJob, q)
		switch {
		case c.Err() != nil:
			return
		case err != nil && len(q.Requests) > 1: // the worker died; one script at a time shows of which
			most = 1
			continue
		case err != nil:
			a = explained{Scripts: 1, Exit: exitFault, Error: worker.Blame(requests[0].File, err).Error()}
		}
		answers <- a
		requests = requests[a.Scripts:]
	}
}

// print writes the gap before each document, and sets it after the first.
func (a *explained) print(c *cli.Context, gap *string) error {
	if a.Lines != nil {
		if _, err := io.Copy(c.App.Writer, flate.NewReader(bytes.NewReader(a.Lines))); err != nil {
			return err
		}
	}
	for _, d := range a.Documents {
		fmt.Fprint(c.App.Writer, *gap)
		if err := d.WriteText(c.App.Writer); err != nil {
			return err
		}
		*gap = "\n"
	}
	if a.Error != "" {
		say(c.App.ErrWriter, "lab: "+a.Error)
	}
	return nil
}
