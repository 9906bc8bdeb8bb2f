//go:build !cgo

package store_test

import (
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Run it with CGO_ENABLED=0 go test ./store -run WithoutCgo.
func TestWithoutCgoTheStoreSaysWhatItLacks(t *testing.T) {
	s := queuetest.New(t)
	_, errRead := s.List(t.Context(), runs.Filter{})
	_, errWrite := s.Queue.Add(t.Context(), queuetest.Draft("a"))
	for _, err := range []error{errRead, errWrite} {
		if err == nil || !strings.Contains(err.Error(), "CGO_ENABLED=1") {
			t.Errorf("got %v", err)
		}
	}
}
