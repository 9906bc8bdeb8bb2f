// Lab makes concurrency bugs show up, says why they happen, and measures what
// contention costs. Run `lab help` for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	_ "github.com/contentionlab/contentionlab/internal/base/addrspace/spare"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/urfave/cli/v2"
)

// commands returns the commands, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{
		runCommand(),
		explainCommand(),
		checkCommand(),
		examplesCommand(),
		poolsizeCommand(),
		compareCommand(),
		historyCommand(),
		showCommand(),
		pollCommand(),
		cancelCommand(),
		pruneCommand(),
		exportCommand(),
		importCommand(),
		daemonCommand(),
		completionCommand(),
	}
}

// jobs are what commands other than run ask of worker processes.
var jobs = []worker.Handler{checkJob, explainJob}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A later signal kills. Not at once: timeout(1) sends its own twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute is the whole program. It returns the exit status.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var err error
	if len(args) == 1 && args[0] == worker.Command {
		err = worker.Main(ctx, jobs...)
	} else {
		app := newApp()
		app.Reader, app.Writer, app.ErrWriter = stdin, stdout, stderr
		if args, err = arrange(app, args); err == nil {
			err = app.RunContext(ctx, args)
		}
	}
	if code, ok := errors.AsType[exit](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil {
		return int(exitStopped)
	}
	fmt.Fprintln(stderr, "lab:", report.EscapeLines(err.Error()))
	return int(exitFault)
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "lab",
		Usage:   "make concurrency bugs show up, say why they happen, and measure what contention costs",
		Version: version(),
		UsageText: "lab COMMAND [ARGUMENT...] [--FLAG...]\n\n" +
			"lab examples lost_update | lab run -    # a first run\n" +
			"lab help run                            # more about a command",
		Commands:                  commands(),
		HideHelpCommand:           true, // arrange turns it into --help
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // the default exits
	}
	for _, command := range app.Commands {
		command.HideHelpCommand = true // a script may be called help
		command.OnUsageError = usageError
		command.Flags = append(command.Flags, jsonFlag(), dbFlag())
	}
	return app
}

// release is set by the linker in a release build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
