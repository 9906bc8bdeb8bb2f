package scaling_test

// These tests run the rule for turns against a simulated machine.

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/results"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// A machine times simulated turns.
type machine struct {
	luck      float64       // the relative scatter between turns, as from their memory layouts
	moveEvery time.Duration // on average its CPUs move this often, and calls get four times as slow or as fast
	stalls    float64       // the share of turns that it holds up for 50 ms

	random *rand.Rand
	far    bool
	clock  time.Duration
}

// A simulated is a workload whose calls take ns. After each period of its own running time, it pauses.
type simulated struct {
	ns            float64
	period, pause time.Duration
}

func (m *machine) time(w simulated, length time.Duration) lab.Set {
	const tick = 5 * time.Millisecond
	ns := w.ns * math.Exp(m.luck*m.random.NormFloat64())
	var calls float64
	var ran, elapsed time.Duration
	if m.random.Float64() < m.stalls {
		elapsed = 50 * time.Millisecond
	}
	for ran == 0 || elapsed < length {
		if m.moveEvery > 0 && m.random.Float64() < float64(tick)/float64(m.moveEvery) {
			m.far = !m.far
		}
		if m.far {
			calls += float64(tick) / (4 * ns)
		} else {
			calls += float64(tick) / ns
		}
		ran += tick
		elapsed += tick
		if w.period > 0 && ran%w.period == 0 {
			elapsed += w.pause
		}
	}
	m.clock += elapsed
	return lab.Set{Cycles: int64(calls), Elapsed: elapsed, OpsPerSec: calls / elapsed.Seconds()}
}

// takeTurns does what a supervisor does, for workloads with some sets.
func (m *machine) takeTurns(a, b simulated, sets int, limit *float64) (runA, runB runs.Run) {
	runA, runB = runOf(), runOf()
	runA.Turns = &results.Turns{Side: "A", Match: 1, Runs: 2}
	runB.Turns = &results.Turns{Side: "B", Match: 1, Runs: 2}
	workloads, sides := []simulated{a, b}, []*runs.Run{&runA, &runB}
	for pair, need := 0, scaling.LongPair; need != scaling.Nothing; pair++ {
		turn := scaling.Turn{Long: need == scaling.LongPair, Workloads: 1}
		for _, side := range m.random.Perm(2) {
			m.clock += 5 * time.Millisecond // to start a worker
			result := lab.Result{Mode: lab.Throughput}
			for threads := 1; threads <= sets; threads++ {
				set := m.time(workloads[side], turn.Duration(time.Second, sets))
				set.Threads = threads
				result.Sets = append(result.Sets, set)
			}
			estimate.AddTurn(&sides[side].Result, result)
			if turn.Long {
				sides[side].Turns.Long = append(sides[side].Turns.Long, pair)
			}
		}
		need = scaling.NextPair(runA, runB, limit)
	}
	return runA, runB
}

// A tally counts how some tries of a gate at 10% ended.
type tally struct {
	decisions            map[scaling.Decision]int
	calledSlower, inTime int
}

func tryGate(m machine, a, b simulated, sets, tries int) tally {
	t := tally{decisions: map[scaling.Decision]int{}}
	m.random = seeded(1)
	for range tries {
		m.clock = 0
		c := scaling.Compare(m.takeTurns(a, b, sets, new(0.1))).FailOver(0.1)
		t.decisions[c.Gate.Decision]++
		if c.Gate.Decision != scaling.Undecided && m.clock <= 10*time.Second {
			t.inTime++
		}
		for _, set := range c.Sets {
			if set.Verdict == scaling.Slower {
				t.calledSlower++
			}
		}
	}
	return t
}

func TestTurnsDecideOnAMachineThatDrifts(t *testing.T) {
	const tries = 40
	for name, c := range map[string]struct {
		machine
		sets int
	}{
		"steady":     {machine{luck: 0.01}, 1},
		"moving":     {machine{luck: 0.04, moveEvery: 10 * time.Second}, 1},
		"three sets": {machine{luck: 0.04, moveEvery: 30 * time.Second}, 3},
		"stalling":   {machine{luck: 0.04, stalls: 0.03}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			repeat := tryGate(c.machine, simulated{ns: 100}, simulated{ns: 100}, c.sets, tries)
			if repeat.decisions[scaling.Pass] != tries || repeat.calledSlower > 0 || repeat.inTime < tries-2 {
				t.Errorf("a repeat: %+v", repeat)
			}
			slowdown := tryGate(c.machine, simulated{ns: 100}, simulated{ns: 125}, c.sets, tries)
			if slowdown.decisions[scaling.Fail] != tries || slowdown.inTime < tries-2 {
				t.Errorf("a slowdown of 25%%: %+v", slowdown)
			}
		})
	}
}

