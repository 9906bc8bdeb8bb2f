package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab/explain"
)

func TestTimelineOfFiveGoroutinesFitsATerminalInOneTable(t *testing.T) {
	witness := &explain.Witness{Steps: []explain.Step{
		{Thread: 1, File: "pool.go", Line: 8, Calls: []explain.Call{{File: "job.go", Line: 30}}, Action: "locks p.mu"},
		{Thread: 2, File: "pool.go", Line: 9, Action: "yields"},
		{Thread: 3, File: "pool.go", Line: 9, Action: "yields"},
		{Thread: 4, File: "pool.go", Line: 9, Action: "yields"},
		{Thread: 5, File: "pool.go", Line: 88, Action: "waits to lock p.mu, which goroutine 1 holds, and never wakes"},
	}}
	for thread := range 5 {
		witness.Threads = append(witness.Threads, fmt.Sprintf("goroutine %d: worker, started at pool.go:41", thread+1))
	}
	printer := newPrinter()
	printer.Width = 100
	want := ` Step  goroutine 1: worker, started at pool.go:41
       │       goroutine 2: worker, started at pool.go:41
       │       │       goroutine 3: worker, started at pool.go:41
       │       │       │       goroutine 4: worker, started at pool.go:41
       │       │       │       │       goroutine 5: worker, started at pool.go:41
` + strings.Repeat("─", 95) + `
    1  job.go:30 > pool.go:8: locks p.mu
    2  │       pool.go:9: yields
    3  │       │       pool.go:9: yields
    4  │       │       │       pool.go:9: yields
    5  │       │       │       │       pool.go:88: waits to lock p.mu, which goroutine 1 holds,
       │       │       │       │         and never wakes
`
	if got := printer.Print(timeline(witness)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
