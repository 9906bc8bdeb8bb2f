//go:build !race

package scripting

// The conformance test holds the VM and the model to each other. It runs generated
// workloads over every primitive, in every mode, and whatever happens the model
// must list: each outcome, each failure with its line, and each hang.
//
// No particular schedule has to happen, so a busy machine can hide a fault but not
// fail the test. The workloads are seeded, and the schedules are not. To search further:
//
//	go test ./scripting -run Conform -conformance-seeds 50
//
// The race detector is left out, as it rightly reports a close that races with a send.

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

var conformanceSeeds = flag.Uint64("conformance-seeds", 1, "how many seeds the conformance test draws its workloads from")

// These, and the quotas in findTrials, keep the test to a few seconds.
const (
	runLength        = time.Millisecond      // thousands of cycles, on an idle machine
	longRunLength    = 12 * time.Millisecond // see trial.length
	throughputRounds = 300
)

// The stall limits, by the worst that the model says a workload can do.
var stallLimits = map[explain.Kind]time.Duration{
	// A hang would fail the test, so no pause of a busy machine may pass for one.
	noFault:         lab.DefaultStall,
	explain.Failure: lab.DefaultStall,
	// This is long enough for the watchdog to confirm a deadlock, and name its lines.
	explain.Deadlock: time.Second,
	// Only the limit ends a spin. If a slow run reaches it too, the model allows for that hang.
	explain.EndlessWait: 30 * time.Millisecond,
}

const noFault explain.Kind = ""

func TestRunsConformToTheModel(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("this CPU may be weaker than every model")
	}
	for seed := range *conformanceSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			trials := map[explain.Kind][]*trial{}
			for kind := range ir.NumKinds {
				for _, found := range findTrials(t, kind, seed) {
					trials[found.worst] = append(trials[found.worst], found)
				}
			}
			t.Run("sound", func(t *testing.T) { checkSound(t, trials[noFault]) })
			t.Run("failing", func(t *testing.T) { checkFaulty(t, trials[explain.Failure], lab.Failed) })
			t.Run("deadlocking", func(t *testing.T) { checkFaulty(t, trials[explain.Deadlock], lab.Hung) })
			t.Run("spinning", func(t *testing.T) { checkFaulty(t, trials[explain.EndlessWait], lab.Hung) })
		})
	}
}

// checkSound runs workloads that have no fault. They run one at a time, so that their threads really race.
func checkSound(t *testing.T, trials []*trial) {
	outcomes := map[setting]int{}
	for i, trial := range trials {
		for _, how := range settingsFor(i) {
			outcomes[how] += len(trial.check(t, how).Counts())
		}
		if t.Failed() {
			return
		}
	}
	for how, count := range outcomes {
		if count == 0 {
			t.Errorf("no run in %v had an outcome", how)
		}
	}
}

// checkFaulty runs workloads that have a fault. Most of such a run is waiting, so
// they run side by side. Some have it on every schedule, so each mode must meet it.
func checkFaulty(t *testing.T, trials []*trial, status lab.Status) {
	var running sync.WaitGroup
	var mu sync.Mutex
	met := map[lab.Mode]bool{}
	for i, trial := range trials {
		for _, how := range settingsFor(i) {
			running.Go(func() {
				result := trial.check(t, how)
				mu.Lock()
				defer mu.Unlock()
				met[how.mode] = met[how.mode] || result.Status == status
			})
		}
	}
	running.Wait()
	for _, mode := range allModes {
		if !met[mode] {
			t.Errorf("none of %d workloads was %s in %s mode", len(trials), status, mode)
		}
	}
}

// A setting is a way to run a workload.
type setting struct {
	mode lab.Mode
	cpus int // 0 for all
}

var allModes = []lab.Mode{lab.Stress, lab.Lockstep, lab.Throughput}

// settingsFor returns each mode on all CPUs, and by turns one of them on one CPU, where less can happen.
func settingsFor(turn int) []setting {
	settings := []setting{{mode: allModes[turn%len(allModes)], cpus: 1}}
	for _, mode := range allModes {
		settings = append(settings, setting{mode: mode})
	}
	return settings
}

func (s setting) String() string {
	if s.cpus == 1 {
		return fmt.Sprintf("%s mode on one CPU", s.mode)
	}
	return fmt.Sprintf("%s mode on all CPUs", s.mode)
}

// A trial is a workload, with all that the model says it can do.
type trial struct {
	*specimen
	model *explain.Explanation
	worst explain.Kind // the fault that takes longest to end a run
}

// A quota is how many workloads are wanted, by their worst fault.
type quota map[explain.Kind]int

// findTrials returns workloads about one kind of field. Most are sound, since a
// fault ends a run before it has met the rarer schedules.
func findTrials(t *testing.T, kind ir.Kind, seed uint64) []*trial {
	// A call on a value is one instruction of the CPU. It is calls with several steps that go wrong.
	sound := 60
	if kind.HoldsValue() {
		sound = 6
	}
	w := &specimenWriter{kind: kind, random: rand.New(rand.NewPCG(seed, uint64(kind)))}
	trials := slices.Concat(
		fillQuota(t, w.interleavings(), quota{noFault: sound, explain.Failure: 2, explain.Deadlock: 8}),
		fillQuota(t, w.probes(), quota{noFault: sound}),
		fillQuota(t, w.mixtures(100), quota{noFault: 12, explain.Failure: 3, explain.Deadlock: 1, explain.EndlessWait: 1}),
	)
	switch kind {
	case ir.Chan:
		trials = append(trials, fillQuota(t, w.selects(200), quota{noFault: sound, explain.Failure: 3, explain.Deadlock: 3})...)
	case ir.CondVar:
		trials = append(trials, fillQuota(t, w.waits(50), quota{noFault: 12, explain.Deadlock: 3})...)
	}
	for _, method := range primitive.Of(kind).Methods {
		callsIt := func(trial *trial) bool {
			return trial.worst == noFault && strings.Contains(trial.actorsText(""), ":"+method.Name+"(")
		}
		if !slices.ContainsFunc(trials, callsIt) {
			t.Errorf("no sound workload calls :%s of a lab.%s; teach the generator how to", method.Name, primitive.Of(kind).Name)
		}
	}
	return trials
}

