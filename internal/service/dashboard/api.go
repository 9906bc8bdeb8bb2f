package dashboard

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// The content types of answers.
const (
	jsonObject = "application/json"
	jsonLines  = "application/x-ndjson"
)

// The defaults are those of `lab history` and `lab poll`.
const (
	defaultListed      = 20
	defaultPollTimeout = 10 * time.Second
)

// api answers the calls under /api/ with the JSON that the command line prints.
type api struct{ lab Lab }

func (a api) register(routes *http.ServeMux) {
	routes.Handle("POST /api/runs", limitConcurrent(maxChanges, "submissions", a.submit))
	routes.Handle("GET /api/runs", handler(a.list))
	routes.Handle("GET /api/runs/{id}", handler(a.show))
	routes.Handle("POST /api/runs/{id}/cancel", limitConcurrent(maxChanges, "cancellations", a.cancel))
	routes.Handle("POST /api/runs/{id}/group/cancel", limitConcurrent(maxChanges, "cancellations", a.cancelGroup))
	routes.Handle("GET /api/poll", limitConcurrent(maxPolls, "polls", a.poll))
	routes.Handle("/api/", handler(unknownCall))
}

func unknownCall(_ http.ResponseWriter, r *http.Request) error {
	const calls = "POST /api/runs, GET /api/runs, GET /api/runs/ID, POST /api/runs/ID/cancel, POST /api/runs/ID/group/cancel and GET /api/poll"
	return statusErrorf(http.StatusNotFound, "%s %s is not a call; the calls are %s", r.Method, r.URL.Path, calls)
}

func (a api) submit(w http.ResponseWriter, r *http.Request) error {
	req, err := readSubmission(r)
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(r.Context(), maxWait)
	defer stop()
	queued, err := a.lab.Submit(ctx, req)
	if err != nil {
		return err
	}
	for i := range queued {
		queued[i].Script = "" // the client has it
	}
	writeRuns(w, http.StatusCreated, jsonLines, queued...)
	return nil
}

func (a api) list(w http.ResponseWriter, r *http.Request) error {
	filter, err := readFilter(r, a.lab.Store(), defaultListed)
	if err != nil {
		return err
	}
	found, err := a.lab.Store().List(r.Context(), filter)
	if err != nil {
		return err
	}
	writeRuns(w, http.StatusOK, jsonLines, found...)
	return nil
}

func (a api) show(w http.ResponseWriter, r *http.Request) error {
	id, err := readRunID(r)
	if err != nil {
		return err
	}
	run, err := getRun(r.Context(), a.lab.Store(), id)
	if err != nil {
		return err
	}
	writeRuns(w, http.StatusOK, jsonObject, run)
	return nil
}

func (a api) cancel(w http.ResponseWriter, r *http.Request) error {
	run, err := cancelRun(a.lab, r)
	if err != nil {
		return err
	}
	writeRuns(w, http.StatusOK, jsonObject, run)
	return nil
}

func (a api) cancelGroup(w http.ResponseWriter, r *http.Request) error {
	group, err := cancelGroup(a.lab, r)
	if err != nil {
		return err
	}
	writeRuns(w, http.StatusOK, jsonLines, group...)
	return nil
}

func (a api) poll(w http.ResponseWriter, r *http.Request) error {
	q := newQuery(r)
	wanted := condition.Query{
		Run:    parameter(q, "run", 0, parsePositive),
		Name:   q.text("name"),
		New:    parameter(q, "new", false, strconv.ParseBool),
		Until:  q.text("until"),
		Find:   q.text("find"),
		FailIf: q.text("fail-if"),
		For:    parameter(q, "for", 0, parseWait),
		Every:  parameter(q, "every", 0, parseWait),
	}
	timeout := parameter(q, "timeout", defaultPollTimeout, parseWait)
	group := q.text("group")
	err := q.check()
	if err != nil {
		return err
	}
	wanted.Group, err = findGroup(r.Context(), a.lab.Store(), group)
	if err != nil {
		return err
	}
	if timeout == 0 { // it asks for one check, which itself needs time
		wanted.Once = true
		timeout = maxWait
	}
	ctx, stop := context.WithTimeout(r.Context(), timeout)
	defer stop()
	answer, err := a.lab.Poll(ctx, wanted)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, answer)
	return nil
}

func writeRuns(w http.ResponseWriter, status int, contentType string, list ...runs.Run) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = formats.Runs(w, formats.JSON, list...) // it fails only if the client has gone
}
