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

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
	"github.com/contentionlab/contentionlab/scripts"
	"github.com/urfave/cli/v2"
)

// requestFlags returns the named flags of those that requestsOf reads, or all of them.
func requestFlags(names ...string) []cli.Flag {
	all := []cli.Flag{
		parsedFlag("mode", "replace the script's `MODE`: lockstep, stress or throughput", parseMode),
		parsedFlag("cycles", "replace the script's length with `N` cycles a set", parseCount),
		parsedFlag("duration", "replace the script's length with this `TIME` a set", parseDuration),
		parsedFlag("threads", "replace the script's copies of each actor with a `LIST`, such as 4 or 1,2,4 or 1-8", scripting.ParseThreads),
		&cli.StringSliceFlag{Name: "set", Usage: "give lab.param a `NAME=VALUE`", KeepSpace: true},
		parsedFlag("seed", "seed lab.random and math.random with `N` (default: a new one)", parseSeed),
		parsedFlag("cpus", "use at most `N` CPUs", parseCount),
		parsedFlag("stall", "give up on a hook, or on threads that finish no cycle, after this `TIME` (default: 10s)", parseDuration),
		parsedFlag("timeout", "call a run hung if it takes more than this `TIME`", parseDuration),
		switchFlag("fail-fast", "stop a run at its first forbidden outcome"),
	}
	return slices.DeleteFunc(all, func(f cli.Flag) bool { return len(names) > 0 && !slices.Contains(names, f.Names()[0]) })
}

func parseMode(text string) (lab.Mode, error) {
	mode := lab.Mode(strings.ToLower(text))
	if !slices.Contains([]lab.Mode{lab.Lockstep, lab.Stress, lab.Throughput}, mode) {
		return "", errors.New("the modes are lockstep, stress and throughput")
	}
	return mode, nil
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("it must be a whole number that is not negative")
	}
	return seed, nil
}

// requestsOf reads the scripts that a command's arguments name, and gives each the command's requestFlags.
func requestsOf(c *cli.Context) ([]runs.Request, error) {
	if err := wantArgs(c, 1, -1); err != nil {
		return nil, err
	}
	if files := c.Args().Slice(); slices.Contains(files[slices.Index(files, "-")+1:], "-") {
		return nil, errors.New("standard input holds one script, so give - once")
	}
	common := runs.Request{Seed: getOr(c, "seed", runs.NewSeed()), Params: map[string]string{}, Settings: runs.Settings{
		Mode:     get[lab.Mode](c, "mode"),
		Cycles:   get[int64](c, "cycles"),
		Duration: get[time.Duration](c, "duration"),
		Threads:  get[[]int](c, "threads"),
		CPUs:     int(get[int64](c, "cpus")),
		Stall:    get[time.Duration](c, "stall"),
		Timeout:  get[time.Duration](c, "timeout"),
		FailFast: c.Bool("fail-fast"),
	}}
	for _, setting := range c.StringSlice("set") {
		name, value, ok := strings.Cut(setting, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf("--set %s needs a name and a value, as in --set step=3", setting)
		}
		common.Params[name] = value
	}
	requests := slices.Repeat([]runs.Request{common}, c.NArg())
	for i, file := range c.Args().Slice() {
		var err error
		if requests[i].File, requests[i].Script, err = readScript(c, file); err != nil {
			return nil, err
		}
	}
	return requests, nil
}

func readScript(c *cli.Context, file string) (name, text string, err error) {
	name, input, err := openInput(c, file)
	if errors.Is(err, fs.ErrNotExist) {
		if _, unknown := scripts.Text(file); unknown == nil {
			err = fmt.Errorf("%w; for the built-in script, use `lab examples %s | lab %s -`", err, file, c.Command.Name)
		}
	}
	if err != nil {
		return "", "", err
	}
	defer input.Close()
	if text, err = scripting.Decode(input); err != nil {
		return "", "", fmt.Errorf("%s: %w", name, err)
	}
	return name, text, nil
}

// openInput opens a file, or standard input for "-", and returns its name for messages.
func openInput(c *cli.Context, file string) (name string, input io.ReadCloser, err error) {
	if file != "-" {
		f, err := os.Open(file)
		return file, f, err
	}
	// The pipe lets Ctrl-C end a read that standard input would not.
	r, w := io.Pipe()
	context.AfterFunc(c.Context, func() { w.CloseWithError(c.Err()) })
	go func() {
		_, err := io.Copy(w, c.App.Reader)
		w.CloseWithError(err)
	}()
	return "stdin", r, nil
}
