package dashboard

import (
	"context"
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
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

// A query reads the parameters of a request's URL. It keeps the first error, so
// that a handler can read them all and then call check once.
type query struct {
	values url.Values
	read   []string // the names that the handler has asked for
	err    error
}

func newQuery(r *http.Request) *query {
	// URL.Query would drop a malformed parameter without an error.
	values, err := url.ParseQuery(r.URL.RawQuery)
	q := &query{values: values}
	if err != nil {
		q.fail(fmt.Errorf("%w; percent-encode the query, as curl's --data-urlencode does", err))
	}
	// The token is the guard's parameter, not the handler's.
	q.wantAtMostOne(tokenParameter)
	delete(values, tokenParameter)
	return q
}

func (q *query) fail(err error) {
	if q.err == nil {
		q.err = statusError{http.StatusBadRequest, err}
	}
}

func (q *query) wantAtMostOne(name string) {
	if len(q.values[name]) > 1 {
		q.fail(fmt.Errorf("%s is given more than once", name))
	}
}

// all returns the values of a parameter that may be repeated.
func (q *query) all(name string) []string {
	q.read = append(q.read, name)
	return q.values[name]
}

// text returns the one value of a parameter, or "".
func (q *query) text(name string) string {
	q.read = append(q.read, name)
	q.wantAtMostOne(name)
	return q.values.Get(name)
}

// parameter parses the one value of a parameter. An empty one counts as absent,
// since that is what a browser sends for a field that was left blank.
func parameter[T any](q *query, name string, ifAbsent T, parse func(string) (T, error)) T {
	text := strings.TrimSpace(q.text(name))
	if text == "" {
		return ifAbsent
	}
	value, err := parse(text)
	if err != nil {
		q.fail(fmt.Errorf("%s: %w", name, err))
	}
	return value
}

// repeatedParameter parses each value of a parameter that may be repeated.
func repeatedParameter[T any](q *query, name string, parse func(string) (T, error)) []T {
	var values []T
	for _, text := range q.all(name) {
		value, err := parse(text)
		if err != nil {
			q.fail(fmt.Errorf("%s: %w", name, err))
		}
		values = append(values, value)
	}
	return values
}

// check returns the first error. A parameter that nothing has read is one, or a
// misspelt filter would select every run.
func (q *query) check() error {
	for _, name := range slices.Sorted(maps.Keys(q.values)) {
		if slices.Contains(q.read, name) {
			continue
		}
		hint := "this request takes none"
		if len(q.read) > 0 {
			hint = suggest.Hint(name, "", q.read)
		}
		q.fail(fmt.Errorf("%q is not a parameter; %s", name, hint))
		break
	}
	return q.err
}

// readFilter reads a request that lists runs.
func readFilter(r *http.Request, s *store.Store, defaultLimit int) (runs.Filter, error) {
	q := newQuery(r)
	filter := runs.Filter{
		Search: strings.TrimSpace(q.text("name")),
		Status: parameter(q, "status", "", runs.ParseStatus),
		Before: parameter(q, "before", 0, parsePositive),
		Limit:  parameter(q, "limit", defaultLimit, parseLimit),
	}
	group := q.text("group")
	if err := q.check(); err != nil {
		return filter, err
	}
	var err error
	filter.Group, err = findGroup(r.Context(), s, group)
	return filter, err
}

// findGroup is like the store's, but takes an empty parameter for no group.
func findGroup(ctx context.Context, s *store.Store, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	return s.FindGroup(ctx, text)
}

// runID reads the id in the path of a request for one run.
func runID(q *query, r *http.Request) int64 {
	id, err := parsePositive(r.PathValue("id"))
	if err != nil {
		q.fail(fmt.Errorf("a run's id: %w", err))
	}
	return id
}

// readRunID reads a request whose path names one run, and which has no parameters.
func readRunID(r *http.Request) (int64, error) {
	q := newQuery(r)
	id := runID(q, r)
	return id, q.check()
}

func parsePositive(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a whole number above 0", text)
	}
	return n, nil
}

func parseLimit(text string) (int, error) {
	limit, err := parsePositive(text)
	if limit > maxListed {
		return 0, fmt.Errorf("the most is %d; get the next page with before=ID", maxListed)
	}
	return int(limit), err
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number of 0 or more", text)
	}
	return seed, nil
}

func parseWait(text string) (time.Duration, error) {
	wait, err := duration.Parse(text)
	if wait > maxWait {
		return 0, fmt.Errorf("%q is past the limit of %v", text, maxWait)
	}
	return wait, err
}
