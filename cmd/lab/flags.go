package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/duration"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
	"github.com/urfave/cli/v2"
)

// parsedFlag is a flag whose text parse turns into the value that get returns.
// The library's own number flags would read 010 as 8.
func parsedFlag[T any](name, usage string, parse func(string) (T, error)) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: &parsed[T]{parse: parse}}
}

type parsed[T any] struct {
	parse func(string) (T, error)
	value T
}

func (p *parsed[T]) Set(text string) (err error) {
	p.value, err = p.parse(strings.TrimSpace(text))
	return err
}

func (p *parsed[T]) String() string { return "" }

// get returns the value of a parsedFlag, which is zero if it was not given or the command has no such flag.
func get[T any](c *cli.Context, name string) (value T) {
	if p := c.Generic(name); p != nil {
		return p.(*parsed[T]).value
	}
	return value
}

// getOr is get with a default.
func getOr[T any](c *cli.Context, name string, otherwise T) T {
	if !c.IsSet(name) {
		return otherwise
	}
	return get[T](c, name)
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func jsonFlag() cli.Flag { return switchFlag("json", "print one JSON object a line, and nothing else") }

func dbFlag() cli.Flag {
	return &cli.StringFlag{Name: "db", Usage: "the store's `PATH`", DefaultText: "$LAB_DB, or " + store.DefaultPath}
}

func formatFlag() cli.Flag {
	return parsedFlag("format", "print in this `FORMAT`: table, json, csv, markdown, junit, benchfmt or html", formats.Parse)
}

// formatOf returns the format that --json or --format chose.
func formatOf(c *cli.Context) (formats.Format, error) {
	if !c.Bool("json") {
		return getOr(c, "format", formats.Table), nil
	}
	if format := getOr(c, "format", formats.JSON); format != formats.JSON {
		return "", fmt.Errorf("--json and --format %s contradict each other; give one", format)
	}
	return formats.JSON, nil
}

// filterFlags select stored runs.
func filterFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "name", Usage: "only runs with this `NAME`"},
		parsedFlag("status", "only runs with this `STATUS`", func(text string) (lab.Status, error) {
			return runs.ParseStatus(strings.ToLower(text))
		}),
	}
}

func filterOf(c *cli.Context) runs.Filter {
	return runs.Filter{Name: c.String("name"), Status: get[lab.Status](c, "status")}
}

var grouped = regexp.MustCompile(`^\d{1,3}([,_]\d{3})+$`)

// parseWhole reads 1000000, 1,000,000, 1_000_000 or 1e6.
func parseWhole(text string) (int64, error) {
	if grouped.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "").Replace(text)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= 0 {
		return n, nil
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && f >= 0 && f < math.MaxInt64 && f == math.Trunc(f) {
		return int64(f), nil
	}
	return 0, errors.New("it must be a whole number that is not negative, such as 1000 or 1e6")
}

// parseWait reads a duration that may be zero.
var parseWait = duration.Parse

var (
	parseCount    = positive(parseWhole)
	parseDuration = positive(parseWait)
)

func positive[T ~int64](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		v, err := parse(text)
		if err == nil && v == 0 {
			err = errors.New("it must be more than 0")
		}
		return v, err
	}
}

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || id < 1 {
		return 0, fmt.Errorf("%q is not the id of one run; `lab history` lists them", text)
	}
	return id, nil
}

// idsOf returns a command's arguments as the ids of runs.
func idsOf(c *cli.Context) ([]int64, error) {
	ids := make([]int64, c.NArg())
	for i, text := range c.Args().Slice() {
		var err error
		if ids[i], err = parseID(text); err != nil {
			return nil, err
		}
	}
	return ids, nil
}
