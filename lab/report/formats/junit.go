package formats

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
)

type testSuite struct {
	XMLName  xml.Name   `xml:"testsuite"`
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Cases    []testCase `xml:"testcase"`
}

// A testCase passed unless it has a Failure or an Error, or was Skipped.
type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Seconds string   `xml:"time,attr,omitempty"`
	Failure *problem `xml:"failure"`
	Error   *problem `xml:"error"`
	Skipped *problem `xml:"skipped"`
	Output  string   `xml:"system-out"`
}

type problem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

func newProblem(kind, message string) *problem {
	firstLine, _, _ := strings.Cut(cmp.Or(message, kind), "\n")
	return &problem{Type: kind, Message: display.Escape(firstLine), Detail: display.EscapeLines(message)}
}

func runsJUnit(w io.Writer, list []runs.Run) error {
	tests := make([]testCase, len(list))
	for i, run := range list {
		tests[i] = runTestCase(run)
	}
	return writeJUnit(w, tests)
}

// runTestCase makes a success only of a run that passed, as the exit status does.
func runTestCase(run runs.Run) testCase {
	test := testCase{Name: display.Escape(run.Title()), Class: className(run.File), Output: report.Runs(run).String()}
	if run.Kind == runs.Test {
		test.Class = display.Escape(run.Package) // Dots and all, as other reporters of Go tests write it.
	}
	if !run.Started.IsZero() && run.Ended.After(run.Started) {
		test.Seconds = fmt.Sprintf("%.3f", run.Ended.Sub(run.Started).Seconds())
	}
	why := newProblem(string(run.Status), run.Message)
	switch run.Status {
	case lab.Passed:
		if run.Skipped {
			test.Skipped = &problem{Message: "the test skipped itself"}
		}
	case lab.Failed, lab.Hung, lab.Inconclusive:
		test.Failure = why
	case lab.Queued, lab.Running:
		test.Skipped = &problem{Message: why.Message}
	default:
		test.Error = why
	}
	return test
}

// className names a script without any dot. Jenkins takes a class for Java's,
// and shows only what follows its last dot, which of a file's name would be "lua".
func className(file string) string {
	class := strings.TrimPrefix(strings.TrimSuffix(file, path.Ext(file)), "./")
	return display.Escape(cmp.Or(strings.ReplaceAll(class, ".", "_"), "lab"))
}

func writeJUnit(w io.Writer, tests []testCase) error {
	numberRepeatedNames(tests)
	suite := testSuite{Name: "lab", Tests: len(tests), Cases: tests}
	for _, test := range tests {
		switch {
		case test.Failure != nil:
			suite.Failures++
		case test.Error != nil:
			suite.Errors++
		case test.Skipped != nil:
			suite.Skipped++
		}
	}
	body, err := xml.MarshalIndent(suite, "  ", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, body)
	return err
}

// numberRepeatedNames renames the second test called "x" to "x (2)", and so on.
// GitLab keeps only the first test of a name, so a later failure would vanish.
// A run's id would also be unique, but CI systems follow a test from build to
// build by its name.
func numberRepeatedNames(tests []testCase) {
	taken := map[string]bool{}
	repeats := map[string]int{}
	for i := range tests {
		original := tests[i].Name
		for taken[tests[i].Name] {
			repeats[original]++
			tests[i].Name = fmt.Sprintf("%s (%d)", original, repeats[original]+1)
		}
		taken[tests[i].Name] = true
	}
}
