package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/params"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
	"github.com/contentionlab/contentionlab/scripts"
	"github.com/urfave/cli/v2"
)

// stdinArg is the argument that stands for standard input.
const stdinArg = "-"

var modes = []lab.Mode{lab.Lockstep, lab.Stress, lab.Throughput}

// allRequestFlags returns the flags that requestsOf reads.
func allRequestFlags() []cli.Flag {
	return []cli.Flag{
		parsedFlag("mode", "replace the script's `MODE`: lockstep, stress or throughput", parseMode),
		parsedFlag("model", "replace the script's `MODEL`, the weakest machine that it must be right on: sc, tso or arm", parseModel),
		parsedFlag("cycles", "replace the script's length with `N` cycles a set", parseCount),
		parsedFlag("duration", "replace the script's length with this `TIME` a set", parseDuration),
		parsedFlag("threads", "replace the script's copies of each actor with a `LIST`, such as 4 or 1,2,4 or 1-8", scripting.ParseThreads),
		&cli.StringSliceFlag{Name: "set", Usage: "give lab.param a `NAME=VALUE`", KeepSpace: true},
		&cli.StringSliceFlag{Name: "sweep", Usage: "try each value in `NAME=LIST` for lab.param, as in reads=50,90,99 or shards=1-8", KeepSpace: true},
		&cli.StringSliceFlag{Name: "only", Usage: "take only the workload with this `NAME` from a suite; repeat it for others", KeepSpace: true},
		parsedFlag("seed", "seed lab.random and math.random with `N` (default: a new one)", parseSeed),
		parsedFlag("cpus", "use at most `N` CPUs", parseCount),
		parsedFlag("stall", "give up on a hook, or on threads that finish no cycle, after this `TIME` (default: 10s)", parseDuration),
		parsedFlag("timeout", "call a run hung if it takes more than this `TIME`", parseDuration),
		switchFlag("fail-fast", "stop a run at its first forbidden outcome"),
	}
}

// requestFlags returns those of allRequestFlags that have the names.
func requestFlags(names ...string) []cli.Flag {
	return slices.DeleteFunc(allRequestFlags(), func(flag cli.Flag) bool { return !slices.Contains(names, flag.Names()[0]) })
}

func parseMode(text string) (lab.Mode, error) {
	mode := lab.Mode(strings.ToLower(text))
	if !slices.Contains(modes, mode) {
		return "", errors.New("the modes are lockstep, stress and throughput")
	}
	return mode, nil
}

func parseModel(text string) (explain.Model, error) {
	model := explain.Model(strings.ToLower(text))
	if !slices.Contains(explain.Models(explain.Arm), model) {
		return "", errors.New("the models are sc, tso and arm")
	}
	return model, nil
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("it must be a whole number that is not negative")
	}
	return seed, nil
}

// requestsOf returns a request for each script that a command's arguments name.
// They share the command's flags, and so one seed.
func requestsOf(c *cli.Context) ([]runs.Request, error) {
	if err := wantArgs(c, 1, anyNumber); err != nil {
		return nil, err
	}
	request, err := requestOfFlags(c)
	if err != nil {
		return nil, err
	}
	var requests []runs.Request
	for _, file := range c.Args().Slice() {
		request.File, request.Script, err = readScript(c, file)
		if err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	return requests, nil
}

// requestOfFlags returns what the requests of a command's scripts have in common.
func requestOfFlags(c *cli.Context) (runs.Request, error) {
	files := c.Args().Slice()
	if first := slices.Index(files, stdinArg); first >= 0 && slices.Contains(files[first+1:], stdinArg) {
		return runs.Request{}, errors.New("standard input holds one script, so give - once")
	}
	values, err := params.Parse(c.StringSlice("set"))
	if err != nil {
		return runs.Request{}, fmt.Errorf("--set: %w", err)
	}
	sweep, err := runs.ParseSweep(c.StringSlice("sweep"))
	if err != nil {
		return runs.Request{}, fmt.Errorf("--sweep: %w", err)
	}
	return runs.Request{Params: values, Sweep: sweep, Seed: flagValueOr(c, "seed", runs.NewSeed()), Settings: settingsOf(c)}, nil
}

func settingsOf(c *cli.Context) runs.Settings {
	return runs.Settings{
		Mode:     flagValue[lab.Mode](c, "mode"),
		Model:    flagValue[explain.Model](c, "model"),
		Cycles:   flagValue[int64](c, "cycles"),
		Duration: flagValue[time.Duration](c, "duration"),
		Threads:  flagValue[[]int](c, "threads"),
		CPUs:     int(flagValue[int64](c, "cpus")),
		Stall:    flagValue[time.Duration](c, "stall"),
		Timeout:  flagValue[time.Duration](c, "timeout"),
		FailFast: c.Bool("fail-fast"),
		Only:     c.StringSlice("only"),
	}
}

// readScript returns a script's name for messages, and its text.
func readScript(c *cli.Context, file string) (name, text string, err error) {
	name, input, err := openScript(c, file)
	if err != nil {
		return "", "", err
	}
	defer input.Close()
	text, err = scripting.Decode(input)
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", name, err)
	}
	return name, text, nil
}

// openScript is openInput, with a hint for a missing file that has the name of a built-in script.
func openScript(c *cli.Context, file string) (name string, input io.ReadCloser, err error) {
	name, input, err = openInput(c, file)
	if errors.Is(err, fs.ErrNotExist) && isBuiltIn(file) {
		err = fmt.Errorf("%w; for the built-in script, use `lab examples %s | lab %s -`", err, file, c.Command.Name)
	}
	return name, input, err
}

func isBuiltIn(name string) bool {
	_, err := scripts.Text(name)
	return err == nil
}

// openInput opens a file, or standard input, and returns its name for messages.
func openInput(c *cli.Context, file string) (name string, input io.ReadCloser, err error) {
	if file != stdinArg {
		input, err := os.Open(file)
		return file, input, err
	}
	// A read of standard input cannot be interrupted. One of a pipe can, so that Ctrl-C ends it.
	reader, writer := io.Pipe()
	context.AfterFunc(c.Context, func() { writer.CloseWithError(c.Err()) })
	go func() {
		_, err := io.Copy(writer, c.App.Reader)
		writer.CloseWithError(err)
	}()
	return "stdin", reader, nil
}
