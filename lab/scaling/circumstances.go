package scaling

// This file compares what two runs measured and where, as opposed to their timings.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// unfairCircumstances lists what makes any change in timing meaningless as a test of B's code.
func unfairCircumstances(a, b runs.Run) []string {
	list := append(notPassed("A", a), notPassed("B", b)...)
	if a.CPUs != b.CPUs && min(a.CPUs, b.CPUs) > 0 {
		list = append(list, fmt.Sprintf("the runs could use different numbers of CPUs: %d in A, %d in B", a.CPUs, b.CPUs))
	}
	if hardware(a.Machine) != hardware(b.Machine) {
		list = append(list, "the runs were timed on different kinds of machine")
	}
	return list
}

// notPassed returns the doubt about a run that did not pass. The list is never nil, so that its JSON is a list.
func notPassed(side string, run runs.Run) []string {
	if run.Status == lab.Passed {
		return []string{}
	}
	if !run.Status.Done() {
		return []string{fmt.Sprintf("run %d (%s) is still %s", run.ID, side, run.Status)}
	}
	doubt := fmt.Sprintf("run %d (%s) did not pass: its status is %s", run.ID, side, run.Status)
	if why, _, _ := strings.Cut(run.Message, "\n"); why != "" {
		doubt += " (" + display.Shorten(why, longestMessage) + ")"
	}
	return []string{doubt}
}

// longestMessage is how much of a run's message a doubt repeats. `lab show` has the rest.
const longestMessage = 200

// asleepBelow is the mean number of running threads under which a run is mostly
// asleep. Its time is then that of its timers, and the CPUs add little to it.
const asleepBelow = 0.15

func bothMostlyAsleep(a, b lab.Result) bool {
	return bothMetered(a, b) && max(a.MeanRunning, b.MeanRunning) < asleepBelow
}

func bothMetered(a, b lab.Result) bool { return a.MeanRunning > 0 && b.MeanRunning > 0 }

// quietLoadRatio is the loadRatio below which runs count as equally loaded. Repeats on
// a quiet machine differ by about 2%, which is part of the drift that is allowed for anyway.
const quietLoadRatio = 1.05

// loadRatio returns how many times as slow as A the machine's other work alone
// may have made B. A run's samples cannot show a load that lasts all through it.
func loadRatio(a, b lab.Result) float64 {
	if !bothMetered(a, b) || bothMostlyAsleep(a, b) {
		return 1
	}
	// A run that got half of the CPU time which it wanted took twice as long.
	stretch := func(r lab.Result) float64 { return 1 + r.MeanWaiting/max(r.MeanRunning, asleepBelow) }
	ratio := stretch(b) / stretch(a)
	if max(ratio, 1/ratio) < quietLoadRatio {
		return 1
	}
	return ratio
}

// placementDoubt is not empty if the CPUs were nearer to each other at some times than at others.
func placementDoubt(a, b lab.Result) string {
	if bothMostlyAsleep(a, b) {
		return ""
	}
	if !estimate.Moved(a) && !estimate.Moved(b) && !estimate.PlacedDifferently(a.RoundTripNs, b.RoundTripNs) {
		return ""
	}
	return fmt.Sprintf("the CPU placement differs (round trips of %.0f then %.0f ns in A, %.0f then %.0f ns in B, so run again)",
		a.RoundTripNs, a.RoundTripAfterNs, b.RoundTripNs, b.RoundTripAfterNs)
}

func hardware(m runs.Machine) string { return fmt.Sprintf("%s (%s/%s)", m.CPUModel, m.OS, m.Arch) }

// differences lists what a reader should know was changed between the runs.
func differences(a, b runs.Run) []string {
	list := []string{}
	if a.Script != b.Script {
		list = append(list, "the scripts differ")
	}
	if !maps.Equal(a.Params, b.Params) {
		list = append(list, "the parameters differ: "+changedParams(a.Params, b.Params))
	}
	compare := func(what, inA, inB string) {
		if inA != inB {
			list = append(list, fmt.Sprintf("the %s differ: %s in A, %s in B", what, inA, inB))
		}
	}
	compare("files", a.File, b.File)
	compare("modes", string(a.Mode), string(b.Mode))
	compare("machines", hardware(a.Machine), hardware(b.Machine))
	compare("machines", display.Plural(a.Machine.CPUs, "CPU"), display.Plural(b.Machine.CPUs, "CPU"))
	compare("Go versions", a.Machine.GoVersion, b.Machine.GoVersion)
	if tookTurns(a, b) { // Both met the same load.
		return list
	}
	const busier = "the machine was busier during %s, which may have slowed it by up to %.0f%%"
	switch load := loadRatio(a.Result, b.Result); {
	case load > 1:
		list = append(list, fmt.Sprintf(busier, "B", 100*(load-1)))
	case load < 1:
		list = append(list, fmt.Sprintf(busier, "A", 100*(1/load-1)))
	}
	return list
}

func changedParams(a, b map[string]string) string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	var changes []string
	for _, name := range slices.Compact(names) {
		if a[name] != b[name] {
			changes = append(changes, fmt.Sprintf("%s is %s in A, %s in B", name, cmp.Or(a[name], "unset"), cmp.Or(b[name], "unset")))
		}
	}
	return strings.Join(changes, "; ")
}
