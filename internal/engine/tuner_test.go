package engine

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// In this made-up machine only one width shows the bug, and threads on one CPU show it always.
func TestTunerGivesItsTimeToWhatFindsTheBugOnSeparateCPUs(t *testing.T) {
	p := space{kind: Multiplexed, threads: 2, workers: 2, random: rand.New(rand.NewPCG(3, 3))}
	tuner := newTuner(p, 4096, nil)
	var all, good int
	for range 2000 {
		next := tuner.nextTrial()
		s, states, batches := next.schedule, next.states, next.batches
		cycles, bugs := states*batches, 0
		all += cycles
		if s.leavesWorkerIdle() {
			bugs = cycles
		} else if s.Width == 16 {
			bugs = cycles / 100
			good += cycles
		}
		tuner.recordTime(cycles, time.Duration(10*cycles), 0)
		tuner.recordOutcome(0, &results.Outcome{Grade: results.Allowed}, int64(cycles-bugs))
		if bugs > 0 {
			tuner.recordOutcome(1, &results.Outcome{Grade: results.Interesting}, int64(bugs))
		}
	}
	if good < all*3/4 {
		t.Errorf("the right width had %d of %d cycles", good, all)
	}
}
