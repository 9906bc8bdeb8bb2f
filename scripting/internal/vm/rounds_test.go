//go:build !race

// The race detector's own stores fill the store buffer, so with it these outcomes can take minutes to show.

package vm_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Both other threads have fences, so the first thread's store must stay in its buffer while each takes all its steps.
func TestAReorderingWithTwoWitnessesShows(t *testing.T) {
	if cpu.Usable() < 2 || runtime.GOARCH != "amd64" {
		t.Skip("it needs two CPUs, with x86's store buffers")
	}
	script := litmus(`function(s) s.x = 1; s.a = s.y end,
		function(s) s.y = 1; lab.fence(); s.b = s.d end,
		function(s) s.d = 1; lab.fence(); s.c = s.x end`, "0_0_0_1")
	run(t, script, runs.Settings{Duration: time.Minute, FailFast: true}, lab.Failed)
}
