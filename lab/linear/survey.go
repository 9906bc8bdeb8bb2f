package linear

import (
	"context"
	"math/rand/v2"
	"slices"
)

// A spec says nothing of what its operations do, but a good scenario needs to know
// which of them write and which can show the damage. The survey finds out by
// experiment, on one thread. It runs a random sequence of calls, the baseline, and
// then runs it again with one more call inserted, the probe. Whatever changes is
// the probe's doing.

// traits are what an operation seems to do. They only steer the choice of
// scenarios, so a wrong guess costs time and never a wrong verdict.
type traits struct {
	writes  bool // It changes what later calls return.
	inserts bool // It does so even on a fresh object, as a removal does not.
	reveals bool // Its result depends on the object or on its arguments.
	keyed   bool // Its key matters.
}

const (
	// A probe has from none to probePositions-1 calls before it, so it meets both
	// a fresh object and one that holds something. Each position is tried twice.
	probePositions = 6
	surveyRounds   = 2 * probePositions

	// The calls after a probe are there to notice its effect. With a few for each
	// operation, most operations come up. The limit keeps a long spec's survey quick.
	followersPerOp = 3
	maxFollowers   = 16
)

// probePosition returns how many calls come before the probes of a round.
func probePosition(round int) int { return round % probePositions }

// survey returns the traits of each operation, or else a finding.
func (c *checker[T]) survey(ctx context.Context) ([]traits, *finding) {
	// The seed is fixed because the traits decide which scenario a Spec.Seed means.
	random := rand.New(rand.NewPCG(1, 1))
	var sequences []scenario
	for round := range surveyRounds {
		sequences = append(sequences, c.surveySequences(random, probePosition(round))...)
	}
	transcripts, found := c.replay(ctx, sequences, runsToCompare, c.replayLimits())

	// If the time ran out, only the rounds that were finished count.
	all := make([]traits, len(c.Ops))
	perRound := len(sequences) / surveyRounds
	for op := range all {
		probeResults := map[string]bool{}
		for round := range len(transcripts) / perRound {
			baseline := transcripts[round*perRound]
			probes := transcripts[round*perRound+1+2*op:][:2]
			position := probePosition(round)
			all[op].learn(baseline, probes, position)
			for _, probe := range probes {
				probeResults[lines(probe.results)[position]] = true
			}
		}
		all[op].reveals = len(probeResults) > 1
	}
	return all, found
}

// surveySequences returns one round: a baseline, and then for each operation the
// baseline with a probe on key 1, and with one on another key.
func (c *checker[T]) surveySequences(random *rand.Rand, position int) []scenario {
	otherKey := 2
	if c.Keys == 1 {
		otherKey = 1
	}
	baseline := make(scenario, position+min(followersPerOp*len(c.Ops), maxFollowers))
	for i := range baseline {
		baseline[i] = call{op: random.IntN(len(c.Ops)), key: 1 + random.IntN(otherKey), val: i + 1}
	}
	sequences := []scenario{baseline}
	for op := range c.Ops {
		for _, key := range []int{1, otherKey} {
			probe := call{op: op, key: key, val: len(baseline) + 1}
			sequences = append(sequences, slices.Insert(slices.Clone(baseline), position, probe))
		}
	}
	return sequences
}

// learn adds what one round shows, given the operation's probes on the two keys.
func (t *traits) learn(baseline transcript, probes []transcript, position int) {
	if probes[0].results != probes[1].results {
		t.keyed = true
	}
	undisturbed := lines(baseline.results)[position:]
	for _, probe := range probes {
		afterProbe := lines(probe.results)[position+1:]
		if slices.Equal(afterProbe, undisturbed) {
			continue
		}
		t.writes = true
		if position == 0 {
			t.inserts = true
		}
	}
}
