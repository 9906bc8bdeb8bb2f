package linear

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// traits are what an operation seems to do. They only steer the choice of
// scenarios, so a wrong guess costs time and never a wrong verdict.
type traits struct {
	writes bool // it changes what later calls return
	builds bool // it does so even on a fresh object, as a removal does not
	tells  bool // its result varies
	keyed  bool // its key matters
}

const (
	surveyRounds = 12
	surveyTail   = 16 // calls that look for an operation's effect
)

// survey learns the operations' traits on one thread. Each round runs a random
// sequence as it is, and then with each operation put into it, on each of two keys.
func (c *checker[T]) survey(ctx context.Context) ([]traits, *finding) {
	random := rand.New(rand.NewPCG(1, 1)) // fixed, so that a seed means the same scenario in every check
	second := 2
	if c.Keys == 1 {
		second = 1
	}
	var sequences []scenario
	for round := range surveyRounds {
		base := make(scenario, surveyHead(round)+min(3*len(c.Ops), surveyTail))
		for i := range base {
			base[i] = call{op: random.IntN(len(c.Ops)), key: 1 + random.IntN(second), val: i + 1}
		}
		sequences = append(sequences, base)
		for op := range c.Ops {
			for _, key := range []int{1, second} {
				probe := call{op: op, key: key, val: len(base) + 1}
				sequences = append(sequences, slices.Insert(slices.Clone(base), surveyHead(round), probe))
			}
		}
	}
	results, f := c.replay(ctx, sequences, 2, effort{time: max(c.Duration/4, 250*time.Millisecond), stall: c.Stall})
	return readSurvey(results, len(c.Ops)), f
}

// surveyHead is the number of calls before the operation under study.
func surveyHead(round int) int { return round % 6 }

func readSurvey(results []transcript, ops int) []traits {
	all := make([]traits, ops)
	usual := make([]string, ops)
	size := 1 + 2*ops
	for round := range len(results) / size {
		results, at := results[round*size:], surveyHead(round)
		base := lines(results[0].returned)
		for op := range all {
			t, pair := &all[op], results[1+2*op:][:2]
			t.keyed = t.keyed || pair[0].returned != pair[1].returned
			for _, with := range pair {
				got := lines(with.returned)
				if !slices.Equal(got[at+1:], base[at:]) {
					t.writes, t.builds = true, t.builds || at == 0
				}
				t.tells = t.tells || usual[op] != "" && usual[op] != got[at]
				usual[op] = got[at]
			}
		}
	}
	return all
}
