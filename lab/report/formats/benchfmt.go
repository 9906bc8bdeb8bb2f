package formats

import (
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/perf/benchfmt"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// runsBenchfmt writes a line for each set, in which an op is a cycle.
//
// It does not write a line for each sample: benchstat takes the median of its
// lines, which would hide pauses, and would mistake samples for separate runs.
func runsBenchfmt(w io.Writer, list []runs.Run) error {
	out := benchfmt.NewWriter(w)
	for _, run := range list {
		for _, set := range run.Sets {
			ns := estimate.CycleNs(run.Mode, set, estimate.RateOf(set).PerSecond)
			if ns == 0 { // No cycle finished, so there is no time for one.
				continue
			}
			name := fmt.Sprintf("Lab/name=%s/mode=%s/threads=%d", namePart(run.Name), namePart(string(run.Mode)), set.Threads)
			err := out.Write(&benchfmt.Result{
				Config: machineConfig(run.Machine),
				Name:   benchfmt.Name(name),
				Iters:  max(1, int(set.Cycles)),
				Values: []benchfmt.Value{{Value: ns, Unit: "ns/op"}},
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// machineConfig has the keys that go test writes. It leaves out the run's id,
// because benchstat compares only results whose configuration agrees.
func machineConfig(machine runs.Machine) []benchfmt.Config {
	var config []benchfmt.Config
	add := func(key, value string) {
		if value != "" {
			config = append(config, benchfmt.Config{Key: key, Value: []byte(display.Escape(value)), File: true})
		}
	}
	add("goos", machine.OS)
	add("goarch", machine.Arch)
	add("cpu", machine.CPUModel)
	return config
}

// namePart percent-encodes what would end a benchmark's name, or one part of it.
func namePart(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsSpace(r) || !unicode.IsPrint(r) || r == '/' || r == '%' {
			out.WriteString(url.PathEscape(string(r)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
