package engine

// The tuner chooses the schedule of each stress trial.
//
// Which schedule shows a bug depends on the actors and on the machine, and it
// changes when a host moves virtual CPUs. So this is a multi-armed bandit. The
// tuner keeps a few candidates, each with the outcomes that it has yielded lately
// and the time that it took for them. A trial either explores, with a new
// schedule in place of the worst candidate, or exploits the best candidate.
//
// The aim is the greatest weighted sum of the logarithms of the outcomes' counts.
// One more of an outcome that has showed n times is then worth weight/n, so the
// rarer an outcome is, the more it is worth. A candidate's score is the worth of
// what it yields in a nanosecond.
//
// The tuner also sizes the trials. It starts with one cycle, since nothing is
// known of the actors' speed, and aims at trials of targetTime, a fifth of a
// millisecond for a few threads. It shortens those that take several times that.

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

type tuner struct {
	space     space
	maxStates int      // in a batch
	expected  []string // the plan's Expect

	untried    []Schedule // the stock schedules that have not had a trial
	candidates []*candidate
	current    *candidate // the one on trial
	best       *candidate // the last to be exploited
	exploring  bool       // the present trial is of a new schedule

	outcomes    []outcomeStats // by position in the set
	worth       []float64      // scratch for score: what one more of each is worth
	foundGraded bool           // an outcome that the plan asks about has showed

	maxCycles int  // in a trial
	rampingUp bool // maxCycles is still growing from 1

	// The tuner's clock counts the time of trials, less the excess of overlong ones.
	spent, spentExploring time.Duration
	lastNewOutcome        time.Duration
}

// A candidate is a schedule, and what it has yielded lately.
type candidate struct {
	Schedule
	ns, cycles float64
	counts     []float64 // by the outcome's position in the set
	score      float64
}

type outcomeStats struct {
	count, weight float64
	seenSpread    bool // it has showed with the threads spread over all workers
}

const (
	// These two bound the work of scoring, which comes before most trials.
	maxCandidates    = 20
	maxTunedOutcomes = 1024
	// gradedWeight is the weight of an interesting, forbidden or expected outcome. Any other has 1.
	gradedWeight = 40
	// cycleWorth is too small to matter beside any outcome. With no outcomes, it lets speed decide.
	cycleWorth = 1e-15
	// A candidate's figures are halved whenever they cover more than this time, so
	// that they follow changes in the machine.
	candidateMemory = 4 * time.Millisecond
	// A trial is taken to have cost at most this many times its candidate's usual
	// time. Any more is put down to a worker that lost its CPU.
	maxSlowdown = 3

	// The share of the time for exploring. It is high while new outcomes keep coming.
	maxExploreShare       = 0.8
	exploreShareSearching = 0.4  // the least, until a graded outcome has showed
	exploreShareFound     = 0.05 // the least after that
	// The more outcomes have showed, the likelier it is that there are rarer ones.
	exploreTimePerOutcome = 3 * time.Millisecond

	// A new schedule gets a short trial: so many columns or strides, within a bound in cycles.
	exploreSteps                = 128
	exploreColumnsInRounds      = 32
	maxExploreCycles            = 512
	maxExploreCyclesMultiplexed = 4096

	// From one trial to the next, maxCycles changes by at most this factor.
	growthFactor = 4
	// The ramp-up ends at this many cycles, or sooner if they are slow.
	rampUpCycles   = 1024
	maxTrialCycles = 1 << 20
	// A trial may take this many times its target before maxCycles is lowered.
	overlongFactor = 4
	// A barrier of many threads is dear, so each thread makes a trial this much longer.
	trialTimePerThread = 10 * time.Microsecond
)

func newTuner(schedules space, maxStates int, expected []string) *tuner {
	return &tuner{
		space:     schedules,
		maxStates: maxStates,
		expected:  expected,
		untried:   schedules.stock(),
		maxCycles: 1,
		rampingUp: true,
	}
}

// nextTrial chooses a schedule, the size of its batches and their number.
func (t *tuner) nextTrial() trial {
	t.exploring = len(t.untried) > 0 || float64(t.spentExploring) < t.exploreShare()*float64(t.spent)
	cycles := t.maxCycles
	switch {
	case t.rampingUp: // so short a trial says nothing of a schedule, so its figures are not kept
		t.current = &candidate{Schedule: t.untried[0]}
	case t.exploring:
		t.current = t.addCandidate(t.newSchedule())
		cycles = min(cycles, t.cyclesToExplore(t.current))
	default:
		t.score()
		t.best = slices.MaxFunc(t.candidates, byScore)
		t.current = t.best
		cycles = min(cycles, t.cyclesToExploit(t.current))
	}
	states := min(t.maxStates, floorPowerOfTwo(max(cycles, 1)))
	return trial{schedule: &t.current.Schedule, states: states, batches: max(1, cycles/states)}
}

func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

func (t *tuner) cyclesToExplore(c *candidate) int {
	if len(c.Rounds) > 0 {
		return exploreColumnsInRounds * c.Width
	}
	if t.space.kind == Multiplexed {
		return min(exploreSteps*c.Width, maxExploreCyclesMultiplexed)
	}
	return min(exploreSteps*c.Stride, maxExploreCycles)
}

