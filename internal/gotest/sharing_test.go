package gotest

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/lab"
)

func TestASearchBesideAnotherIsRepeatedAloneUnlessItPasses(t *testing.T) {
	passed := explore.Report{Status: lab.Passed, Schedules: 50}
	skipped := explore.Report{Status: lab.Passed, Skipped: true}
	failed := explore.Report{Status: lab.Failed, Schedules: 20, Message: "wrong"}
	failedLate := explore.Report{Status: lab.Failed, Schedules: 90}
	for name, test := range map[string]struct {
		sibling   time.Duration // how long another search of the package goes on
		attempts  []explore.Report
		want      lab.Status
		wantNotes int
	}{
		"alone":                    {0, []explore.Report{failed}, lab.Failed, 0},
		"passes":                   {time.Minute, []explore.Report{passed}, lab.Passed, 0},
		"cannot have clashed":      {time.Minute, []explore.Report{{Status: lab.Hung, Isolated: true}}, lab.Hung, 0},
		"clashes":                  {time.Minute, []explore.Report{failed, passed}, lab.Passed, 1},
		"skips because of a clash": {time.Minute, []explore.Report{skipped, failed}, lab.Failed, 0},
		"sibling ends first":       {time.Millisecond, []explore.Report{failed, failed}, lab.Failed, 0},
		"time runs out alone":      {time.Minute, []explore.Report{failedLate, passed, failedLate}, lab.Failed, 0},
		"stopped while it waits":   {2 * time.Hour, []explore.Report{failed}, lab.Cancelled, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				s := newSharing()
				siblingEnds := time.Now().Add(test.sibling)
				go s.search(ctx, explore.Search{}, func(explore.Search) (explore.Report, error) { //nolint:errcheck // it has none
					time.Sleep(test.sibling)
					return passed, nil
				})
				defer time.Sleep(test.sibling)
				synctest.Wait()

				var searches []explore.Search
				first := explore.Search{Duration: time.Second, Seed: 7}
				got, err := s.search(ctx, first, func(search explore.Search) (explore.Report, error) {
					if len(searches) > 0 && time.Now().Before(siblingEnds) {
						t.Error("it was searched again beside the other")
					}
					searches = append(searches, search)
					time.Sleep(time.Second)
					return test.attempts[len(searches)-1], nil
				})
				want := []explore.Search{first, first, {Schedules: 90, Seed: 7}}[:len(test.attempts)]
				if err != nil || got.Status != test.want || len(got.Notes) != test.wantNotes || !slices.Equal(searches, want) {
					t.Errorf("got %+v and %v after %+v", got, err, searches)
				}
			})
		})
	}
}
