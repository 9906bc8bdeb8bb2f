package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A handler either writes its answer, or returns an error before it has written anything.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		writeError(w, r, err)
	}
}

// limitConcurrent lets only so many requests be in a handler, and refuses the next
// at once. The noun names them in that refusal.
func limitConcurrent(limit int, noun string, next handler) handler {
	slots := make(chan struct{}, limit)
	return func(w http.ResponseWriter, r *http.Request) error {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			return next(w, r)
		default:
			w.Header().Set("Retry-After", "1")
			return statusErrorf(http.StatusTooManyRequests, "%d %s are waiting, which is the limit; try again shortly", limit, noun)
		}
	}
}

// A statusError is an error with its HTTP status.
type statusError struct {
	status int
	error
}

func statusErrorf(status int, format string, args ...any) error {
	return statusError{status, fmt.Errorf(format, args...)}
}

func statusOf(err error) int {
	if withStatus, ok := errors.AsType[statusError](err); ok {
		return withStatus.status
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

// writeError answers a program in JSON, and a person with a page.
func writeError(w http.ResponseWriter, r *http.Request, err error) {
	status := statusOf(err)
	if isAPI(r) {
		writeJSON(w, status, map[string]string{"error": err.Error()})
		return
	}
	writeErrorPage(w, status, err)
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", jsonObject)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
}
