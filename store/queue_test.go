package store

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestFilters(t *testing.T) {
	s := open(t)
	finish(t, s, "a", lab.Passed)
	finish(t, s, "b", lab.Failed)
	finish(t, s, "a", lab.Failed)
	begin(t, s, "b").release()
	for f, want := range map[runs.Filter][]int64{
		{}:                              {4, 3, 2, 1},
		{Limit: 2}:                      {4, 3},
		{Before: 3}:                     {2, 1},
		{Name: "a"}:                     {3, 1},
		{Name: "a", Status: lab.Failed}: {3},
		{Status: lab.Interrupted}:       {4},
		{Status: lab.Running}:           nil,
	} {
		if got := ids(s.List(t.Context(), f)); !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", f, got, want)
		}
	}
}

func TestABriefListLeavesOutWhatCanBeLarge(t *testing.T) {
	s := open(t)
	finish(t, s, "a", lab.Passed)
	for _, brief := range []bool{true, false} {
		run := must(s.List(t.Context(), runs.Filter{Brief: brief}))[0]
		if run.Cycles() != 10 || (run.State == nil) != brief || (run.Sets[0].Outcomes == nil) != brief {
			t.Errorf("brief %v: %+v", brief, run)
		}
	}
}

func TestARunWhoseLeaseEndsIsInterruptedAtItsLastCheckpoint(t *testing.T) {
	s := open(t)
	run, reader := begin(t, s, "a"), openAt(t, s.Path())
	run.commit(runs.Update{Result: result(lab.Running, 5)})
	if got := must(reader.Get(t.Context(), run.id)); got.Status != lab.Running || !got.Ended.IsZero() {
		t.Fatalf("got %+v", got)
	}
	run.release()
	for _, when := range []string{"as read", "as stored by the next claim"} {
		got, mark := must(reader.Get(t.Context(), run.id)), must(reader.Mark(t.Context(), runs.Filter{ID: run.id}))
		if got.Status != lab.Interrupted || mark.Status != lab.Interrupted || got.Cycles() != 5 || got.Ended.IsZero() {
			t.Errorf("%s: got %+v", when, got)
		}
		finish(t, s, "next", lab.Passed)
	}
}

func TestRunsTakeTurnsOldestFirst(t *testing.T) {
	s, ctx := open(t), t.Context()
	detached := must(s.Add(ctx, "", draft("detached")))[0].ID
	first := begin(t, s, "no daemon serves, so this need not wait")
	owner, release, err := s.Lease(ctx)
	check(t, err)
	defer release()
	second := must(s.Add(ctx, owner, draft("second")))[0].ID
	if ahead := must(s.Claim(ctx, second, owner)); ahead != first.id {
		t.Errorf("behind %d, not the running run", ahead)
	}
	first.commit(runs.Update{Result: result(lab.Passed, 1)})

	defer must(s.Enlist(ctx, daemon.Info{}))()
	if ahead := must(s.Claim(ctx, second, owner)); ahead != detached || must(s.Next(ctx)) != detached {
		t.Errorf("behind %d, not the daemon's older run", ahead)
	}
	check(t, s.Cancel(ctx, detached))
	if must(s.Claim(ctx, second, owner)) != 0 || must(s.Get(ctx, second)).Status != lab.Running || must(s.Next(ctx)) != 0 {
		t.Error("its turn did not come")
	}
	if must(s.Claim(ctx, detached, owner)) != 0 || must(s.Get(ctx, detached)).Status != lab.Cancelled {
		t.Error("a cancelled run was claimed")
	}
}

func TestOneDaemon(t *testing.T) {
	s := open(t)
	resign := must(s.Enlist(t.Context(), daemon.Info{PID: 4321}))
	if _, err := s.Enlist(t.Context(), daemon.Info{}); !errors.Is(err, daemon.ErrServed) || !strings.Contains(err.Error(), "4321") {
		t.Errorf("a second daemon got %v", err)
	}
	resign()
	must(s.Enlist(t.Context(), daemon.Info{}))()
}

func TestACommitWakesOtherReaders(t *testing.T) {
	s := open(t)
	run, reader, wake := begin(t, s, "a"), openAt(t, s.Path()), make(chan struct{}, 1)
	reader.Notify(t.Context(), wake)
	<-wake
	if !reader.changes.attached {
		t.Skip("the system has no watch to spare")
	}
	run.commit(runs.Update{Records: numbers(1, 1)})
	select {
	case <-wake:
	case <-time.After(time.Minute):
		t.Fatal("no notification")
	}
	if must(reader.Mark(t.Context(), runs.Filter{})).Records != 1 {
		t.Error("the commit was not visible when it was announced")
	}
}

func TestRecordsAreReadFromAnyPosition(t *testing.T) {
	s := open(t)
	run := begin(t, s, "a")
	for from := int64(1); from < 12; from += 4 {
		run.commit(runs.Update{Records: numbers(from, from+3)})
	}
	for skip := range int64(13) {
		records := must(s.Records(t.Context(), run.id, skip))
		if int64(len(records)) != 12-skip || skip < 12 && records[0].Value != skip+1 {
			t.Errorf("after %d: %v", skip, records)
		}
	}
}

func TestCheckpointsAndLogsTakeBoundedSpace(t *testing.T) {
	s := open(t)
	run := begin(t, s, "a")
	pagesAfter := func(commits int64) int {
		for n := range commits {
			run.commit(runs.Update{Result: result(lab.Running, n), Log: []string{strings.Repeat("x", MaxLog/8)}})
		}
		return must(column[int](must(s.connect(false)), "PRAGMA page_count"))[0]
	}
	if early, late := pagesAfter(10), pagesAfter(200); late != early {
		t.Errorf("the store grew from %d pages to %d", early, late)
	}
	if log := must(s.Log(t.Context(), run.id)); len(log) != 9 || log[8] != logCutLine {
		t.Errorf("the log has %d lines", len(log))
	}
}

func TestPruningSparesWhatHasNotEndedAndFreesSpace(t *testing.T) {
	s, ctx := open(t), t.Context()
	large := begin(t, s, "large")
	large.commit(runs.Update{Records: numbers(1, 20_000), Result: result(lab.Passed, 1)})
	between := time.Now()
	finish(t, s, "a", lab.Passed)
	finish(t, s, "a", lab.Failed)
	begin(t, s, "running")
	must(s.Add(ctx, "", draft("queued")))
	if old, surplus := must(s.Finished(ctx, runs.Filter{}, 0, between)), must(s.Finished(ctx, runs.Filter{}, 1, time.Time{})); !slices.Equal(old, []int64{1}) || !slices.Equal(surplus, []int64{2, 1}) {
		t.Errorf("old %v, surplus %v", old, surplus)
	}
	check(t, s.Delete(ctx, []int64{1, 2, 4, 5}))
	if left := ids(s.List(ctx, runs.Filter{})); !slices.Equal(left, []int64{5, 4, 3}) || must(s.Get(ctx, 3)).Script != "return a" {
		t.Errorf("left %v", left)
	}
	check(t, s.Close())
	if size := must(os.Stat(s.Path())).Size(); size > 200_000 {
		t.Errorf("the file still has %d bytes", size)
	}
}
