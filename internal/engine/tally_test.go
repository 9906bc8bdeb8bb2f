package engine

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/contentionlab/contentionlab/lab/results"
)

func TestTallyCountsAsAMapDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 100 {
		var tally Tally
		columns := make([][]int64, 1+random.IntN(4))
		counts, firsts, got := map[string]int64{}, map[string]int64{}, map[string]int64{}
		for range 4 { // values grow from batch to batch, past what can be packed
			n, spread, low := random.IntN(600), int64(1)<<random.IntN(9), -random.Int64N(8)/7
			for c := range columns {
				columns[c] = nil
				for len(columns[c]) < n {
					columns[c] = append(columns[c], slices.Repeat([]int64{low + random.Int64N(spread)}, 1+random.IntN(20))...)
				}
			}
			for i := range n {
				var row []int64
				for _, column := range columns {
					row = append(row, column[i])
				}
				key := results.JoinKey(row)
				counts[key]++
				if counts[key] == 1 {
					firsts[key] = tally.firstCycle + 5 + int64(i)
				}
			}
			tally.AddColumns(columns, 5, n)
			tally.firstCycle += 1000
			if random.IntN(2) == 0 {
				continue
			}
			tally.collect(func(e *entry) { got[e.key] += e.count })
		}
		tally.collect(func(e *entry) { got[e.key] += e.count })
		if !maps.Equal(got, counts) {
			t.Fatalf("got %v, want %v", got, counts)
		}
		for _, e := range tally.entries {
			if e.firstCycle != firsts[e.key] {
				t.Fatalf("%s first showed in cycle %d, not %d", e.key, firsts[e.key], e.firstCycle)
			}
		}
	}
}