// fillQuota has the model explain specimens, and returns the first that the quota has room for.
func fillQuota(t *testing.T, specimens []*specimen, wanted quota) (trials []*trial) {
	room := 0
	for _, count := range wanted {
		room += count
	}
	for _, s := range specimens {
		if len(trials) == room {
			break
		}
		workloads, err := load(t, s.cycleScript())
		if err != nil {
			t.Fatalf("%v\n%s", err, s.cycleScript())
		}
		sets, err := workloads[0].Explain(t.Context(), ExplainOptions{Budget: time.Minute})
		if err != nil { // its before hook misuses a cell, or would wait
			continue
		}
		model := &sets[0]
		worst := worstFault(model)
		if model.Complete && wanted[worst] > 0 {
			wanted[worst]--
			trials = append(trials, &trial{specimen: s, model: model, worst: worst})
		}
	}
	return trials
}

func worstFault(model *explain.Explanation) explain.Kind {
	for _, kind := range []explain.Kind{explain.EndlessWait, explain.Deadlock, explain.Failure} {
		if slices.ContainsFunc(model.Faults, func(f explain.Fault) bool { return f.Kind == kind }) {
			return kind
		}
	}
	return noFault
}

// length gives more time where calls of several steps decide the outcome. One
// must land inside another for a fault to show, which may take ten thousand cycles.
// That time goes to lockstep mode, which uses Go's own primitives on real threads.
func (tr *trial) length(how setting) time.Duration {
	racesCalls := len(tr.model.Outcomes) > 1 && !tr.fields[0].kind.HoldsValue()
	if racesCalls && how == (setting{mode: lab.Lockstep}) {
		return longRunLength
	}
	return runLength
}

// check runs the workload, and reports whatever happens that the model does not list.
func (tr *trial) check(t *testing.T, how setting) lab.Result {
	script := tr.cycleScript()
	if how.mode == lab.Throughput {
		script = tr.roundsScript(throughputRounds)
	}
	settings := runs.Settings{Mode: how.mode, CPUs: how.cpus, Duration: tr.length(how)}
	var result lab.Result
	workloads, err := Load(t.Context(), runs.Request{File: "test.lua", Script: script, Settings: settings}, Options{})
	if err == nil {
		workloads[0].plan.Stall = stallLimits[tr.worst] // as a setting, it would limit Load too
		result, err = workloads[0].Run(t.Context())
	}
	if err == nil {
		err = tr.conforms(result)
	}
	if err != nil {
		t.Errorf("in %v, %v\n\n%s\n\n%s", how, err, script, tr.listing())
	}
	return result
}

// conforms returns an error for the first thing in a result that the model does not list.
func (tr *trial) conforms(result lab.Result) error {
	for key, count := range result.Counts() {
		if _, listed := tr.model.Outcome(key); !listed {
			return fmt.Errorf("the outcome %s showed in %d cycles", key, count)
		}
	}
	listed := false
	switch result.Status {
	case lab.Passed, lab.Inconclusive: // the latter has missed a fault, or was too short to judge
		listed = true
	case lab.Failed:
		listed = tr.listsFailure(result.Message)
	case lab.Hung:
		listed = tr.listsHang(result)
	}
	if !listed {
		return fmt.Errorf("the run is %s: %s", result.Status, result.Message)
	}
	return nil
}

// listsFailure compares the line and the words of a failure, but not the index of
// its cell. The model lists one failure for each place, and rounds have cells of their own.
func (tr *trial) listsFailure(message string) bool {
	return slices.ContainsFunc(tr.model.Faults, func(f explain.Fault) bool {
		return f.Kind == explain.Failure && cellIndex.ReplaceAllString(f.Message, "") == cellIndex.ReplaceAllString(message, "")
	})
}

// listsHang compares the lines at which the threads of a deadlock are blocked.
// Those say nothing at the stall limit, where a thread may only be slow, nor in
// throughput mode, where each thread may be in another round.
func (tr *trial) listsHang(result lab.Result) bool {
	if result.Mode == lab.Throughput || !strings.HasPrefix(result.Message, "deadlock") {
		return tr.model.Deadlock
	}
	return slices.ContainsFunc(tr.model.Faults, func(f explain.Fault) bool {
		return f.Kind == explain.Deadlock && slices.Equal(placesIn(f.Message), placesIn(result.Message))
	})
}

var (
	cellIndex   = regexp.MustCompile(`\[\d+\]`)
	placeInText = regexp.MustCompile(`test\.lua:\d+`)
)

// placesIn returns the set of lines that a message names.
func placesIn(message string) []string {
	places := placeInText.FindAllString(message, -1)
	slices.Sort(places)
	return slices.Compact(places)
}

// listing returns what the model lists, for a report.
func (tr *trial) listing() string {
	var text strings.Builder
	text.WriteString("The model lists only:")
	for _, outcome := range tr.model.Outcomes {
		text.WriteString(" " + outcome.Key)
	}
	for _, fault := range tr.model.Faults {
		fmt.Fprintf(&text, "\n%s: %s", fault.Kind, fault.Message)
	}
	return text.String()
}
