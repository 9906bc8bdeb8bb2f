package report_test

import (
	"log"
	"os"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
)

func ExampleText() {
	res := lab.Result{
		Name: "counter", Mode: lab.Stress, Status: lab.Passed, CPUs: 2,
		Sets: []lab.Set{{
			Threads: 2, Cycles: 4_000_000, Elapsed: 10 * time.Millisecond, NsPerCycle: 2.5,
			Outcomes: []lab.Outcome{
				{Key: "1", Count: 1_000_000, Grade: lab.Interesting},
				{Key: "2", Count: 3_000_000, Grade: lab.Allowed},
			},
		}},
	}
	if err := report.Text(os.Stdout, res); err != nil {
		log.Fatal(err)
	}
	// Output:
	// counter: passed (stress, 2 CPUs)
	//
	//  Threads    Total  Per cycle     Cycles
	// ───────────────────────────────────────
	//        2  10.0 ms    2.50 ns  4,000,000
	//
	//  Outcome  Percent      Count  Grade
	// ─────────────────────────────────────────
	//  1         25.00%  1,000,000  interesting
	//  2         75.00%  3,000,000  allowed
	//
	// Stress mode seeks out rare outcomes, so these percentages are not those of a real program.
}
