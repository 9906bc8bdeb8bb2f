package scripting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
)

// plan applies the request's settings to a definition, and returns the engine's
// plan with its defaults filled in. It removes from the definition the keys
// that the request's mode cannot honour.
func (p *spec) plan(def *definition) engine.Plan {
	settings := p.req.Settings
	mode := cmp.Or(settings.Mode, def.mode)
	if settings.PoolSize {
		mode = lab.Throughput
	}
	notes := p.setAside(def, mode)

	plan := engine.Plan{
		Name:        def.name,
		Mode:        mode,
		Cycles:      def.cycles,
		Duration:    def.duration,
		Threads:     def.threads,
		Every:       def.every,
		Actors:      def.actors,
		Allow:       def.grades.lists[allowList],
		Interesting: def.grades.lists[interestingList],
		Forbid:      def.grades.lists[forbidList],
		Expect:      def.grades.lists[expectList],
		FaultWords:  def.faultWords(),
		Model:       cmp.Or(settings.Model, def.model),
		HasCheck:    p.hasCheck(def),
		Notes:       notes,

		Seed:     p.req.Seed,
		Stall:    settings.Stall,
		Timeout:  settings.Timeout,
		FailFast: settings.FailFast,
		CPUs:     settings.CPUs,
	}
	if def.outcome != nil {
		plan.OutcomeFields = def.outcome.names
		plan.Fresh = true
	}
	// A litmus test makes a location an array of one, to give its address a dependency.
	if isLitmus(p.req.File, p.req.Script) {
		for i, name := range plan.OutcomeFields {
			plan.OutcomeFields[i] = strings.TrimSuffix(name, "[1]")
		}
	}
	if def.fresh != nil {
		plan.Fresh = *def.fresh
	}
	// Either length replaces both keys, or the other would still cut the set short.
	if settings.Cycles != 0 || settings.Duration != 0 || settings.PoolSize {
		plan.Cycles = settings.Cycles
		plan.Duration = settings.Duration
	}
	if len(settings.Threads) > 0 || settings.PoolSize {
		plan.Threads = slices.Clone(settings.Threads)
	}

	plan, err := plan.Normalize()
	if refusal, ok := errors.AsType[*engine.PlanError](err); ok {
		p.fail(refusal.Key, "%s", refusal.Message)
	}
	p.checkStateUses(def.hooks, plan.Fresh)
	return plan
}

// hasCheck reports whether a workload judges or tallies what its threads do,
// which one cycle cannot do well. A hook that only prints or records does not.
func (p *spec) hasCheck(def *definition) bool {
	if def.outcome != nil {
		return true
	}
	// An actor gets its builtins from outer variables, like any other constant.
	for value := range def.constants.Values() {
		if function, ok := value.(*lua.LFunction); ok && isAssertion(p.scanner.Builtins[function]) {
			return true
		}
	}
	afterCycles := p.scanner.Reach(def.hooks[endOfCycle], def.hooks[endOfSet], def.hooks[after])
	return afterCycles.MayCall(isAssertion) || afterCycles.MayCall(isCount)
}

func isAssertion(builtin string) bool { return builtin == "assert" || builtin == "error" }

// setAside removes from a definition the keys that a mode cannot honour. It
// returns the notes that tell the user of those, and of the keys that a search
// for a pool size replaces.
func (p *spec) setAside(def *definition, mode lab.Mode) (notes []string) {
	var removed []string
	for _, c := range p.conflicts(def, mode) {
		c.remove()
		removed = append(removed, c.key)
	}
	if len(removed) > 0 {
		notes = append(notes, fmt.Sprintf("%s mode ignores these keys of the script: %s", mode, strings.Join(removed, ", ")))
	}

	var replaced []string
	for _, key := range []string{"cycles", "duration", "threads"} {
		if p.req.Settings.PoolSize && p.has(key) {
			replaced = append(replaced, key)
		}
	}
	if len(replaced) > 0 {
		notes = append(notes, fmt.Sprintf("the search for a pool size chooses its own values for these keys of the script: %s", strings.Join(replaced, ", ")))
	}
	return notes
}

// A conflict is a key that a mode cannot honour. In the script's own mode it is
// a mistake. In a mode that the request asks for, the key is set aside.
type conflict struct {
	key    string
	reason string
	remove func() // takes the key out of the definition
}

func (p *spec) conflicts(def *definition, mode lab.Mode) []conflict {
	var found []conflict
	refuse := func(key, reason string, remove func()) {
		if p.has(key) {
			found = append(found, conflict{key: key, reason: reason, remove: remove})
		}
	}
	if mode != lab.Lockstep {
		refuse("every", "only lockstep cycles are paced", func() { def.every = 0 })
	}
	if mode == lab.Stress && def.fresh != nil && !*def.fresh {
		refuse("fresh", "each of its cycles has a fresh state", func() { def.fresh = nil })
	}
	if mode != lab.Throughput {
		return found
	}

	if def.fresh != nil && *def.fresh {
		refuse("fresh", "it keeps one state", func() { def.fresh = nil })
	}
	const neverStop = "its threads never stop between cycles"
	refuse("outcome", neverStop, func() { def.outcome = nil })
	refuse("end_of_cycle", neverStop, func() { def.hooks[endOfCycle] = nil })
	// Grades that are meant for what each cycle gives would find nothing here.
	gradesCycles := def.outcome != nil || def.hooks[endOfCycle] != nil
	if gradesCycles || !def.mayCount {
		for list, name := range gradeListNames {
			// Threads can deadlock and fail in this mode too. No model looks for a race.
			var kept []string
			for _, key := range def.grades.lists[list] {
				if def.namesFault(key) && key != engine.RaceWord {
					kept = append(kept, key)
				}
			}
			if kept == nil || len(kept) < len(def.grades.lists[list]) {
				refuse(name, "its cycles have no outcomes", func() { def.grades.lists[list] = kept })
			}
		}
	}
	return found
}
