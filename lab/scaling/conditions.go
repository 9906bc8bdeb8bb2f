package scaling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Moved reports whether a run's CPUs were much nearer to each other at one end
// of it than at the other, as happens when a host moves virtual CPUs.
func Moved(r lab.Result) bool { return unlike(r.RoundTripNs, r.RoundTripAfterNs) }

// unlike compares two round trips, if both are known. Near and far CPUs differ
// by three times or more, and repeats on one placement by well under two.
func unlike(a, b float64) bool { return min(a, b) > 0 && max(a, b) > 2*min(a, b) }

func placementDoubt(a, b lab.Result) string {
	if !Moved(a) && !Moved(b) && !unlike(a.RoundTripNs, b.RoundTripNs) {
		return ""
	}
	return fmt.Sprintf("unlike CPU placement (round trips of %.0f then %.0f ns in A, %.0f then %.0f ns in B, so run again)",
		a.RoundTripNs, a.RoundTripAfterNs, b.RoundTripNs, b.RoundTripAfterNs)
}

// doubts lists what makes any difference in timing meaningless as a test of B's code.
func doubts(a, b runs.Run) []string {
	list := []string{}
	for i, r := range []runs.Run{a, b} {
		if r.Status != lab.Passed {
			list = append(list, fmt.Sprintf("run %d (%c) did not pass: its status is %s", r.ID, "AB"[i], r.Status))
		}
	}
	if a.CPUs != b.CPUs && min(a.CPUs, b.CPUs) > 0 {
		list = append(list, fmt.Sprintf("unlike CPU placement: A could use %d and B %d", a.CPUs, b.CPUs))
	}
	if hardware(a.Machine) != hardware(b.Machine) {
		list = append(list, "the runs were timed on different kinds of machine")
	}
	return list
}

func hardware(m runs.Machine) string { return fmt.Sprintf("%s (%s/%s)", m.CPUModel, m.OS, m.Arch) }

func differences(a, b runs.Run) []string {
	list := []string{}
	note := func(differ bool, format string, args ...any) {
		if differ {
			list = append(list, fmt.Sprintf(format, args...))
		}
	}
	note(a.Script != b.Script, "the scripts differ")
	note(a.Script == b.Script && a.Index != b.Index, "the runs are different workloads of one suite")
	note(!maps.Equal(a.Params, b.Params), "the parameters differ: %s", changedParams(a.Params, b.Params))
	note(a.Mode != b.Mode, "the modes differ: %s in A, %s in B", a.Mode, b.Mode)
	note(hardware(a.Machine) != hardware(b.Machine), "the machines differ: %s in A, %s in B", hardware(a.Machine), hardware(b.Machine))
	note(a.Machine.CPUs != b.Machine.CPUs, "the machines differ: %d CPUs in A, %d in B", a.Machine.CPUs, b.Machine.CPUs)
	note(a.Machine.GoVersion != b.Machine.GoVersion, "the Go versions differ: %s in A, %s in B", a.Machine.GoVersion, b.Machine.GoVersion)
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
