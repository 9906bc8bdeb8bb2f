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
	list := []string{}
	notPassed := func(side string, run runs.Run) {
		if run.Status != lab.Passed {
			list = append(list, fmt.Sprintf("run %d (%s) did not pass: its status is %s", run.ID, side, run.Status))
		}
	}
	notPassed("A", a)
	notPassed("B", b)
	if a.CPUs != b.CPUs && min(a.CPUs, b.CPUs) > 0 {
		list = append(list, fmt.Sprintf("the runs could use different numbers of CPUs: %d in A, %d in B", a.CPUs, b.CPUs))
	}
	if hardware(a.Machine) != hardware(b.Machine) {
		list = append(list, "the runs were timed on different kinds of machine")
	}
	return list
}

// identityDoubts says why the runs may not be of one workload. A workload is
// known by its name. Its script, file and parameters may all change, as those
// changes are what a comparison is there to judge.
func identityDoubts(a, b runs.Run) []string {
	if a.Name != b.Name {
		return []string{fmt.Sprintf("%q and %q are different workloads (if B is a version of A, give both the same name)", a.Name, b.Name)}
	}
	if a.Script == b.Script && maps.Equal(a.Params, b.Params) && a.Index != b.Index {
		return []string{"the runs are different workloads of one suite"}
	}
	return nil
}

// placementDoubt is not empty if the CPUs were nearer to each other at some times than at others.
func placementDoubt(a, b lab.Result) string {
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
	compare("modes", string(a.Mode), string(b.Mode))
	compare("machines", hardware(a.Machine), hardware(b.Machine))
	compare("machines", display.Plural(a.Machine.CPUs, "CPU"), display.Plural(b.Machine.CPUs, "CPU"))
	compare("Go versions", a.Machine.GoVersion, b.Machine.GoVersion)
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
