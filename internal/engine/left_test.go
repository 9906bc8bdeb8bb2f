package engine

import (
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

func TestTimeLeft(t *testing.T) {
	const second = time.Second
	begun := []results.Set{{Cycles: 10, Elapsed: second, NsPerCycle: float64(second / 10)}}
	for name, test := range map[string]struct {
		plan  Plan
		begun []results.Set
		want  time.Duration
	}{
		"by time":         {Plan{Threads: []int{1, 2}, Duration: 3 * second}, begun, 5 * second},
		"by cycles":       {Plan{Threads: []int{1, 2}, Cycles: 30}, begun, 5 * second},
		"by the first":    {Plan{Threads: []int{1}, Cycles: 30, Duration: time.Hour}, begun, 2 * second},
		"paced":           {Plan{Threads: []int{1}, Cycles: 30, Every: second}, begun, 20 * second},
		"overdue":         {Plan{Threads: []int{1}, Duration: second / 2}, begun, 0},
		"before a cycle":  {Plan{Threads: []int{1}, Cycles: 30}, nil, 0},
		"beyond counting": {Plan{Threads: []int{1}, Cycles: 1 << 62}, begun, 0},
	} {
		if got := test.plan.timeLeft(test.begun); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
