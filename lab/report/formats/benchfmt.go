package formats

import (
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/perf/benchfmt"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// runsBenchfmt has a line for each sample, in which an op is a cycle. It leaves
// out the run's id: benchstat compares only results whose configuration agrees.
func runsBenchfmt(w io.Writer, rs []runs.Run) error {
	out := benchfmt.NewWriter(w)
	for _, r := range rs {
		var config []benchfmt.Config
		for _, pair := range [][2]string{{"goos", r.Machine.OS}, {"goarch", r.Machine.Arch}, {"cpu", r.Machine.CPUModel}} {
			if pair[1] != "" {
				config = append(config, benchfmt.Config{Key: pair[0], Value: []byte(report.Escape(pair[1])), File: true})
			}
		}
		for _, set := range r.Sets {
			if err := writeSamples(out, config, r.Result, set); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeSamples(out *benchfmt.Writer, config []benchfmt.Config, r lab.Result, set lab.Set) error {
	samples := set.Samples
	if len(samples) == 0 {
		samples = []float64{set.OpsPerSec}
	}
	name := fmt.Sprintf("Lab/name=%s/mode=%s/threads=%d", namePart(r.Name), namePart(string(r.Mode)), set.Threads)
	for _, rate := range samples {
		if rate == 0 { // no cycle, so no time for one
			continue
		}
		err := out.Write(&benchfmt.Result{
			Config: config, Name: benchfmt.Name(name), Iters: max(1, int(set.Cycles)/len(samples)),
			Values: []benchfmt.Value{{Value: scaling.CycleNs(r.Mode, set, rate), Unit: "ns/op"}},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// namePart percent-encodes what would end a benchmark's name, or one part of it.
func namePart(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsSpace(r) || !unicode.IsPrint(r) || r == '/' || r == '%' {
			out.WriteString(url.PathEscape(string(r)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
