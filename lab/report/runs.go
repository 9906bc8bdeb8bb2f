package report

import (
	"slices"

	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Results reports on one result, or on a suite with its timings in one table.
func Results(results ...lab.Result) Document {
	suite := make([]runs.Run, len(results))
	for i, result := range results {
		suite[i].Result = result
	}
	return Runs(suite...)
}

// Runs is like Results for stored runs, which have ids and may have searched for a pool size.
// They may also be the runs of a sweep, or Go tests. They need not have ended.
func Runs(suite ...runs.Run) Document {
	isScript := func(run runs.Run) bool { return run.Kind != runs.Test }
	if len(suite) > 0 && !slices.ContainsFunc(suite, isScript) {
		return testsReport(suite)
	}
	if len(suite) == 1 {
		run := suite[0]
		run.Name = run.Title()
		return slices.Concat(summary.Verdict(run.Result, run.ID), poolAdvice(run), timings(run), findings(run),
			summary.MachineNotes(run.Result), firstRecords(run))
	}
	if slices.ContainsFunc(suite, isSwept) {
		return sweepReport(suite)
	}
	blocks := suiteTimings(suite)
	for _, run := range suite {
		blocks = append(blocks, summary.Verdict(run.Result, run.ID)...)
		blocks = append(blocks, poolAdvice(run)...)
		blocks = append(blocks, findings(run)...)
		blocks = append(blocks, firstRecords(run)...)
	}
	return blocks
}

// findings is what a run shows below its timings, whether alone or in a suite.
func findings(run runs.Run) []Block {
	blocks := summary.Outcomes(run.Result)
	// Every set's model has the same list of what is ruled out.
	if i := slices.IndexFunc(run.Sets, func(set lab.Set) bool { return set.Model != nil }); i >= 0 {
		blocks = append(blocks, ruledOut(*run.Sets[i].Model)...)
	}
	return slices.Concat(blocks, summary.State(run.Result), runTimelines(run.Result), notableTimelines(run.Result), runRaces(run.Result),
		ordinaryTimelines(run.Result), summary.Notes(run.Result))
}
