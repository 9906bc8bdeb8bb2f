package queue_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
)

var check = queuetest.Check

func must[T any](value T, err error) T { return queuetest.Must(value, err) }

func TestARunWhoseLeaseEndsIsInterruptedAtItsLastCheckpoint(t *testing.T) {
	s := queuetest.New(t)
	reader := queuetest.Open(t, s.Path())
	claimed := s.Begin(queuetest.Draft("a"))
	claimed.Commit(runs.Update{Result: queuetest.Result(lab.Running, 5)})
	if run := must(reader.Get(t.Context(), claimed.ID)); run.Status != lab.Running || !run.Ended.IsZero() {
		t.Fatalf("got %+v", run)
	}
	claimed.Lease.Release()
	for _, when := range []string{"as read", "as stored by the next claim"} {
		run := must(reader.Get(t.Context(), claimed.ID))
		if run.Status != lab.Interrupted || run.Message == "" || run.Cycles() != 5 || run.Ended.IsZero() {
			t.Errorf("%s: got %+v", when, run)
		}
		if mark := must(reader.Mark(t.Context(), runs.Filter{ID: claimed.ID})); mark.Status != lab.Interrupted {
			t.Errorf("%s: got %+v", when, mark)
		}
		s.Finish("next", lab.Passed)
	}
}

func TestRunsTakeTurnsOldestFirst(t *testing.T) {
	s := queuetest.New(t)
	ctx := t.Context()
	lease := must(s.Queue.Lease(ctx))
	defer lease.Release()
	claim := func(id, wantAhead int64, wantStatus lab.Status) {
		t.Helper()
		ahead := must(lease.Claim(ctx, id))
		if status := must(s.Get(ctx, id)).Status; ahead != wantAhead || status != wantStatus {
			t.Errorf("run %d is %s behind %d, want %s behind %d", id, status, ahead, wantStatus, wantAhead)
		}
	}
	detached := must(s.Queue.Add(ctx, queuetest.Draft("detached")))[0]
	first := s.Begin(queuetest.Draft("no daemon serves, so this need not wait"))
	second := must(lease.Add(ctx, queuetest.Draft("second")))[0]
	claim(second.ID, first.ID, lab.Queued)
	first.Commit(runs.Update{Result: queuetest.Result(lab.Passed, 1)})

	unregister := must(s.Queue.RegisterDaemon(ctx, queue.DaemonInfo{}))
	defer unregister()
	claim(second.ID, detached.ID, lab.Queued)
	if id, group, err := s.Queue.Next(ctx); id != detached.ID || group != detached.Group {
		t.Errorf("the daemon's next run is %d of group %s: %v", id, group, err)
	}
	check(t, s.Queue.Cancel(ctx, detached.ID))
	if id, _, err := s.Queue.Next(ctx); id != 0 || err != nil {
		t.Errorf("the daemon would take run %d, which is another's: %v", id, err)
	}
	claim(second.ID, 0, lab.Running)
	claim(detached.ID, 0, lab.Cancelled)
}

func TestAStoreHasOneDaemon(t *testing.T) {
	q := queuetest.New(t).Queue
	unregister := must(q.RegisterDaemon(t.Context(), queue.DaemonInfo{PID: 4321}))
	_, err := q.RegisterDaemon(t.Context(), queue.DaemonInfo{})
	if !errors.Is(err, daemon.ErrServed) || !strings.Contains(err.Error(), "4321") {
		t.Errorf("a second daemon got %v", err)
	}
	unregister()
	unregister = must(q.RegisterDaemon(t.Context(), queue.DaemonInfo{}))
	unregister()
}

func TestWhatRootLeavesInAStoreBelongsToItsOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can write to another user's store")
	}
	const owner = 4321
	s := queuetest.New(t)
	check(t, os.WriteFile(s.Path(), nil, 0o600))
	if err := os.Chown(s.Path(), owner, owner); err != nil {
		t.Skip(err)
	}
	s.Begin(queuetest.Draft("a"))
	s.Queue.MarkSubmission(t.Context()).Close()
	unregister := must(s.Queue.RegisterDaemon(t.Context(), queue.DaemonInfo{}))
	defer unregister()
	check(t, s.Queue.EnsureDaemon(t.Context(), nil))

	folder := filepath.Dir(s.Path())
	check(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if uid := must(os.Lstat(path)).Sys().(*syscall.Stat_t).Uid; uid != owner && path != folder {
			t.Errorf("%s belongs to user %d", path, uid)
		}
		return err
	}))
}

func TestGoTestsRunBesideEachOtherButNotBesideAScript(t *testing.T) {
	s := queuetest.New(t)
	ctx := t.Context()
	script, test := queuetest.Draft("script"), queuetest.Draft("TestA")
	test.Kind = runs.Test
	lease := must(s.Queue.Lease(ctx))
	defer lease.Release()
	must(lease.Add(ctx, script, test, test, script))
	claim := func(id, wantAhead int64) {
		t.Helper()
		if ahead := must(lease.Claim(ctx, id)); ahead != wantAhead {
			t.Fatalf("run %d waits for run %d, want %d", id, ahead, wantAhead)
		}
	}
	end := func(id int64) { check(t, lease.End(ctx, id, lab.Stop{Status: lab.Passed})) }
	claim(1, 0)
	claim(3, 1)
	end(1)
	claim(3, 0)
	claim(2, 0)
	end(2)
	claim(4, 3)
	end(3)
	claim(4, 0)
}
