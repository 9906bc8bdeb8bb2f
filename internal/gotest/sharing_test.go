package gotest

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestASearchBesideAnotherIsRepeatedAloneUnlessItPasses(t *testing.T) {
	passed := explore.Report{Status: lab.Passed, Schedules: 50}
	skipped := explore.Report{Status: lab.Passed, Skipped: true}
	stalled := explore.Report{Status: lab.Inconclusive}
	failed := explore.Report{Status: lab.Failed, Schedules: 20, Message: "wrong", Finding: &runs.Finding{Replay: "TOKEN"}}
	failedInReplay := failed
	failedInReplay.Schedules = 1
	isolated := failed
	isolated.Isolated = true
	for name, test := range map[string]struct {
		sibling    time.Duration // how long another search of the package goes on
		attempts   []explore.Report
		wantTokens []string
		want       lab.Status
		wantNotes  int
	}{
		"alone":                  {0, []explore.Report{failed}, []string{""}, lab.Failed, 0},
		"passes":                 {time.Minute, []explore.Report{passed}, []string{""}, lab.Passed, 0},
		"cannot have clashed":    {time.Minute, []explore.Report{isolated}, []string{""}, lab.Failed, 0},
		"clashes":                {time.Minute, []explore.Report{failed, passed, passed}, []string{"", "TOKEN", ""}, lab.Passed, 1},
		"stalls in a clash":      {time.Minute, []explore.Report{stalled, passed}, []string{"", ""}, lab.Passed, 1},
		"skips in a clash":       {time.Minute, []explore.Report{skipped, failed}, []string{"", ""}, lab.Failed, 0},
		"fails alone too":        {time.Millisecond, []explore.Report{failed, failedInReplay}, []string{"", "TOKEN"}, lab.Failed, 0},
		"stopped while it waits": {2 * time.Hour, []explore.Report{failed}, []string{""}, lab.Cancelled, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				s := newSharing()
				siblingEnds := time.Now().Add(test.sibling)
				go s.search(ctx, "", func(string) (explore.Report, error) { //nolint:errcheck // it has none
					time.Sleep(test.sibling)
					return passed, nil
				})
				defer time.Sleep(test.sibling)
				synctest.Wait()

				var tokens []string
				got, err := s.search(ctx, "", func(token string) (explore.Report, error) {
					if len(tokens) > 0 && time.Now().Before(siblingEnds) {
						t.Error("it was tried again beside the other")
					}
					tokens = append(tokens, token)
					time.Sleep(time.Second)
					return test.attempts[len(tokens)-1], nil
				})
				if err != nil || got.Status != test.want || len(got.Notes) != test.wantNotes || !slices.Equal(tokens, test.wantTokens) {
					t.Errorf("got %+v and %v after %q", got, err, tokens)
				}
				if got.Finding != nil && got.Schedules != failed.Schedules {
					t.Errorf("it counts %d schedules up to the finding", got.Schedules)
				}
			})
		})
	}
}
