package daemon_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A run whose worker fails keeps its last checkpoint.
func ExampleSupervisor_Run() {
	folder, _ := os.MkdirTemp("", "lab")
	defer os.RemoveAll(folder)
	queue, _ := store.Open(filepath.Join(folder, "lab.db"))
	defer queue.Close()

	s := daemon.Supervisor{Queue: queue, Worker: func(_ context.Context, _ runs.Run, commit func(runs.Update) error) error {
		checkpoint := lab.Result{Status: lab.Running, Sets: []lab.Set{{Cycles: 500}}}
		return errors.Join(commit(runs.Update{Result: &checkpoint}), errors.New("out of memory"))
	}}
	ended, err := s.Run(context.Background(), daemon.Events{}, runs.Run{})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(ended[0].Status, ended[0].Cycles(), ended[0].Message)
	// Output: error 500 out of memory
}

// act does what a run's name says.
func act(ctx context.Context, run runs.Run, commit func(runs.Update) error) error {
	switch run.Name {
	case "wait":
		<-ctx.Done()
		return commit(runs.Update{Result: &lab.Result{Status: lab.Cancelled}})
	case "die":
		return lab.Stop{Status: lab.Interrupted, Message: "killed"}
	case "vanish":
		return nil
	}
	return commit(runs.Update{Result: &lab.Result{Status: lab.Passed}})
}

func named(names ...string) (drafts []runs.Run) {
	for _, name := range names {
		drafts = append(drafts, runs.Run{Result: lab.Result{Name: name}})
	}
	return drafts
}

func open(t *testing.T) *store.Store {
	queue, err := store.Open(filepath.Join(t.TempDir(), "lab.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { queue.Close() })
	return queue
}

// want checks the statuses of all runs, oldest first.
func want(t *testing.T, queue *store.Store, statuses string, errs ...error) {
	t.Helper()
	list, err := queue.List(t.Context(), runs.Filter{})
	var got string
	for _, run := range list {
		got = string(run.Status) + " " + got
	}
	if err := errors.Join(append(errs, err)...); err != nil || strings.TrimSpace(got) != statuses {
		t.Errorf("got %s, want %s; error %v", got, statuses, err)
	}
}

func TestEveryRunEndsWithAStatus(t *testing.T) {
	queue := open(t)
	var errCancel error
	_, err := daemon.Supervisor{Queue: queue, Worker: act}.Run(t.Context(), daemon.Events{Started: func(run runs.Run) {
		if run.Name == "wait" {
			errCancel = queue.Cancel(t.Context(), run.ID, run.ID+1)
		}
	}}, named("die", "vanish", "wait", "pass", "pass")...)
	want(t, queue, "interrupted error cancelled cancelled passed", err, errCancel)
}

func TestStoppingASuiteCancelsItsRest(t *testing.T) {
	queue := open(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended, err := daemon.Supervisor{Queue: queue, Worker: act}.Run(ctx, daemon.Events{Started: func(run runs.Run) {
		if run.Name == "wait" {
			stop()
		}
	}}, named("pass", "wait", "pass")...)
	want(t, queue, "passed cancelled cancelled", err)
	if len(ended) != 3 {
		t.Errorf("%d runs returned", len(ended))
	}
}

func TestStoppingADaemonLeavesItsQueue(t *testing.T) {
	queue := open(t)
	_, errAdd := queue.Add(t.Context(), "", named("die", "wait", "pass")...)
	s, stopped := daemon.Supervisor{Queue: queue, Worker: act}, make(chan error)
	err := s.Serve(t.Context(), daemon.Options{Events: daemon.Events{Started: func(run runs.Run) {
		if run.Name == "wait" {
			go func() { stopped <- queue.StopDaemon(t.Context()) }()
		}
	}}})
	want(t, queue, "interrupted cancelled queued", errAdd, err, <-stopped)
	want(t, queue, "interrupted cancelled passed", s.Serve(t.Context(), daemon.Options{Idle: time.Nanosecond}))
}

// A lateQueue gets a run between an idle daemon's last look and its resignation.
type lateQueue struct {
	*store.Store
	late []runs.Run
}

func (q *lateQueue) Enlist(ctx context.Context, info daemon.Info) (func(), error) {
	resign, err := q.Store.Enlist(ctx, info)
	return func() {
		_, _ = q.Add(ctx, "", q.late...) // the test looks for the run
		q.late = nil
		resign()
	}, err
}

func TestAnIdleDaemonStrandsNoRun(t *testing.T) {
	queue := &lateQueue{open(t), named("pass")}
	want(t, queue.Store, "passed", daemon.Supervisor{Queue: queue, Worker: act}.Serve(t.Context(), daemon.Options{Idle: time.Nanosecond}))
}
