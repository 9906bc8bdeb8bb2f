package store_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

func TestFilters(t *testing.T) {
	s := queuetest.New(t)
	s.Finish("a", lab.Passed)
	s.Finish("b", lab.Failed)
	s.Finish("a", lab.Failed)
	s.Begin(queuetest.Draft("b")).Lease.Release()
	for filter, want := range map[runs.Filter][]int64{
		{}:                              {4, 3, 2, 1},
		{Limit: 2}:                      {4, 3},
		{Before: 3}:                     {2, 1},
		{Name: "a"}:                     {3, 1},
		{Name: "a", Status: lab.Failed}: {3},
		{Status: lab.Interrupted}:       {4},
		{Status: lab.Running}:           nil,
	} {
		if got := s.IDs(filter); !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", filter, got, want)
		}
	}
}

func TestEachRunHasItsOwnScript(t *testing.T) {
	s := queuetest.New(t)
	scripts := []string{"", "a", "a", "b", "", "a"}
	var drafts []runs.Run
	for _, script := range scripts {
		drafts = append(drafts, runs.Run{Request: runs.Request{Script: script}})
	}
	for i, run := range must(s.Queue.Add(t.Context(), drafts...)) {
		if got := must(s.Get(t.Context(), run.ID)).Script; got != scripts[i] {
			t.Errorf("run %d has the script %q, not %q", run.ID, got, scripts[i])
		}
	}
}

func TestABriefListLeavesOutWhatCanBeLarge(t *testing.T) {
	s := queuetest.New(t)
	s.Begin(queuetest.Draft("a")).Commit(runs.Update{Result: queuetest.Result(lab.Failed, 10), Finding: &runs.Finding{Kind: "panic"}})
	for _, brief := range []bool{true, false} {
		run := must(s.List(t.Context(), runs.Filter{Brief: brief}))[0]
		leftOut := []bool{run.State == nil, run.Sets[0].Outcomes == nil, run.Finding == nil}
		if run.Cycles() != 10 || slices.Contains(leftOut, !brief) {
			t.Errorf("brief %v: %+v", brief, run)
		}
	}
}

func newestGroup(t *testing.T, s queuetest.Fixture, name string) []int64 {
	var ids []int64
	for _, mark := range must(s.NewestGroup(t.Context(), name)) {
		ids = append(ids, mark.ID)
	}
	return ids
}

func TestTheNewestGroupIsThatOfTheLastSubmission(t *testing.T) {
	s := queuetest.New(t)
	a, b, c := queuetest.Draft("a"), queuetest.Draft("b"), queuetest.Draft("c")
	must(s.Queue.Add(t.Context(), a, c))
	must(s.Queue.Add(t.Context(), a, b, a))
	elsewhere := queuetest.New(t)
	must(s.Import(t.Context(), "x", strings.NewReader(export(t, elsewhere, elsewhere.Finish("a", lab.Passed)))))
	for name, want := range map[string][]int64{"": {3, 4, 5}, "a": {3, 5}, "c": {2}, "d": nil} {
		if got := newestGroup(t, s, name); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", name, got, want)
		}
	}
}

func TestRecordsAreReadFromAnyPosition(t *testing.T) {
	const total = 12
	s := queuetest.New(t)
	run := s.Begin(queuetest.Draft("a"))
	for first := int64(1); first < total; first += 4 {
		run.Commit(runs.Update{Records: queuetest.Numbers(first, first+3)})
	}
	for skip := range int64(total + 1) {
		records := must(s.Records(t.Context(), run.ID, skip))
		if int64(len(records)) != total-skip || skip < total && records[0].Value != skip+1 {
			t.Errorf("after %d: %v", skip, records)
		}
		five := must(s.RecordRange(t.Context(), run.ID, skip, 5))
		if !slices.Equal(five, records[:min(5, len(records))]) {
			t.Errorf("five after %d: %v", skip, five)
		}
	}
}

