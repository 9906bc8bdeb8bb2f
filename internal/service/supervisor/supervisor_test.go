package supervisor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var check = queuetest.Check

// A fakeWorker does what a run's name says.
type fakeWorker struct {
	calls []string // the name of each run, and "|" for each Reset between runs
}

func (w *fakeWorker) Reset() {
	if len(w.calls) > 0 && w.calls[len(w.calls)-1] != "|" {
		w.calls = append(w.calls, "|")
	}
}

func (w *fakeWorker) Execute(ctx context.Context, run runs.Run, commit func(runs.Update) error) error {
	w.calls = append(w.calls, run.Name)
	switch run.Name {
	case "wait":
		<-ctx.Done()
		reason, _ := errors.AsType[lab.Stop](context.Cause(ctx))
		return commit(runs.Update{Result: &lab.Result{Status: reason.Status, Message: "told: " + reason.Message}})
	case "die":
		return errors.Join(commit(runs.Update{Result: queuetest.Result(lab.Running, 500)}), lab.Stop{Status: lab.Interrupted, Message: "killed"})
	case "vanish":
		return nil
	}
	return commit(runs.Update{Result: &lab.Result{Status: lab.Passed}})
}

func drafts(names ...string) []runs.Run {
	var list []runs.Run
	for _, name := range names {
		list = append(list, queuetest.Draft(name))
	}
	return list
}

// setUp returns a supervisor that calls onWait when a run named "wait" starts.
func setUp(t *testing.T, onWait func(s Supervisor, id int64)) (Supervisor, queuetest.Fixture) {
	fixture := queuetest.New(t)
	s := Supervisor{Queue: fixture.Queue, Worker: &fakeWorker{}}
	s.Events.Started = func(run runs.Run) {
		if run.Name == "wait" {
			onWait(s, run.ID)
		}
	}
	return s, fixture
}

func runInForeground(ctx context.Context, t *testing.T, s Supervisor, names ...string) []runs.Run {
	lease := queuetest.Must(s.Queue.Lease(ctx))
	defer lease.Release()
	ended, err := s.Run(ctx, lease, queuetest.Must(lease.Add(ctx, drafts(names...)...)))
	check(t, err)
	return ended
}

// wantStored checks the status and message of all runs, oldest first.
func wantStored(t *testing.T, fixture queuetest.Fixture, want ...string) {
	t.Helper()
	var got []string
	for _, run := range slices.Backward(queuetest.Must(fixture.List(t.Context(), runs.Filter{}))) {
		got = append(got, strings.TrimSpace(string(run.Status)+" "+run.Message))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestEveryRunEndsWithAStatus(t *testing.T) {
	s, fixture := setUp(t, func(s Supervisor, id int64) { check(t, s.Queue.Cancel(t.Context(), id, id+1)) })
	ended := runInForeground(t.Context(), t, s, "die", "vanish", "wait", "pass", "pass")
	wantStored(t, fixture, "interrupted killed", "error its worker ended without a result",
		"cancelled told: cancelled on request", "cancelled cancelled before it started", "passed")
	if cycles := ended[0].Cycles(); cycles != 500 {
		t.Errorf("the run whose worker died kept %d cycles of its last checkpoint", cycles)
	}
}

func TestStoppingASuiteCancelsItsRest(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s, fixture := setUp(t, func(Supervisor, int64) { stop() })
	ended := runInForeground(ctx, t, s, "pass", "wait", "pass")
	wantStored(t, fixture, "passed", "cancelled told: stopped before its end", "cancelled cancelled before it started")
	if len(ended) != 3 {
		t.Errorf("%d runs returned", len(ended))
	}
}

func TestStoppingADaemonLeavesItsQueue(t *testing.T) {
	stopped := make(chan error)
	s, fixture := setUp(t, func(s Supervisor, _ int64) {
		go func() { stopped <- s.Queue.StopDaemon(t.Context()) }()
	})
	queuetest.Must(s.Queue.Add(t.Context(), drafts("wait", "pass")...))
	check(t, s.Serve(t.Context(), 0, nil))
	check(t, <-stopped)
	const cancelled = "cancelled told: cancelled, because the daemon was stopped"
	wantStored(t, fixture, cancelled, "queued")

	check(t, s.Serve(t.Context(), time.Nanosecond, nil))
	wantStored(t, fixture, cancelled, "passed")
}

func TestADaemonKeepsItsWorkerWithinAGroup(t *testing.T) {
	s, _ := setUp(t, nil)
	queuetest.Must(s.Queue.Add(t.Context(), drafts("a", "b")...))
	queuetest.Must(s.Queue.Add(t.Context(), drafts("c")...))
	check(t, s.Serve(t.Context(), time.Nanosecond, nil))
	if calls := strings.Join(s.Worker.(*fakeWorker).calls, ""); calls != "ab|c|" {
		t.Errorf("got %s", calls)
	}
}

func TestAnIdleDaemonStrandsNoRun(t *testing.T) {
	s, fixture := setUp(t, nil)
	s.beforeUnregister = sync.OnceFunc(func() { queuetest.Must(s.Queue.Add(t.Context(), drafts("pass")...)) })
	check(t, s.Serve(t.Context(), time.Nanosecond, nil))
	wantStored(t, fixture, "passed")
}
