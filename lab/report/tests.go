package report

// This file reports on the runs of `lab test`.

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// testReport shows one test in full. It ends with the command that replays its finding,
// after which a page has the source around the finding's steps.
func testReport(run runs.Run) Document {
	facts := []string{fmt.Sprint("run ", run.ID), run.Package}
	if run.Schedules > 0 && !run.Skipped {
		facts = append(facts, display.Plural(run.Schedules, "schedule"))
	}
	heading := fmt.Sprintf("%s: %s (%s)", run.Name, statusWord(run.Result), strings.Join(facts, ", "))
	blocks := Document{{Heading: heading, Tone: summary.StatusTone(run.Status)}}
	if run.Message != "" {
		blocks = append(blocks, Block{Text: run.Message})
	}
	if len(run.Log) > 0 {
		blocks = append(blocks, Block{Heading: "Output"}, Block{Code: strings.Join(run.Log, "\n")})
	}
	// Their timings are left out, because no time under the scheduler is a measurement.
	for _, workload := range run.WorkloadRuns() {
		blocks = slices.Concat(blocks, summary.Verdict(workload.Result, 0), findings(workload))
	}
	if run.Finding != nil && len(run.Finding.Steps) > 0 {
		blocks = append(blocks, Block{Heading: "Timeline"})
		blocks = append(blocks, findingTimeline(*run.Finding)...)
	}
	for _, note := range run.Notes {
		blocks = append(blocks, document.Note(note))
	}
	if run.Finding != nil && run.Finding.Replay != "" {
		blocks = append(blocks, Block{Heading: "Replay"}, Block{Code: replayCommand(run)})
	}
	if run.Finding != nil {
		blocks = append(blocks, findingSource(run.Finding.Excerpts)...)
	}
	return blocks
}

// TestTotals sums up tests that have ended: "12 tests (1 hung, 2 skipped), 301,442 schedules in 2.05 s".
func TestTotals(tests []runs.Run) string {
	var schedules int64
	var first, last time.Time
	counts := map[string]int{}
	for _, run := range tests {
		schedules += run.Schedules
		counts[statusWord(run.Result)]++
		if run.Started.IsZero() {
			continue
		}
		if first.IsZero() || run.Started.Before(first) {
			first = run.Started
		}
		if run.Ended.After(last) {
			last = run.Ended
		}
	}
	delete(counts, string(lab.Passed))
	var others []string
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		others = append(others, display.Count(counts[word])+" "+word)
	}
	text := display.Plural(len(tests), "test")
	if len(others) > 0 {
		text += " (" + strings.Join(others, ", ") + ")"
	}
	text += ", " + display.Plural(schedules, "schedule")
	if last.After(first) {
		text += " in " + display.Duration(float64(last.Sub(first)))
	}
	return text
}

// statusWord tells a test that skipped itself from one that passed.
func statusWord(r lab.Result) string {
	if r.Skipped {
		return "skipped"
	}
	return string(r.Status)
}

// findingTimeline draws a finding as a model's witness is drawn.
func findingTimeline(finding runs.Finding) []Block {
	witness := explain.Witness{Threads: finding.Threads, Steps: slices.Clone(finding.Steps), Cause: finding.Cause}
	// An import can bring any numbers. A step with no heading is drawn as a remark.
	if len(witness.Threads) == 0 {
		witness.Threads = []string{"Action"}
	}
	var moved []int
	for i, step := range witness.Steps {
		if step.Thread < 1 || step.Thread > len(witness.Threads) {
			witness.Steps[i].Thread = 0
		} else {
			moved = append(moved, step.Thread)
		}
	}
	blocks := timeline(&witness)
	if len(finding.Excerpts) > 0 { // On a page, the steps' links to those take the place of the quoted lines.
		blocks[0].Only = document.Text
	}

	// With too many goroutines for a column each, the timeline has only their numbers.
	slices.Sort(moved)
	moved = slices.Compact(moved)
	if len(moved) > mostThreadColumns {
		legend := document.NewTable(moved)
		legend.AddNumbers("Thread", strconv.Itoa)
		legend.AddText(Column{Title: "Goroutine"}, func(thread int) string { return witness.Threads[thread-1] })
		blocks = slices.Insert(blocks, 0, legend.Block())
	}
	return slices.DeleteFunc(blocks, func(block Block) bool { return block.Table == nil && block.Text+block.Code == "" })
}

// findingSource has a listing of each file that a finding has excerpts of.
func findingSource(excerpts []runs.Excerpt) []Block {
	linesOf := map[string][]document.Line{}
	for _, excerpt := range excerpts {
		linesOf[excerpt.File] = append(linesOf[excerpt.File], document.NumberLines(excerpt.FirstLine, excerpt.Lines)...)
	}
	var blocks []Block
	for _, file := range slices.Sorted(maps.Keys(linesOf)) {
		lines := linesOf[file]
		// An import can bring excerpts in any order.
		slices.SortStableFunc(lines, func(a, b document.Line) int { return cmp.Compare(a.Number, b.Number) })
		blocks = append(blocks, Block{Heading: "Source of " + file}, Block{Listing: &Listing{File: file, Lines: lines}})
	}
	return document.OnlyOnPages(blocks...)
}

// replayCommand works in the folder where the test was run. A token carries its own --leaks and --late.
func replayCommand(run runs.Run) string {
	return testCommand(run.Test, "--replay", run.Finding.Replay)
}

// searchCommand repeats the search of one test, or the replay that the run was.
func searchCommand(run runs.Run) string {
	settings := run.Test
	if settings.Replay != "" {
		return testCommand(settings, "--replay", settings.Replay)
	}
	settings.Run = cmp.Or(settings.Run, "^"+regexp.QuoteMeta(run.Name)+"$")
	flags := []string{"--seed", strconv.FormatUint(run.Seed, 10), "--late", settings.Late.String()}
	if run.Settings.Duration != 0 {
		flags = append(flags, "--duration", run.Settings.Duration.String())
	}
	if run.Settings.Cycles != 0 {
		flags = append(flags, "--schedules", fmt.Sprint(run.Settings.Cycles))
	}
	if run.Settings.Stall != 0 {
		flags = append(flags, "--stall", run.Settings.Stall.String())
	}
	if settings.Leaks {
		flags = append(flags, "--leaks")
	}
	return testCommand(settings, flags...)
}

// testCommand spells a command for a shell, with the settings that choose the tests and their build.
func testCommand(settings runs.TestSettings, flags ...string) string {
	words := append([]string{"lab", "test"}, settings.Packages...)
	if settings.Run != "" {
		words = append(words, "--run", settings.Run)
	}
	if !settings.Race {
		words = append(words, "--race=false")
	}
	if settings.Short {
		words = append(words, "--short")
	}
	words = append(words, flags...)
	if len(settings.BuildFlags) > 0 {
		words = append(append(words, "--"), settings.BuildFlags...)
	}
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return strings.Join(words, " ")
}

// plainWord matches what no shell gives a meaning to. In zsh a leading = has one.
var plainWord = regexp.MustCompile(`^[\pL\d_./:,+@-][\pL\d_./:,+@=-]*$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