func TestLookingAfterEveryPairSeldomPassesAChangeAtTheLimit(t *testing.T) {
	got := tryGate(machine{luck: 0.1}, simulated{ns: 100}, simulated{ns: 110}, 1, 10)
	if got.decisions[scaling.Pass] > 1 {
		t.Errorf("%+v", got)
	}
}

func TestAChangeWellUnderTheLimitNeverFails(t *testing.T) {
	got := tryGate(machine{luck: 0.05}, simulated{ns: 100}, simulated{ns: 105}, 1, 20)
	if got.decisions[scaling.Pass] != 20 {
		t.Errorf("%+v", got)
	}
}

func TestPausesCountInFull(t *testing.T) {
	steady := simulated{ns: 100}
	pausing := simulated{ns: 100, period: 700 * time.Millisecond, pause: 300 * time.Millisecond}
	if got := tryGate(machine{luck: 0.03}, steady, pausing, 1, 20); got.decisions[scaling.Fail] != 20 {
		t.Errorf("pauses that no short turn lasts long enough to meet: %+v", got)
	}
	// B does a little more in every call, and so never has to pause.
	if got := tryGate(machine{luck: 0.03}, pausing, simulated{ns: 125}, 1, 20); got.decisions[scaling.Pass] != 20 {
		t.Errorf("pauses that were traded for steady work: %+v", got)
	}
}

func TestTurnsWithoutAGateEndInAVerdict(t *testing.T) {
	m := machine{luck: 0.05, random: seeded(1)}
	for ns, want := range map[float64]scaling.Verdict{70: scaling.Faster, 100: scaling.Similar, 130: scaling.Slower} {
		c := scaling.Compare(m.takeTurns(simulated{ns: 100}, simulated{ns: ns}, 1, nil))
		if set := c.Sets[0]; set.Verdict != want || math.Abs(set.Change-(ns/100-1)) > set.Noise {
			t.Errorf("%v ns: %+v", ns, set)
		}
	}
}

func TestStoredTurnsGiveTheSameComparison(t *testing.T) {
	m := machine{luck: 0.05, moveEvery: time.Second, random: seeded(1)}
	a, b := m.takeTurns(simulated{ns: 100}, simulated{ns: 130}, 2, new(0.1))
	asJSON := func(value any) string {
		text, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var stored []runs.Run
	if err := json.Unmarshal([]byte(asJSON([]runs.Run{a, b})), &stored); err != nil {
		t.Fatal(err)
	}
	if got, want := asJSON(scaling.Compare(stored[0], stored[1]).FailOver(0.1)), asJSON(scaling.Compare(a, b).FailOver(0.1)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if c := scaling.Compare(b, a); !c.InTurns || c.Sets[0].Change > -0.1 {
		t.Errorf("the other way round: %+v", c)
	}
	b.Group = "another"
	if scaling.Compare(a, b).InTurns {
		t.Error("the turns of two comparisons were taken for pairs")
	}
}

func TestTurnsOnACrowdedMachineFailButDoNotPass(t *testing.T) {
	m := machine{luck: 0.01, random: seeded(1)}
	for ns, want := range map[float64]scaling.Decision{100: scaling.Undecided, 150: scaling.Fail} {
		a, b := m.takeTurns(simulated{ns: 100}, simulated{ns: ns}, 2, new(0.1))
		c := scaling.Compare(metered(a, 0.6, 1.4), metered(b, 0.6, 1.4)).FailOver(0.1)
		if c.Gate.Decision != want || !strings.Contains(c.Doubts[0], "running together") {
			t.Errorf("%v ns: %+v, with the doubts %q", ns, c.Gate, c.Doubts)
		}
	}
}
