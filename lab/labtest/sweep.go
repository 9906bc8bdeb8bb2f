package labtest

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	"github.com/contentionlab/contentionlab/internal/base/control"
	"github.com/contentionlab/contentionlab/lab"
)

// Sweep reports a workload as one sub-benchmark for each value of its Threads
// (by default 1, 2, 4 and 8), named "threads=N". An op is a cycle, which in
// throughput mode, the default here, is one call. The benchmark's -benchtime
// replaces Cycles and Duration, and benchstat reads the output.
//
// Besides ns/op it reports calls/s, and in throughput mode the median and 99th
// percentile of a call's time. A run that fails or hangs fails the benchmark, and
// so does a Task that returns an error.
func Sweep[S any](b *testing.B, w lab.Workload[S]) {
	b.Helper()
	if control.Lookup() != nil {
		b.Skip("nothing can be timed on the fake clock of lab test")
	}
	w.Mode = cmp.Or(w.Mode, lab.Throughput)
	counts := w.Threads
	if len(counts) == 0 {
		counts = []int{1, 2, 4, 8}
	}
	for _, copies := range counts {
		b.Run(fmt.Sprintf("threads=%d", copies), func(b *testing.B) {
			w := w
			w.Threads = []int{copies}
			w.Search = nil
			w.Cycles = int64(b.N)
			w.Duration = 0
			w.Expect = nil // the first rounds of a benchmark are too short to show anything
			res, table := runWorkload(context.Background(), b, w, 0)
			// An inconclusive run has still measured what its cycles cost.
			measured := res.Status == lab.Passed || res.Status == lab.Inconclusive
			if !measured || len(res.Sets) == 0 {
				b.Fatalf("\n%s", table)
			}
			reportSet(b, res.Sets[0])
		})
	}
}

func reportSet(b *testing.B, set lab.Set) {
	b.Helper()
	b.ReportMetric(set.NsPerCycle, "ns/op")
	b.ReportMetric(set.OpsPerSec, "calls/s")
	if calls := set.Calls; calls != nil {
		if calls.Errors > 0 {
			b.Fatalf("%d calls returned an error; the first: %s", calls.Errors, calls.FirstError)
		}
		b.ReportMetric(calls.MedianNs, "p50-ns/call")
		b.ReportMetric(calls.P99Ns, "p99-ns/call")
	}
}
