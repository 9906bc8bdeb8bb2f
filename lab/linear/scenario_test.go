package linear

import (
	"fmt"
	"hash/fnv"
	"slices"
	"testing"
	"time"
)

// sampleOps are the traits of a few specs.
var sampleOps = [][]traits{
	{{}},
	{{writes: true, inserts: true, reveals: true}},
	{
		{writes: true, inserts: true, keyed: true},
		{reveals: true, keyed: true},
		{writes: true, reveals: true},
	},
	{
		{writes: true, inserts: true, reveals: true, keyed: true},
		{reveals: true, keyed: true},
		{reveals: true},
		{writes: true, reveals: true, keyed: true},
		{writes: true},
	},
}

// Users keep seeds to replay their bugs. If this fails on purpose, tell them in the changelog.
func TestSeedsKeepTheirScenarios(t *testing.T) {
	const want uint64 = 0xe39451bf756a1f25
	hash := fnv.New64a()
	for _, ops := range sampleOps {
		for seed := range uint64(4096) {
			maxKey := int(seed%3) * 5
			for _, c := range generate(seed, ops, maxKey, false) {
				fmt.Fprintln(hash, c.part, c.op, c.key, c.val)
			}
		}
	}
	if got := hash.Sum64(); got != want {
		t.Errorf("the scenarios' hash is %#x, want %#x", got, want)
	}
}

func TestArgumentsAreInRange(t *testing.T) {
	const maxKey = 5
	for _, ops := range sampleOps {
		for seed := range uint64(seedsPerRound) {
			for _, c := range slices.Concat(generate(seed, ops, maxKey, false), generate(seed|unevenSeedBit, ops, maxKey, true)) {
				if c.key < 1 || c.key > maxKey || c.val < 1 {
					t.Fatalf("seed %d gives the call %+v", seed, c)
				}
			}
		}
	}
}

func TestUnevenScenariosAreOnlyForLabTestAndFitTheResults(t *testing.T) {
	longest := 0
	for seed := range uint64(seedsPerRound) {
		if !slices.Equal(generate(seed, sampleOps[2], 0, true), generate(seed, sampleOps[2], 0, false)) {
			t.Fatalf("seed %d means another scenario under lab test", seed)
		}
		uneven := generate(seed|unevenSeedBit, sampleOps[2], 0, true)
		if len(uneven.racingCalls()) > maxRacingCalls {
			t.Fatalf("seed %d gives %v", seed, uneven)
		}
		for _, thread := range uneven.threads() {
			longest = max(longest, len(thread))
		}
	}
	if longest <= maxCallsPerThread {
		t.Errorf("the longest thread has %d calls", longest)
	}
}

// countInterleavings is the multinomial coefficient of the threads' lengths.
func countInterleavings(s scenario) int {
	count, placed := 1, 0
	for _, thread := range s.threads() {
		for i := range thread {
			placed++
			count = count * placed / (i + 1)
		}
	}
	return count
}

func TestOrdersAreEveryInterleavingOnce(t *testing.T) {
	for seed := range uint64(2 * seedsPerRound) {
		s := generate(seed, sampleOps[2], 0, false)
		from, to := s.span(1, maxThreads)
		orders := s.orders()
		distinct := map[string]bool{}
		for _, order := range orders {
			distinct[fmt.Sprint(order[from:to])] = true
			// Sorting by part is stable, so it also checks each thread's own sequence.
			endsInPlace := slices.Equal(order[:from], s[:from]) && slices.Equal(order[to:], s[to:])
			if !endsInPlace || !slices.Equal(order.normalized(), s) {
				t.Fatalf("seed %d: %v is not an order of %v", seed, order, s)
			}
		}
		want := countInterleavings(s)
		if want < 2 || len(orders) != want || len(distinct) != want {
			t.Fatalf("seed %d: %d orders, %d distinct, want %d", seed, len(orders), len(distinct), want)
		}
	}
}

func TestSurveyFindsTraits(t *testing.T) {
	type entries = map[int]int
	c := &checker[entries]{Spec: Spec[entries]{
		Duration: time.Hour,
		Stall:    time.Hour,
		New:      func() entries { return entries{} },
		Ops: []Op[entries]{
			{Name: "Set", Do: func(m entries, key, val int) any { m[key] = val; return nil }},
			{Name: "Get", Do: func(m entries, key, _ int) any { return m[key] }},
			{Name: "Len", Do: func(m entries, _, _ int) any { return len(m) }},
			{Name: "Clear", Do: func(m entries, _, _ int) any { clear(m); return nil }},
		},
	}}
	want := []traits{
		{writes: true, inserts: true, keyed: true},
		{reveals: true, keyed: true},
		{reveals: true},
		{writes: true},
	}
	got, found := c.survey(t.Context())
	if found != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and the finding %+v, want %+v", got, found, want)
	}
}