// cyclesToExploit returns as many cycles as should take the target time. That is at
// most twice the cycles that the candidate's figures cover, since a few may mislead.
func (t *tuner) cyclesToExploit(c *candidate) int {
	inTargetTime := float64(t.targetTime()) * c.cycles / c.ns
	return int(min(2*c.cycles, inTargetTime))
}

func (t *tuner) targetTime() time.Duration {
	return checkInterval + time.Duration(t.space.threads)*trialTimePerThread
}

// exploreShare aims to explore for twice as long as it took to find the latest new
// outcome, and a little longer for each outcome.
func (t *tuner) exploreShare() float64 {
	least := exploreShareSearching
	if t.foundGraded {
		least = exploreShareFound
	}
	exploreTime := 2*t.lastNewOutcome + time.Duration(1+len(t.outcomes))*exploreTimePerOutcome
	wanted := float64(exploreTime) / float64(t.spent)
	return max(least, min(maxExploreShare, wanted))
}

// newSchedule first goes through the stock schedules. After that, of eight new
// ones, one is from the stock again, three are like the best, and four are random.
func (t *tuner) newSchedule() Schedule {
	if len(t.untried) > 0 {
		schedule := t.untried[0]
		t.untried = t.untried[1:]
		return schedule
	}
	switch choice := t.space.random.IntN(8); {
	case choice == 0:
		return pick(t.space, t.space.stock()...)
	case choice <= 3 && t.best != nil:
		return t.space.vary(t.best.Schedule)
	}
	return t.space.draw()
}

// addCandidate adds a schedule, in place of the worst if there is no room.
func (t *tuner) addCandidate(schedule Schedule) *candidate {
	if len(t.candidates) < maxCandidates {
		added := &candidate{Schedule: schedule}
		t.candidates = append(t.candidates, added)
		return added
	}
	t.score()
	worst := slices.MinFunc(t.candidates, byScore)
	*worst = candidate{Schedule: schedule, counts: worst.counts[:0]}
	return worst
}

func byScore(a, b *candidate) int { return cmp.Compare(a.score, b.score) }

// score brings the candidates' scores up to date.
func (t *tuner) score() {
	t.worth = t.worth[:0]
	for _, outcome := range t.outcomes {
		t.worth = append(t.worth, outcome.weight/max(outcome.count, 1))
	}
	for _, c := range t.candidates {
		// Threads that take turns on one CPU can lose every update, but that measures no
		// contention. They earn time only for outcomes that no other placement has shown.
		spread := !c.leavesWorkerIdle()
		worth := 0.0
		if spread {
			worth = c.cycles * cycleWorth
		}
		for slot, n := range c.counts {
			if spread || !t.outcomes[slot].seenSpread {
				worth += n * t.worth[slot]
			}
		}
		c.score = worth / c.ns
	}
}

// recordTime takes the length of the trial that has just ended, of which the
// system took stolen. The trial's outcomes follow.
func (t *tuner) recordTime(cycles int, took, stolen time.Duration) {
	longest := overlongFactor * t.targetTime()
	if busy := took - stolen; busy > longest {
		t.maxCycles = max(rescale(cycles, busy, longest), cycles/growthFactor)
		t.rampingUp = false
	} else {
		t.maxCycles = min(max(t.maxCycles, growthFactor*cycles), maxTrialCycles)
		t.rampingUp = t.rampingUp && t.maxCycles == growthFactor*cycles && t.maxCycles < rampUpCycles
	}
	t.spent += min(took, longest)
	if t.exploring {
		t.spentExploring += min(took, longest)
	}
	t.current.addTrial(float64(cycles), float64(max(took, 1)))
}

func (c *candidate) addTrial(cycles, ns float64) {
	if c.cycles > 0 {
		usual := cycles * c.ns / c.cycles
		ns = min(ns, maxSlowdown*usual)
	}
	if c.ns > float64(candidateMemory) {
		c.ns /= 2
		c.cycles /= 2
		for slot := range c.counts {
			c.counts[slot] /= 2
		}
	}
	c.ns += ns
	c.cycles += cycles
}

// recordOutcome is the outcomeObserver of the trial that has just ended.
func (t *tuner) recordOutcome(slot int, outcome *results.Outcome, n int64) {
	if slot >= maxTunedOutcomes {
		return
	}
	for len(t.outcomes) <= slot {
		t.outcomes = append(t.outcomes, outcomeStats{})
	}
	stats := &t.outcomes[slot]
	if stats.count == 0 {
		t.lastNewOutcome = t.spent
		stats.weight = 1
		if t.asksAbout(outcome) {
			stats.weight = gradedWeight
			t.foundGraded = true
		}
	}
	stats.count += float64(n)

	c := t.current
	if !c.leavesWorkerIdle() {
		stats.seenSpread = true
	}
	for len(c.counts) <= slot {
		c.counts = append(c.counts, 0)
	}
	c.counts[slot] += float64(n)
}

func (t *tuner) asksAbout(outcome *results.Outcome) bool {
	return outcome.Grade == results.Interesting || outcome.Grade == results.Forbidden || anyMatches(t.expected, outcome.Key)
}
