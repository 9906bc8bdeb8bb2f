package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// Show reports on one stored run in full: its results, how and where it ran, its script and its log.
func Show(run runs.Run) Document { return append(Runs(run), Details(run)...) }

// ShowGroup is like Show for all the runs of a group, oldest first. It shows the script that the first run carries.
func ShowGroup(group []runs.Run) Document {
	if len(group) == 1 {
		return Show(group[0])
	}
	if group[0].Kind == runs.Test {
		return Runs(group...)
	}
	if group[0].Turns != nil {
		return append(storedComparison(group), Details(asOneRun(group))...)
	}
	return append(Runs(group...), Details(asOneRun(group))...)
}

// storedComparison reports on the runs of a `lab compare` of two scripts. It has no gate, since the limit is not stored.
func storedComparison(group []runs.Run) Document {
	group = slices.Clone(group)
	// Only the first run carries a script, which would seem to differ from the others'.
	group[0].Script = ""
	return Comparison(scaling.CompareAll(scaling.MatchRuns(scaling.SplitSides(group)))...)
}

// endOf returns when the last run ended, or zero if one has not. The runs of a comparison end in any order.
func endOf(group []runs.Run) time.Time {
	if slices.ContainsFunc(group, func(run runs.Run) bool { return run.Ended.IsZero() }) {
		return time.Time{}
	}
	return slices.MaxFunc(group, func(a, b runs.Run) int { return a.Ended.Compare(b.Ended) }).Ended
}

// asOneRun returns what the runs of a group have in common, with lists of their files and of their parameters' values.
func asOneRun(group []runs.Run) runs.Run {
	var files numbering
	values := map[string]*numbering{}
	for _, run := range group {
		files.number(run.File)
		for name, value := range run.Params {
			values[name] = cmp.Or(values[name], &numbering{})
			values[name].number(value)
		}
	}
	first := group[0]
	whole := runs.Run{Machine: first.Machine, Submitted: first.Submitted, Started: first.Started, Ended: endOf(group)}
	whole.Request = runs.Request{File: strings.Join(files.keys, ", "), Params: map[string]string{}, Seed: first.Seed, Settings: first.Settings}
	for name, list := range values {
		whole.Params[name] = strings.Join(list.keys, ",")
	}
	if len(files.keys) == 1 {
		whole.Script = first.Script
	}
	return whole
}

// Details is what Show adds to Runs.
func Details(run runs.Run) Document {
	facts := &Table{Columns: make([]Column, 2)}
	add := func(name, value string) {
		if value != "" {
			facts.Rows = append(facts.Rows, []Cell{{Text: name, Tone: Quiet}, {Text: value}})
		}
	}
	if run.Kind == runs.Test {
		add("Package", run.Package)
		add("Command", searchCommand(run))
	} else {
		add("File", run.File)
		add("Parameters", parameters(run.Params))
		add("Flags", flags(run.Settings))
		add("Seed", strconv.FormatUint(run.Seed, 10))
	}
	add("Machine", machine(run.Machine))
	add("Submitted", localTime(run.Submitted))
	add("Started", localTime(run.Started))
	add("Took", took(run))
	if run.Status == lab.Running { // The row is there already, so that a live page does not shift at the end.
		add("Took", "-")
	}
	if run.Records > 0 {
		add("Records", display.Count(run.Records))
	}

	blocks := Document{{Heading: "Details"}, {Table: facts}}
	if run.Script != "" {
		lines := strings.Split(strings.TrimRight(run.Script, "\r\n"), "\n")
		blocks = append(blocks, Block{Heading: "Script"}, Block{Listing: &Listing{Lines: document.NumberLines(1, lines)}})
	}
	if len(run.Log) > 0 && run.Kind != runs.Test { // A test's log is above, with its finding.
		blocks = append(blocks, Block{Heading: "Log"}, Block{Code: strings.Join(run.Log, "\n")})
	}
	return blocks
}

func parameters(params map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		pairs = append(pairs, name+"="+params[name])
	}
	return strings.Join(pairs, ", ")
}

// flags spells settings as they would be typed.
func flags(s runs.Settings) string {
	var words []string
	add := func(given bool, text string) {
		if given {
			words = append(words, text)
		}
	}
	add(s.PoolSize, "(lab poolsize)")
	add(s.Mode != "", "--mode "+string(s.Mode))
	add(s.Model != "", "--model "+string(s.Model))
	add(s.Cycles != 0, fmt.Sprint("--cycles ", s.Cycles))
	add(s.Duration != 0, "--duration "+s.Duration.String())
	add(len(s.Threads) != 0, "--threads "+commaList(s.Threads))
	add(s.CPUs != 0, fmt.Sprint("--cpus ", s.CPUs))
	add(s.Stall != 0, "--stall "+s.Stall.String())
	add(s.Timeout != 0, "--timeout "+s.Timeout.String())
	add(s.FailFast, "--fail-fast")
	for _, name := range s.Only {
		words = append(words, "--only "+shellQuote(name))
	}
	return strings.Join(words, " ")
}

// machine is empty for a run that has not started on one.
func machine(m runs.Machine) string {
	if m.CPUs == 0 {
		return ""
	}
	facts := []string{display.Plural(m.CPUs, "CPU"), m.OS + "/" + m.Arch, m.GoVersion}
	if m.CPUModel != "" {
		facts = slices.Insert(facts, 0, m.CPUModel)
	}
	return strings.Join(facts, ", ")
}
