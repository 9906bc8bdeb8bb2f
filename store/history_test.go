package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// withGroups returns a store that has the groups 1-3, 4 and 5-6. Only run 2 has ended.
func withGroups(t *testing.T) queuetest.Fixture {
	s := queuetest.New(t)
	draft := func(name, file, pkg string) runs.Run {
		run := queuetest.Draft(name)
		run.File = file
		run.Package = pkg
		return run
	}
	must(s.Queue.Add(t.Context(), draft("plain", "lock_order.lua", ""), draft("Été", "lock_order.lua", ""), draft("a*[b]", "lock_order.lua", "")))
	must(s.Queue.Add(t.Context(), draft("plain", "other.lua", "")))
	must(s.Queue.Add(t.Context(), draft("TestA", "", "example.com/pool"), draft("TestB", "", "example.com/cache")))
	check(t, s.Queue.Cancel(t.Context(), 2))
	return s
}

func TestHistory(t *testing.T) {
	s := withGroups(t)
	for filter, want := range map[runs.Filter]string{
		{}:                        "5-6 4 1-3",
		{Limit: 2}:                "5-6 4",
		{Before: 6}:               "4 1-3",
		{After: 3, Limit: 1}:      "4",
		{After: 1, Limit: 2}:      "4 1-3",
		{Search: "LOCK_ord"}:      "1-3",
		{Search: "plain"}:         "4 1",
		{Search: "example.com"}:   "5-6",
		{Search: "/pool"}:         "5",
		{Search: "éTÉ"}:           "2",
		{Search: "*[b]"}:          "3",
		{Search: "?"}:             "",
		{Search: "lock%"}:         "",
		{Status: lab.Queued}:      "5-6 4 3 1",
		{Status: lab.Interrupted}: "",

		{Group: must(s.FindGroup(t.Context(), "2"))}: "3 2 1",
	} {
		var got []string
		for _, entry := range must(s.History(t.Context(), filter)) {
			if entry.Group == nil {
				got = append(got, fmt.Sprint(entry.Run.ID))
			} else {
				got = append(got, fmt.Sprint(entry.Group.First, "-", entry.Group.Last))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: got %v, want %s", filter, got, want)
		}
	}

	entries := must(s.History(t.Context(), runs.Filter{}))
	tests, suite := entries[0].Group, entries[2].Group
	if tests.Sources != 2 || suite.Sources != 1 || suite.Runs != 3 || suite.Statuses[lab.Cancelled] != 1 || !suite.Ended.IsZero() {
		t.Errorf("got %+v and %+v", tests, suite)
	}
}

func TestFindGroup(t *testing.T) {
	s := withGroups(t)
	want := must(s.Get(t.Context(), 1)).Group
	for _, text := range []string{"1", " 3 ", "1-3", want, strings.ToLower(want)} {
		if got, err := s.FindGroup(t.Context(), text); got != want {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "0", "7", "1-2", "2-3", "1-4", "1-", "-1", "plain"} {
		if got, err := s.FindGroup(t.Context(), text); !errors.Is(err, runs.ErrNotFound) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}
