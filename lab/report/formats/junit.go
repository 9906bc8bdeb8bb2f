package formats

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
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
	first, _, _ := strings.Cut(cmp.Or(message, kind), "\n")
	return &problem{Type: kind, Message: report.Escape(first), Detail: report.EscapeLines(message)}
}

// runsJUnit has a test for each run. Only a run that passed is a success, as with the exit status.
func runsJUnit(w io.Writer, rs []runs.Run) error {
	suite := testSuite{Name: "lab", Tests: len(rs)}
	for _, r := range rs {
		test := testCase{Name: report.Escape(r.Name), Class: report.Escape(cmp.Or(r.File, "lab")), Output: report.Runs(r).String()}
		if !r.Started.IsZero() && r.Ended.After(r.Started) {
			test.Seconds = fmt.Sprintf("%.3f", r.Ended.Sub(r.Started).Seconds())
		}
		switch why := newProblem(string(r.Status), r.Message); r.Status {
		case lab.Passed:
		case lab.Failed, lab.Hung, lab.Inconclusive:
			test.Failure = why
			suite.Failures++
		case lab.Queued, lab.Running:
			test.Skipped = &problem{Message: why.Message}
			suite.Skipped++
		default:
			test.Error = why
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, test)
	}
	return suite.write(w)
}

// comparisonJUnit has one test: the gate. Without a gate there is nothing to pass.
func comparisonJUnit(w io.Writer, c scaling.Comparison) error {
	suite := testSuite{Name: "lab", Tests: 1}
	test := testCase{Name: report.Escape(c.B.Name), Class: "lab compare", Output: report.Comparison(c).String()}
	switch {
	case c.Gate == nil:
		test.Skipped, suite.Skipped = &problem{Message: "no limit was given with --fail-over"}, 1
	case c.Gate.Decision != scaling.Pass:
		test.Failure, suite.Failures = newProblem(string(c.Gate.Decision), c.Gate.Reason), 1
	}
	suite.Cases = []testCase{test}
	return suite.write(w)
}

func (s testSuite) write(w io.Writer) error {
	body, err := xml.MarshalIndent(s, "  ", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, body)
	return err
}
