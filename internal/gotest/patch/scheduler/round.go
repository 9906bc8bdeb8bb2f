package scheduler

// lab.Run and linear.Check start a round before each cycle, and each round is searched
// as a schedule of its own would be.
//
// A test may rely on what thousands of cycles show, such as an outcome that needs a
// switch. So rounds draw their switches from the seed even in the plain schedule and
// in a replay. Only the last round, which has the fault, is replayed from a list of
// switches, and so only that one is shrunk.

import "github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"

var labRounds struct {
	total          uint32 // in all schedules
	starter        uint32 // the id of the goroutine that started the latest
	switchesBefore int64  // that the schedule made before its first round
	choices        int64  // the count of choices at which the latest began
	length         int64  // the moving average of their choices
}

// LabNextRound gives the rest of the schedule a new strategy.
func LabNextRound() {
	if labState.Rounds == 0 {
		labRounds.switchesBefore = labState.Switches
		labRounds.length = 0
	} else {
		labRounds.length = labAverage(labRounds.length, labState.Choices-labRounds.choices)
	}
	labState.Rounds++
	labState.Switches = labRounds.switchesBefore
	labRounds.total++
	labRounds.starter = getg().lab.id
	labRounds.choices = labState.Choices
	labRenewSlack()
	labResetProgress()
	labTraceMark(protocol.OpRound, labState.Rounds)

	hasPlannedRound := labPlan.Replay && labPlan.Round != 0 && labState.Phase == protocol.Testing
	switch {
	case hasPlannedRound && labState.Rounds == labPlan.Round:
		labUsePlainStrategy()
	case hasPlannedRound && labState.Rounds > labPlan.Round && !labPlan.Thorough:
		labStop(protocol.Completed) // Shrinking has lost the fault, and the other rounds may take long.
	default:
		labUseRoundStrategy(uint64(labState.Number + labState.Rounds))
	}
}

// labStartsThreads reports whether a step is one of those that start a round's threads and
// wait for them. A switch there would show nothing new, and add a preemption to a finding.
func labStartsThreads(gp *g, op protocol.Op) bool {
	isStarter := labState.Rounds > 0 && gp.lab.id == labRounds.starter
	return isStarter && (op == protocol.OpPause || op == protocol.OpGroupWait)
}

// labUseRoundStrategy gives a third of the rounds the usual strategies, and the rest one of its own.
//
// A round's threads are short, and many of their bugs, such as ABA, need one suspended early
// in a call while another runs on undisturbed. PCT seldom does that, since it would
// also stop the other. So this one stops a few goroutines soon, and then no more.
func labUseRoundStrategy(number uint64) {
	labUseStrategy(number, labRounds.length)
	if number%3 != 0 {
		stops := [...]uint64{1, 2, 2, 2, 3}
		labStrategy.labRecipe = labRecipe{labStopEarly, stops[number%uint64(len(stops))]}
	}
}

// labStopsEarly reports whether the holder is stopped at this point, and counts that against the recipe's size.
func labStopsEarly(gp *g, op protocol.Op) bool {
	// A pause adds nothing to the next point, and a thread's last step is on the round's WaitGroup.
	wasted := op == protocol.OpPause || op == protocol.OpGroupAdd
	if labStrategy.size == 0 || wasted || labTurn.first == 0 {
		return false
	}
	// Each stop has a scale of its own, to suit both short calls and long ones.
	meanSteps := [...]uint64{2, 2, 4, 12}
	mean := meanSteps[labChance(labStrategy.size, 3)%uint64(len(meanSteps))]
	// What a thread has read goes stale while it waits to act on it, so it is mostly stopped before a write.
	if op == protocol.OpLoad {
		mean *= 4
	}
	if labChance(gp.lab.key, 1)%mean != 0 {
		return false
	}
	labStrategy.size--
	return true
}

// LabSteps returns how many steps the schedule has taken.
func LabSteps() int64 { return labState.Steps }

// LabSeesRaces reports whether the binary has the race detector.
func LabSeesRaces() bool { return raceenabled }

// LabAddResult appends a line to Memory.Results, if there is room and it comes from the test.
func LabAddResult(line []byte) {
	const newlines = 2
	fits := labState.ResultsSize+int64(len(line))+newlines <= protocol.MaxResults
	if !fits || labState.Phase != protocol.Testing {
		return
	}
	if labState.ResultsSize == 0 || labState.ResultsNumber != labState.Number {
		labState.ResultsNumber = labState.Number
		labAppendResults([]byte{'\n'})
	}
	labAppendResults(line)
	labAppendResults([]byte{'\n'})
}

func labAppendResults(text []byte) {
	labState.ResultsSize += int64(copy(labShared.Results[labState.ResultsSize:], text))
}
