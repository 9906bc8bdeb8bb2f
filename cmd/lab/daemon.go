package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
	"github.com/urfave/cli/v2"
)

const (
	// detachedIdle is how long a daemon that `lab run --detach` started outlives its last run.
	detachedIdle = time.Minute
	// startPatience is how long to wait for a daemon to start.
	startPatience = time.Minute
	// stopPatience is how long to wait for another process to stop something.
	stopPatience = 10 * time.Second
)

func daemonCommand() *cli.Command {
	return &cli.Command{
		Name:      "daemon",
		Usage:     "serve the store's queue, in the foreground",
		ArgsUsage: "[status|stop]",
		Description: "`lab run --detach` starts a daemon when none serves. Stopping one cancels the run\n" +
			"in progress, and leaves the others queued. status prints the link to any\n" +
			"dashboard, and exits 1 if no daemon serves.\n\n" +
			"Examples:\n" +
			"  lab daemon\n" +
			"  lab daemon --http 127.0.0.1:7070\n" +
			"  lab daemon status --json",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "http", Usage: "add the dashboard and JSON API at this `ADDRESS`; one without a host means loopback"},
			parsedFlag("idle", "exit once the queue has been empty for this `TIME`", parseDuration),
		},
		Action: withLab(runDaemonCommand),
	}
}

func runDaemonCommand(c *cli.Context, l *contentionlab.Lab) error {
	if err := wantArgs(c, 0, 1); err != nil {
		return err
	}
	verb := c.Args().First()
	if c.IsSet("http") && c.NArg() > 0 {
		return fmt.Errorf("--http goes with plain `lab daemon`, not with %q", verb)
	}
	switch verb {
	case "":
		return serve(c, l)
	case "status":
		return printDaemonStatus(c, l.Store())
	case "stop":
		return stopDaemon(c, l.Store())
	}
	return fmt.Errorf("unknown argument %q (plain `lab daemon` serves); %s", verb, suggest.Hint(verb, "", []string{"status", "stop"}))
}

func serve(c *cli.Context, l *contentionlab.Lab) error {
	// The starter of a detached daemon reads its log, and soon exits. The next
	// write to that log must not kill the daemon.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	release, err := worker.KeepSelf()
	if err != nil {
		return fmt.Errorf("the daemon cannot keep a copy of this program to start its workers from: %w", err)
	}
	defer release()

	log := func(format string, args ...any) {
		printLines(c.App.ErrWriter, time.Now().Format(time.DateTime)+" "+report.Escape(fmt.Sprintf(format, args...)))
	}
	ended := func(run runs.Run) {
		log("run %d (%s) %s", run.ID, run.Title(), strings.TrimSuffix(string(run.Status)+": "+run.Message, ": "))
		if c.Bool("json") {
			run.Script = ""                                   // `lab show` has it
			_ = formats.Runs(c.App.Writer, formats.JSON, run) // the store has the run, and the queue must go on
		}
	}
	opts := daemon.Options{
		Idle:  flagValue[time.Duration](c, "idle"),
		Ready: func() { log("process %d serves %s", os.Getpid(), l.Store().Path()) },
		Events: daemon.Events{
			Started: func(run runs.Run) { log("run %d (%s) started", run.ID, run.Title()) },
			Ended:   ended,
		},
	}
	if c.IsSet("http") {
		return serveWithDashboard(c, l, opts)
	}
	return l.Serve(c.Context, opts)
}

// A daemonStatus is what `lab daemon status --json` prints.
type daemonStatus struct {
	Serving bool `json:"serving"`
	queue.DaemonInfo
	Link   string `json:"url,omitempty"` // to its dashboard, with the token
	Store  string `json:"store"`
	Run    int64  `json:"run,omitempty"` // the one in progress
	Queued int64  `json:"queued"`
}

func readDaemonStatus(ctx context.Context, s *store.Store) (daemonStatus, error) {
	q := queue.Open(s)
	defer q.Close()
	info, serving, err := q.Daemon()
	if err != nil {
		return daemonStatus{}, err
	}
	queued, err := s.Count(ctx, runs.Filter{Status: lab.Queued})
	if err != nil {
		return daemonStatus{}, err
	}
	running, err := s.Mark(ctx, runs.Filter{Status: lab.Running})
	status := daemonStatus{Serving: serving, DaemonInfo: info, Store: s.Path(), Run: running.ID, Queued: queued}
	if info.Dashboard != "" {
		status.Link = linkOf(s, info.Dashboard)
	}
	return status, err
}

func printDaemonStatus(c *cli.Context, s *store.Store) error {
	status, err := readDaemonStatus(c.Context, s)
	if err != nil {
		return err
	}
	work := countRuns(int(status.Queued)) + " queued"
	if status.Run != 0 {
		work = fmt.Sprintf("run %d in progress, %s", status.Run, work)
	}
	if status.Link != "" {
		work += "; its dashboard is at " + status.Link
	}
	if status.Serving {
		since := status.Since.Local().Format(time.DateTime)
		return printResult(c, status, "the daemon is running: process %d has served %s since %s; %s", status.PID, s.Path(), since, work)
	}
	if err := printResult(c, status, "no daemon serves %s; %s", s.Path(), work); err != nil {
		return err
	}
	return exitFailed
}

func stopDaemon(c *cli.Context, s *store.Store) error {
	q := queue.Open(s)
	defer q.Close()
	info, serving, err := q.Daemon()
	if err != nil {
		return err
	}
	result := struct {
		Stopped bool `json:"stopped"`
		queue.DaemonInfo
	}{serving, info}
	if !serving {
		return printResult(c, result, "no daemon serves %s", s.Path())
	}
	ctx, cancel := context.WithTimeout(c.Context, stopPatience)
	defer cancel()
	if err := q.StopDaemon(ctx); err != nil {
		return fmt.Errorf("the daemon, process %d, was asked to stop and has not; it may be suspended: %w", info.PID, err)
	}
	return printResult(c, result, "stopped the daemon, process %d", info.PID)
}

// ensureDaemon starts a daemon in the background, unless one serves the store.
func ensureDaemon(ctx context.Context, s *store.Store) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	q := queue.Open(s)
	defer q.Close()
	if err := q.EnsureDaemon(ctx, func() error { return runDetachedDaemon(s.Path()) }); err != nil {
		return fmt.Errorf("the run is queued, but no daemon could be started to serve it: %w", err)
	}
	return nil
}

// runDetachedDaemon runs a daemon, and returns why it ended. The daemon holds
// nothing of this process's: not its terminal, its folder, or a pipe whose reader
// waits for it to close.
func runDetachedDaemon(path string) error {
	self, err := worker.Self()
	if err != nil {
		return err
	}
	keepDescriptorsFromChildren()
	cmd := worker.NewCommand(self, "daemon", "--db", path, "--idle", detachedIdle.String())
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := cmd.CombinedOutput()
	if err == nil {
		return errors.New("it exited")
	}
	return errors.New(cmp.Or(strings.TrimSpace(string(output)), err.Error()))
}

// keepDescriptorsFromChildren marks the descriptors that this process inherited
// as close-on-exec. Go does that only for those that it opens itself.
func keepDescriptorsFromChildren() {
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer folder.Close()
	// On macOS, os.ReadDir would stat each entry, and stop at the first kqueue.
	names, _ := folder.Readdirnames(-1)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