func TestCheckpointsAndLogsTakeBoundedSpace(t *testing.T) {
	s := queuetest.New(t)
	run := s.Begin(queuetest.Draft("a"))
	db := openSQL(t, s.Path())
	pagesAfter := func(commits int64) int {
		for n := range commits {
			run.Commit(runs.Update{Result: queuetest.Result(lab.Running, n), Log: []string{strings.Repeat("x", store.MaxLog/8)}})
		}
		return must(database.Column[int](db, "PRAGMA page_count"))[0]
	}
	early := pagesAfter(10)
	late := pagesAfter(200)
	if late != early {
		t.Errorf("the store grew from %d pages to %d", early, late)
	}
	if log := must(s.Log(t.Context(), run.ID)); len(log) != 9 || !strings.Contains(log[8], "limit of 1 MiB") {
		t.Errorf("the log has %d lines", len(log))
	}
}

func TestPruningSparesWhatHasNotEndedAndFreesSpace(t *testing.T) {
	s := queuetest.New(t)
	ctx := t.Context()
	s.Begin(queuetest.Draft("large")).Commit(runs.Update{Records: queuetest.Numbers(1, 20_000), Result: queuetest.Result(lab.Passed, 1)})
	between := time.Now()
	s.Finish("a", lab.Passed)
	s.Finish("a", lab.Failed)
	s.Begin(queuetest.Draft("running"))
	must(s.Queue.Add(ctx, queuetest.Draft("queued")))
	if old := must(s.Finished(ctx, runs.Filter{}, 0, between)); !slices.Equal(old, []int64{1}) {
		t.Errorf("the old runs are %v", old)
	}
	if surplus := must(s.Finished(ctx, runs.Filter{}, 1, time.Time{})); !slices.Equal(surplus, []int64{2, 1}) {
		t.Errorf("all but the newest are %v", surplus)
	}
	check(t, s.Delete(ctx, []int64{1, 2, 4, 5}))
	if left := s.IDs(runs.Filter{}); !slices.Equal(left, []int64{5, 4, 3}) || must(s.Get(ctx, 3)).Script != "return a" {
		t.Errorf("left %v", left)
	}
	s.Disconnect()
	if size := must(os.Stat(s.Path())).Size(); size > 200_000 {
		t.Errorf("the file still has %d bytes", size)
	}
}

func TestViews(t *testing.T) {
	s := queuetest.New(t)
	run := s.Begin(queuetest.Draft("a"))
	run.Commit(runs.Update{Records: queuetest.Numbers(1, 2), Log: []string{"one"}})
	run.Commit(runs.Update{Records: queuetest.Numbers(3, 4), Log: []string{"two"}, Result: queuetest.Result(lab.Failed, 9)})
	queued := must(s.Queue.Add(t.Context(), queuetest.Draft("queued")))[0]
	s.Begin(runs.Run{Request: runs.Request{Kind: runs.Test, Package: "pool"}}).Commit(runs.Update{
		Result:  &lab.Result{Status: lab.Hung, Schedules: 14, Workloads: []lab.Result{*queuetest.Result(lab.Passed, 5)}},
		Finding: &runs.Finding{Kind: "deadlock"},
	})
	db := openSQL(t, s.Path())
	for _, test := range []struct{ columns, from, want string }{
		{"name, status, seed, cpus, script, state ->> 'n', params ->> 'n'", "runs WHERE id = 1 AND ended >= started", "[a,failed,7,2,return a,9,3]"},
		{"kind, group_id", "runs WHERE id = 2", "[lua," + queued.Group + "]"},
		{"package, schedules, skipped, finding ->> 'kind'", "runs WHERE finding IS NOT NULL", "[pool,14,0,deadlock]"},
		{"run, position, status, sets ->> '$[0].cycles'", "workloads", "[3,1,passed,5]"},
		{"run, position, threads, cycles", "sets", "[1,1,2,9]"},
		{"run, position, key, count, grade, first_cycle", "outcomes", "[1,1,1_2,9,interesting,1]"},
		{"position, value, label, cycle", "records ORDER BY position", "[1,1,n,1 2,2,n,2 3,3,n,3 4,4,n,4]"},
		{"position, line", "logs ORDER BY position", "[1,one 2,two]"},
	} {
		rows := must(database.Column[string](db, "SELECT concat_ws(',', "+test.columns+") FROM "+test.from))
		if got := fmt.Sprint(rows); got != test.want {
			t.Errorf("%s: got %s, want %s", test.from, got, test.want)
		}
	}
}
