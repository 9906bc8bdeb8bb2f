package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/duration"
	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A handler returns an error only before it has written anything.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		fail(w, r, err)
	}
}

// bounded lets only so many requests wait in a handler, and turns the next away at once.
func bounded(most int, what string, h handler) handler {
	slots := make(chan struct{}, most)
	return func(w http.ResponseWriter, r *http.Request) error {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			return h(w, r)
		default:
			w.Header().Set("Retry-After", "1")
			return refuse(http.StatusTooManyRequests, "%d %s are waiting, which is the limit; try again shortly", most, what)
		}
	}
}

// A refusal is an error with its HTTP status.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	switch {
	case errors.Is(err, runs.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, runs.ErrScript), errors.Is(err, condition.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

// fail answers a program in JSON, and a person with a page.
func fail(w http.ResponseWriter, r *http.Request, err error) {
	status := statusOf(err)
	if !isAPI(r) {
		render(w, status, "error", view{Title: http.StatusText(status), Message: err.Error()})
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()}) // fails only if the client has gone
}

// A form reads a request's query. It keeps the first fault, for done to return.
type form struct {
	values url.Values
	known  []string
	err    error
}

func newForm(r *http.Request) *form {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		err = fmt.Errorf("%w; percent-encode the query, as curl's --data-urlencode does", err)
	}
	delete(values, "token")
	return &form{values: values, err: err}
}

func (f *form) all(name string) []string {
	f.known = append(f.known, name)
	return f.values[name]
}

func (f *form) text(name string) string {
	if len(f.all(name)) > 1 && f.err == nil {
		f.err = fmt.Errorf("%s is given more than once", name)
	}
	return f.values.Get(name)
}

// read parses a parameter. One that is absent or empty has the fallback.
func read[T any](f *form, name string, fallback T, parse func(string) (T, error)) T {
	text := strings.TrimSpace(f.text(name))
	if text == "" {
		return fallback
	}
	v, err := parse(text)
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("%s: %w", name, err)
	}
	return v
}

// done returns the first fault. A parameter that nothing has read is one: a misspelt filter must not pass.
func (f *form) done() error {
	for _, name := range slices.Sorted(maps.Keys(f.values)) {
		switch {
		case f.err != nil || slices.Contains(f.known, name):
		case len(f.known) == 0:
			f.err = fmt.Errorf("%q is not a parameter; this request takes none", name)
		default:
			f.err = fmt.Errorf("%q is not a parameter; %s", name, suggest.Hint(name, "", f.known))
		}
	}
	if f.err != nil {
		return refusal{http.StatusBadRequest, f.err}
	}
	return nil
}

func (f *form) filter(limit int64) (runs.Filter, error) {
	filter := runs.Filter{
		Name: f.text("name"), Status: read(f, "status", "", runs.ParseStatus), Before: read(f, "before", 0, positive),
	}
	if limit = read(f, "limit", limit, positive); limit > maxListed {
		return filter, refuse(http.StatusBadRequest, "limit: the most is %d; get the next page with before=ID", maxListed)
	}
	filter.Limit = int(limit)
	return filter, f.done()
}

func positive(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a whole number above 0", text)
	}
	return n, nil
}

func wait(text string) (time.Duration, error) {
	d, err := duration.Parse(text)
	if err != nil || d > maxWait {
		return 0, fmt.Errorf("%q is not a duration from 0s to %v, such as 5s", text, maxWait)
	}
	return d, nil
}

// runID reads a request that names one run and has no other parameter.
func runID(r *http.Request) (int64, error) {
	id, err := positive(r.PathValue("id"))
	if err != nil {
		return 0, refuse(http.StatusBadRequest, "a run's id: %w", err)
	}
	return id, newForm(r).done()
}
