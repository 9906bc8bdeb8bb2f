// Lab makes concurrency bugs show up, says why they happen, and measures what
// contention costs. Run `lab help` for its commands.
//
// This package holds only flags and wiring. Each command has a file of its own
// name. The other files are shared: args.go reorders the command line, flags.go
// and request.go read it, and output.go and exit.go report the result.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	_ "github.com/contentionlab/contentionlab/internal/base/addrspace/reexec" // to fit under `ulimit -v`
	"github.com/contentionlab/contentionlab/internal/service/inspect"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/urfave/cli/v2"
)

// commands returns the commands, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{
		testCommand(),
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

// repeatedSignalDelay is how long after the first signal another is taken for the
// same one. timeout(1) sends its signal twice: to the process, and to its group.
const repeatedSignalDelay = time.Second

func main() {
	// The first signal cancels the command, which keeps its results so far. A later one kills.
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(repeatedSignalDelay, restoreSignals) })
	os.Exit(int(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)))
}

// execute is the whole program. It returns the exit status.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) exit {
	var err error
	if len(args) == 1 && args[0] == worker.Command {
		err = worker.Main(ctx, inspect.Jobs()...)
	} else {
		app := newApp()
		app.Reader = stdin
		app.Writer = stdout
		app.ErrWriter = stderr
		err = runApp(ctx, app, args)
		if _, wrongUsage := errors.AsType[usageError](err); wrongUsage {
			announceRefusal(ctx, app, args)
		}
	}
	if err == nil {
		return exitOK
	}
	if status, ok := errors.AsType[exit](err); ok {
		return status
	}
	if ctx.Err() != nil {
		return exitStopped
	}
	printError(stderr, err)
	return exitFault
}

func runApp(ctx context.Context, app *cli.App, args []string) error {
	normalized, err := normalizeArgs(app, args)
	if err != nil {
		return usageError{err}
	}
	return app.RunContext(ctx, normalized)
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "lab",
		Usage:   "make concurrency bugs show up, say why they happen, and measure what contention costs",
		Version: version(),
		UsageText: "lab COMMAND [ARGUMENT...] [--FLAG...]\n\n" +
			"lab test ./...                          # find the concurrency bugs in your Go tests\n" +
			"lab examples lost_update | lab run -    # a first run\n" +
			"lab help run                            # more about a command",
		Commands: commands(),
		// normalizeArgs turns `lab help` into --help.
		HideHelpCommand: true,
		// urfave/cli would split --set note=a,b at the comma.
		DisableSliceFlagSeparator: true,
		// Its default handler calls os.Exit.
		ExitErrHandler: func(*cli.Context, error) {},
	}
	for _, command := range app.Commands {
		command.HideHelpCommand = true // a script may be called help
		command.OnUsageError = onUsageError
		// Each command has its own, since normalizeArgs puts every flag after the command.
		command.Flags = append(command.Flags, jsonFlag(), dbFlag())
	}
	return app
}

// release is set by the linker in a release build.
var release string

// version returns the release, or else the module version that the go command recorded.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}
