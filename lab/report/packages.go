package report

// This file lists the tests of one `lab test` by package, with failures first.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// longestFault is how much of a test's message its row has.
const longestFault = 160

// testsReport lists many tests, and then shows in full those that have more to say than their row.
func testsReport(tests []runs.Run) Document {
	if len(tests) == 1 {
		return testReport(tests[0])
	}
	blocks := append(TestsHeading(tests), TestsByPackage(tests, 0, len(tests))...)
	for _, run := range slices.Concat(byPackage(tests)...) {
		if run.Status.Done() && run.Status != lab.Passed || len(run.Workloads) > 0 {
			blocks = append(blocks, testReport(run)...)
		}
	}
	return blocks
}

// TestsHeading names a group of Go tests, and sums them up.
func TestsHeading(tests []runs.Run) Document {
	return Document{{Heading: "lab test"}, {Text: TestTotals(tests), Tone: testsTone(tests)}}
}

// TestsByPackage has a fold for each package, with a row for each test. Packages and tests that
// failed come first. Of all the rows it skips some and shows at most so many, but a package's
// totals are always of all its tests.
func TestsByPackage(tests []runs.Run, skip, most int) Document {
	packages := byPackage(tests)
	var blocks Document
	for _, pkg := range packages {
		shown := pkg[min(skip, len(pkg)):]
		shown = shown[:min(most, len(shown))]
		skip = max(skip-len(pkg), 0)
		most -= len(shown)
		if len(shown) == 0 {
			continue
		}
		tone := testsTone(pkg)
		fold := &Fold{Title: pkg[0].Package + ": " + TestTotals(pkg), Blocks: []Block{testTable(shown)}, Open: tone != Good || len(packages) == 1}
		blocks = append(blocks, Block{Fold: fold, Tone: tone})
	}
	return blocks
}

// byPackage returns the tests of each package. Failures come first in both orders.
func byPackage(tests []runs.Run) [][]runs.Run {
	sorted := slices.SortedFunc(slices.Values(tests), func(a, b runs.Run) int {
		return cmp.Or(severity(b)-severity(a), strings.Compare(a.Package, b.Package), cmp.Compare(a.ID, b.ID))
	})
	var packages [][]runs.Run
	indexOf := map[string]int{}
	for _, test := range sorted {
		index, known := indexOf[test.Package]
		if !known {
			index = len(packages)
			indexOf[test.Package] = index
			packages = append(packages, nil)
		}
		packages[index] = append(packages[index], test)
	}
	return packages
}

// severity is the same for a test that waits, runs or has passed, so that a live list moves only for trouble.
func severity(test runs.Run) int {
	switch test.Status {
	case lab.Failed, lab.Hung, lab.Errored:
		return 2
	case lab.Inconclusive:
		return 1
	}
	return 0
}

// testsTone is that of the worst status among some tests.
func testsTone(tests []runs.Run) Tone {
	for _, tone := range []Tone{Bad, Notable, ""} {
		if slices.ContainsFunc(tests, func(test runs.Run) bool { return summary.StatusTone(test.Status) == tone }) {
			return tone
		}
	}
	return Good
}

func testTable(tests []runs.Run) Block {
	table := document.NewTable(tests)
	table.Add(Column{Title: "ID", Numeric: true, Minor: true}, func(test runs.Run) Cell {
		return Cell{Text: strconv.FormatInt(test.ID, 10)}
	})
	table.Add(Column{Title: "Test"}, func(test runs.Run) Cell { return Cell{Text: test.Name, Run: test.ID} })
	table.Add(Column{Title: "Status"}, func(test runs.Run) Cell {
		return Cell{Text: statusWord(test.Result), Tone: summary.StatusTone(test.Status)}
	})
	table.AddText(Column{Title: "Schedules", Numeric: true, Minor: true}, func(test runs.Run) string { return display.Count(test.Schedules) })
	table.AddText(Column{Title: "Took", Numeric: true, Minor: true}, took)
	table.AddText(Column{Title: "Message"}, func(test runs.Run) string {
		firstLine, _, _ := strings.Cut(test.Message, "\n")
		return display.Shorten(firstLine, longestFault)
	})
	return table.Block()
}
