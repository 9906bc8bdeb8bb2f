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

// runsBenchfmt writes a line for each set, in which an op is a cycle. For a Go test
// it writes one line, in which an op is a schedule.
//
// It does not write a line for each sample: benchstat takes the median of its
// lines, which would hide pauses, and would mistake samples for separate runs.
func runsBenchfmt(w io.Writer, list []runs.Run) error {
	out := benchfmt.NewWriter(w)
	for _, run := range list {
		if run.Schedules > 0 && !run.Skipped {
			if err := out.Write(testBenchmark(run)); err != nil {
				return err
			}
		}
		for _, set := range run.Sets {
			ns := estimate.CycleNs(run.Mode, set, estimate.RateOf(set).PerSecond)
			if ns == 0 { // No cycle finished, so there is no time for one.
				continue
			}
			name := fmt.Sprintf("Lab/name=%s/mode=%s%s/threads=%d", namePart(run.Name), namePart(string(run.Mode)), sweptParts(run), set.Threads)
			err := out.Write(&benchfmt.Result{
				Config: runConfig(run),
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

// sweptParts returns a part of a benchmark's name for each parameter of a sweep: "/reads=90".
// They must not end the name, where a value such as -1 would be read as GOMAXPROCS.
func sweptParts(run runs.Run) string {
	var parts strings.Builder
	for _, name := range run.Swept {
		key := parameterTitle(name, []string{"name", "mode", "threads", "gomaxprocs"})
		key = strings.ReplaceAll(namePart(key), "=", "%3D")
		parts.WriteString("/" + key + "=" + namePart(run.Params[name]))
	}
	return parts.String()
}

func testBenchmark(run runs.Run) *benchfmt.Result {
	return &benchfmt.Result{
		Config: runConfig(run),
		Name:   benchfmt.Name(fmt.Sprintf("Lab/name=%s/mode=%s/race=%t", namePart(run.Name), runs.Explore, run.Test.Race)),
		Iters:  int(run.Schedules),
		Values: []benchfmt.Value{{Value: float64(run.Searched) / float64(run.Schedules), Unit: "ns/op"}},
	}
}

// runConfig has the keys that go test writes. It leaves out the run's id,
// because benchstat compares only results whose configuration agrees.
func runConfig(run runs.Run) []benchfmt.Config {
	var config []benchfmt.Config
	add := func(key, value string) {
		if value != "" {
			config = append(config, benchfmt.Config{Key: key, Value: []byte(display.Escape(value)), File: true})
		}
	}
	add("goos", run.Machine.OS)
	add("goarch", run.Machine.Arch)
	add("pkg", run.Package)
	add("cpu", run.Machine.CPUModel)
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
