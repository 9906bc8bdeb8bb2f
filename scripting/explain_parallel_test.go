package scripting

import (
	"fmt"
	"reflect"
	"runtime"
	"testing"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// filterLock is Peterson's lock for any number of threads.
const filterLock = `local n = %d
	return { mode = "stress", threads = n, outcome = { "count", "last" },
	state = { level = lab.array(n, lab.atomic(0)), victim = lab.array(n, lab.atomic(0)), count = 0, last = 0 },
	actors = { function(s, id)
		for level = 1, n - 1 do
			s.level[id]:store(level)
			s.victim[level]:store(id)
			for other = 1, n do
				while other ~= id and s.level[other]:load() >= level and s.victim[level]:load() == id do end
			end
		end
		s.count = s.count + 1
		s.last = id
		s.level[id]:store(0)
	end } }`

func loadFilterLock(t testing.TB, threads int) *Workload {
	workloads, err := Load(t.Context(), runs.Request{File: "filter.lua", Script: fmt.Sprintf(filterLock, threads)}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return workloads[0]
}

func TestLargeExplanationIsTheSameOnOneCPU(t *testing.T) {
	w := loadFilterLock(t, 4)
	opts := ExplainOptions{Witnesses: true, Budget: 10 * DefaultExplainBudget}
	onAll := explainAllSets(t, w, opts)[0]
	if !onAll.Complete || !onAll.SequentiallyConsistent() || len(onAll.Outcomes) != 4 || onAll.Fairness != explain.FairTurns {
		t.Fatalf("got %+v", onAll)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if onOne := explainAllSets(t, w, opts)[0]; !reflect.DeepEqual(onOne, onAll) {
		t.Errorf("on one CPU it is %+v\nand on all %+v", onOne, onAll)
	}
}

func BenchmarkExplainFilterLock(b *testing.B) {
	for _, threads := range []int{4, 5} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			w := loadFilterLock(b, threads)
			for b.Loop() {
				sets, err := w.Explain(b.Context(), ExplainOptions{})
				if err != nil || !sets[0].Complete {
					b.Fatal(err, sets)
				}
				b.ReportMetric(float64(sets[0].States), "states")
			}
		})
	}
}
