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
	// stopPatience is how long to wait for another process to stop something.
	stopPatience = 10 * time.Second
)

func daemonCommand() *cli.Command {
	return &cli.Command{
		Name:      "daemon",
		Usage:     "serve the store's queue, in the foreground",
		ArgsUsage: "[status|stop]",
		Description: "`lab run --detach` starts a daemon when none serves. Stopping one cancels the run\n" +
			"in progress, and leaves the others queued. status exits 1 if none serves.\n\n" +
			"Examples:\n" +
			"  lab daemon\n" +
			"  lab daemon --http 127.0.0.1:7070\n" +
			"  lab daemon status --json",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "http", Usage: "add the dashboard and JSON API at this `ADDRESS`; one without a host means loopback"},
			parsedFlag("idle", "exit once the queue has been empty for this `TIME`", parseDuration),
		},
		Action: withLab(func(c *cli.Context, l *contentionlab.Lab) error {
			if err := wantArgs(c, 0, 1); err != nil {
				return err
			}
			if c.IsSet("http") && c.NArg() > 0 {
				return fmt.Errorf("--http goes with plain `lab daemon`, not with %q", c.Args().First())
			}
			switch verb := c.Args().First(); verb {
			case "":
				return serve(c, l)
			case "status":
				return daemonStatus(c, l.Store())
			case "stop":
				return stopDaemon(c, l.Store())
			default:
				return fmt.Errorf("unknown argument %q (plain `lab daemon` serves); %s", verb, suggest.Hint(verb, "", []string{"status", "stop"}))
			}
		}),
	}
}

func serve(c *cli.Context, l *contentionlab.Lab) error {
	// The queue goes on when the reader of its log has gone, as the starter of a detached daemon soon does.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	log := func(format string, args ...any) {
		say(c.App.ErrWriter, time.Now().Format(time.DateTime)+" "+report.Escape(fmt.Sprintf(format, args...)))
	}
	opts := daemon.Options{
		Idle:  get[time.Duration](c, "idle"),
		Ready: func() { log("process %d serves %s", os.Getpid(), l.Store().Path()) },
		Events: daemon.Events{
			Started: func(run runs.Run) { log("run %d (%s) started", run.ID, run.Name) },
			Ended: func(run runs.Run) {
				log("run %d (%s) %s", run.ID, run.Name, strings.TrimSuffix(string(run.Status)+": "+run.Message, ": "))
				if run.Script = ""; c.Bool("json") {
					_ = formats.Runs(c.App.Writer, formats.JSON, run) // the store has it, and the queue must go on
				}
			},
		},
	}
	if c.IsSet("http") {
		return serveWithDashboard(c, l, opts)
	}
	return l.Serve(c.Context, opts)
}

func daemonStatus(c *cli.Context, s *store.Store) error {
	info, serving, err := s.Daemon()
	if err != nil {
		return err
	}
	queued, err := s.Count(c.Context, runs.Filter{Status: lab.Queued})
	if err != nil {
		return err
	}
	current, err := s.Mark(c.Context, runs.Filter{Status: lab.Running})
	if err != nil {
		return err
	}
	status := struct {
		Serving bool `json:"serving"`
		daemon.Info
		Store  string `json:"store"`
		Run    int64  `json:"run,omitempty"`
		Queued int64  `json:"queued"`
	}{serving, info, s.Path(), current.ID, queued}
	queue := countRuns(int(queued)) + " queued"
	if current.ID != 0 {
		queue = fmt.Sprintf("run %d in progress, %s", current.ID, queue)
	}
	if !serving {
		return cmp.Or(answer(c, status, "no daemon serves %s; %s", s.Path(), queue), error(exitFailed))
	}
	return answer(c, status, "the daemon is running: process %d has served %s since %s; %s", info.PID, s.Path(), info.Since.Local().Format(time.DateTime), queue)
}

func stopDaemon(c *cli.Context, s *store.Store) error {
	info, serving, err := s.Daemon()
	if err != nil {
		return err
	}
	result := struct {
		Stopped bool `json:"stopped"`
		daemon.Info
	}{serving, info}
	if !serving {
		return answer(c, result, "no daemon serves %s", s.Path())
	}
	ctx, cancel := context.WithTimeout(c.Context, stopPatience)
	defer cancel()
	if err := s.StopDaemon(ctx); err != nil {
		return fmt.Errorf("the daemon, process %d, was asked to stop and has not; it may be suspended: %w", info.PID, err)
	}
	return answer(c, result, "stopped the daemon, process %d", info.PID)
}

// ensureDaemon starts a daemon in the background, unless one serves the store.
func ensureDaemon(ctx context.Context, s *store.Store) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err := s.EnsureDaemon(ctx, func() <-chan error {
		failed := make(chan error, 1)
		go func() { failed <- cmp.Or(runDaemon(s.Path()), errors.New("it exited")) }()
		return failed
	})
	if err != nil {
		return fmt.Errorf("the run is queued, but no daemon could be started to serve it: %w", err)
	}
	return nil
}

// runDaemon runs a daemon that holds nothing of this process's: not its
// terminal, its folder, or a pipe whose reader waits for it to close.
func runDaemon(path string) error {
	self, err := worker.Self()
	if err != nil {
		return err
	}
	inherited, _ := os.ReadDir("/dev/fd")
	for _, entry := range inherited {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	cmd := worker.NewCommand(self, "daemon", "--db", path, "--idle", detachedIdle.String())
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if said, err := cmd.CombinedOutput(); err != nil {
		return errors.New(cmp.Or(strings.TrimSpace(string(said)), err.Error()))
	}
	return nil
}
