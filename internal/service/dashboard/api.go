package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
)

type api struct{ lab Lab }

func (a api) register(routes *http.ServeMux) {
	routes.Handle("POST /api/runs", bounded(maxChanges, "submissions", a.submit))
	routes.Handle("GET /api/runs", handler(a.list))
	routes.Handle("GET /api/runs/{id}", oneRun(withLog(a.lab)))
	routes.Handle("POST /api/runs/{id}/cancel", bounded(maxChanges, "cancellations", oneRun(a.lab.Cancel)))
	routes.Handle("GET /api/poll", bounded(maxPolls, "polls", a.poll))
	routes.Handle("/api/", handler(func(_ http.ResponseWriter, r *http.Request) error {
		return refuse(http.StatusNotFound, "%s %s is not a call; the calls are POST /api/runs, GET /api/runs, "+
			"GET /api/runs/ID, POST /api/runs/ID/cancel and GET /api/poll", r.Method, r.URL.Path)
	}))
}

// writeRuns answers as the command line does, with one object on each line.
func writeRuns(w http.ResponseWriter, status int, contentType string, rs ...runs.Run) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = formats.Runs(w, formats.JSON, rs...) // fails only if the client has gone
}

const (
	oneObject   = "application/json"
	manyObjects = "application/x-ndjson"
)

func (a api) list(w http.ResponseWriter, r *http.Request) error {
	filter, err := newForm(r).filter(20)
	if err != nil {
		return err
	}
	rs, err := a.lab.List(r.Context(), filter)
	if err == nil {
		writeRuns(w, http.StatusOK, manyObjects, rs...)
	}
	return err
}

// A getter returns a run, perhaps after doing something to it.
type getter func(ctx context.Context, id int64) (runs.Run, error)

func withLog(lab Lab) getter {
	return func(ctx context.Context, id int64) (runs.Run, error) {
		run, err := lab.Get(ctx, id)
		if err == nil {
			run.Log, err = lab.Log(ctx, id)
		}
		return run, err
	}
}

func oneRun(get getter) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		run, err := namedRun(r, get)
		if err == nil {
			writeRuns(w, http.StatusOK, oneObject, run)
		}
		return err
	}
}

// namedRun gets or cancels the run that a request's path names.
func namedRun(r *http.Request, get getter) (runs.Run, error) {
	id, err := runID(r)
	if err != nil {
		return runs.Run{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), maxWait)
	defer cancel()
	return get(ctx, id)
}

func (a api) submit(w http.ResponseWriter, r *http.Request) error {
	req, err := readRequest(r)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return refuse(http.StatusRequestEntityTooLarge, "the body is past the limit of %d MiB", maxBody>>20)
	}
	if err != nil {
		return refusal{http.StatusBadRequest, err}
	}
	req.File, req.Seed = cmp.Or(req.File, "script.lua"), cmp.Or(req.Seed, runs.NewSeed())
	ctx, cancel := context.WithTimeout(r.Context(), maxWait)
	defer cancel()
	rs, err := a.lab.Submit(ctx, req)
	if err != nil {
		return err
	}
	for i := range rs {
		rs[i].Script = "" // the client has it
	}
	writeRuns(w, http.StatusCreated, manyObjects, rs...)
	return nil
}

// readRequest takes a request in JSON, or a bare script with the rest in the
// query. No script starts with a brace, so curl's default Content-Type does no harm.
func readRequest(r *http.Request) (req runs.Request, err error) {
	body, err := io.ReadAll(transform.NewReader(r.Body, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return req, err
	}
	query := newForm(r)
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		req, err = decodeRequest(body)
	} else {
		req, err = bareRequest(string(body), query)
	}
	if err = cmp.Or(err, query.done()); err == nil && req.Script == "" {
		err = errors.New(`there is no script; send its text as the body, or as "script" in a JSON object`)
	}
	return req, err
}

func decodeRequest(body []byte) (req runs.Request, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&req); err != nil {
		return req, fmt.Errorf("%w; the body is an object with script, file, params, seed and settings", err)
	}
	if decoder.More() {
		return req, errors.New("the body goes on after its object; submit one script at a time")
	}
	return req, nil
}

func bareRequest(script string, query *form) (runs.Request, error) {
	req := runs.Request{Script: script, File: query.text("file"), Seed: uint64(read(query, "seed", 0, positive)), Params: map[string]string{}}
	for _, pair := range query.all("set") {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return req, fmt.Errorf("set: %q is not name=value", pair)
		}
		req.Params[name] = value
	}
	return req, nil
}

func (a api) poll(w http.ResponseWriter, r *http.Request) error {
	f := newForm(r)
	query := condition.Query{
		Run: read(f, "run", 0, positive), Name: f.text("name"), New: read(f, "new", false, strconv.ParseBool),
		Until: f.text("until"), Find: f.text("find"), FailIf: f.text("fail-if"),
		For: read(f, "for", 0, wait), Every: read(f, "every", 0, wait),
	}
	timeout := read(f, "timeout", 10*time.Second, wait)
	if err := f.done(); err != nil {
		return err
	}
	if query.Once = timeout == 0; query.Once {
		timeout = maxWait
	}
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	answer, err := a.lab.Poll(ctx, query)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", oneObject)
	_ = json.NewEncoder(w).Encode(answer) // fails only if the client has gone
	return nil
}
