package main

// This file reads the two sides of `lab compare`, and runs those that are scripts.

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
	"github.com/contentionlab/contentionlab/scripting"
	"github.com/contentionlab/contentionlab/store"
)

// A side is one argument of compare: a script that has yet to run, or else runs that have.
type side struct {
	script *runs.Request
	runs   []runs.Run
	export string // the file that the runs were read from, if any
	byID   bool   // an id named its one run
	group  string // the argument that named them, if they are a group of the store
}

// readSide takes a number for an id and a range for a group, and tells an export from a script by its content.
func readSide(c *cli.Context, l *contentionlab.Lab, arg string, flags runs.Request) (side, error) {
	if _, err := strconv.ParseInt(strings.TrimSpace(arg), 10, 64); err == nil {
		return readStoredSide(c, l, arg)
	}
	if namesGroup(arg) {
		return readGroupSide(c, l, arg)
	}
	name, input, err := openScript(c, arg)
	if err != nil {
		return side{}, err
	}
	defer input.Close()
	text := bufio.NewReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
	// No script can begin with a brace. A failure to read is met again below.
	start, _ := text.Peek(text.Size())
	if bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		list, err := store.ReadExport(c.Context, name, text)
		return side{runs: list, export: name}, cmp.Or(err, scaling.Comparable(list...))
	}
	flags.File = name
	flags.Script, err = scripting.Decode(text)
	if err != nil {
		return side{}, fmt.Errorf("%s: %w", name, err)
	}
	if strings.TrimSpace(flags.Script) == "" {
		return side{}, fmt.Errorf("%s is empty; give a script, or the output of `lab export`", name)
	}
	return side{script: &flags}, nil
}

func readStoredSide(c *cli.Context, l *contentionlab.Lab, arg string) (side, error) {
	id, err := parseID(arg)
	if err != nil {
		return side{}, err
	}
	run, err := l.Get(c.Context, id)
	if err != nil {
		return side{}, err
	}
	return side{runs: []runs.Run{run}, byID: true}, scaling.Comparable(run)
}

func readGroupSide(c *cli.Context, l *contentionlab.Lab, arg string) (side, error) {
	list, err := readGroup(c, l, arg)
	if err != nil {
		return side{}, err
	}
	return side{runs: list, group: arg}, scaling.Comparable(list...)
}

// readGroup returns the runs of the group that an argument names. There is at least one.
func readGroup(c *cli.Context, l *contentionlab.Lab, arg string) ([]runs.Run, error) {
	group, err := l.Store().FindGroup(c.Context, arg)
	if err != nil {
		return nil, err
	}
	list, err := l.GroupWithScripts(c.Context, group)
	if err == nil && len(list) == 0 {
		err = fmt.Errorf("group %s has just been pruned", arg)
	}
	return list, err
}

// matchSides compares two runs that were named by id even if they are of different workloads,
// such as two of one suite. The comparison then has a doubt, which keeps a gate from passing.
func matchSides(a, b side) []scaling.Match {
	if a.byID && b.byID {
		return []scaling.Match{{A: &a.runs[0], B: &b.runs[0]}}
	}
	return scaling.MatchRuns(a.runs, b.runs)
}

// keepOnly leaves a side the runs that have one of the names, or all if there are no names.
func (s *side) keepOnly(names []string) error {
	if s.script != nil || len(names) == 0 {
		return nil
	}
	var known []string
	for _, run := range s.runs {
		known = append(known, run.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			holder := cmp.Or(s.export, s.group, fmt.Sprint("run ", s.runs[0].ID))
			return fmt.Errorf("--only: %s has no workload named %q; %s", holder, name, suggest.Hint(name, "", known))
		}
	}
	s.runs = slices.DeleteFunc(s.runs, func(run runs.Run) bool { return !slices.Contains(names, run.Name) })
	return nil
}

// requestsLike returns the requests that run a script as the other side's runs were run: with
// their settings, and once with each choice of parameters. The command's own flags come first.
func requestsLike(script runs.Request, other side) ([]runs.Request, error) {
	if len(script.Sweep) > 0 {
		return nil, errors.New("--sweep needs two scripts; against stored runs, a script gets the parameters that those had")
	}
	var requests []runs.Request
	seen := map[string]bool{}
	for _, run := range other.runs {
		request := script
		request.Params = map[string]string{}
		maps.Copy(request.Params, run.Params)
		maps.Copy(request.Params, script.Params)
		request.Settings = withDefaults(script.Settings, run.Settings)
		if other.byID && run.InSuite {
			request.Settings.Only = []string{run.Name}
		}
		if key := fmt.Sprintf("%q", request.Params); !seen[key] {
			seen[key] = true
			requests = append(requests, request)
		}
	}
	return requests, nil
}

// withDefaults fills in those settings that change what is measured.
func withDefaults(settings, defaults runs.Settings) runs.Settings {
	settings.Mode = cmp.Or(settings.Mode, defaults.Mode)
	settings.Model = cmp.Or(settings.Model, defaults.Model)
	settings.CPUs = cmp.Or(settings.CPUs, defaults.CPUs)
	settings.PoolSize = defaults.PoolSize
	if len(settings.Threads) == 0 {
		settings.Threads = defaults.Threads
	}
	if settings.Cycles == 0 && settings.Duration == 0 {
		settings.Cycles = defaults.Cycles
		settings.Duration = defaults.Duration
	}
	return settings
}
