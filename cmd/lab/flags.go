package main

import (
	"fmt"
	"strings"

	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/store"
	"github.com/urfave/cli/v2"
)

// parsedFlag returns a flag whose text parse turns into the value that flagValue returns.
// The number flags of urfave/cli would read 010 as 8.
func parsedFlag[T any](name, usage string, parse func(string) (T, error)) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: &parsedValue[T]{parse: parse}}
}

// A parsedValue is the cli.Generic behind a parsedFlag.
type parsedValue[T any] struct {
	parse func(string) (T, error)
	value T
}

func (p *parsedValue[T]) Set(text string) (err error) {
	p.value, err = p.parse(strings.TrimSpace(text))
	return err
}

// String is empty so that the help shows no default but the one in the flag's usage.
func (p *parsedValue[T]) String() string { return "" }

// flagValue returns the value of a parsedFlag. It is zero if the flag was not given, or the command has no such flag.
func flagValue[T any](c *cli.Context, name string) T {
	var zero T
	return flagValueOr(c, name, zero)
}

// flagValueOr is flagValue with a default.
func flagValueOr[T any](c *cli.Context, name string, otherwise T) T {
	if !c.IsSet(name) {
		return otherwise
	}
	return c.Generic(name).(*parsedValue[T]).value
}

// switchFlag returns a flag that takes no value.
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
		return flagValueOr(c, "format", formats.Table), nil
	}
	if format := flagValueOr(c, "format", formats.JSON); format != formats.JSON {
		return "", fmt.Errorf("--json and --format %s contradict each other; give one", format)
	}
	return formats.JSON, nil
}
