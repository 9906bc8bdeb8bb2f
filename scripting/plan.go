package scripting

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
)

// A conflict is a key that a mode cannot honour.
type conflict struct{ key, why string }

func (p *spec) conflicts(mode lab.Mode) []conflict {
	var found []conflict
	add := func(key string, when bool, why string) {
		if when && p.has(key) {
			found = append(found, conflict{key, why})
		}
	}
	free := mode == lab.Throughput
	add("every", mode != lab.Lockstep, "only lockstep cycles are paced")
	add("fresh", mode == lab.Stress && p.get("fresh") == lua.LFalse, "each of its cycles has a fresh state")
	add("fresh", free && p.get("fresh") == lua.LTrue, "it keeps one state")
	add("outcome", free, "its threads never stop between cycles")
	add("end_of_cycle", free, "its threads never stop between cycles")
	// Only lab.count, in one of the hooks that are left, could tally an outcome.
	tallies := !p.has("outcome") && !p.has("end_of_cycle") && (p.has("end_of_set") || p.has("after"))
	for _, key := range gradeKeys {
		add(key, free && !tallies, "its cycles have no outcomes")
	}
	return found
}

// plan reads the keys that say how to run, and lets the request's settings replace them.
func (p *spec) plan(name string) engine.Plan {
	settings := p.req.Settings
	plan := engine.Plan{
		Name: p.name(name), Mode: p.mode(),
		Cycles: p.cycles(), Duration: p.duration("duration"), Threads: p.threads(),
		Stall: settings.Stall, Timeout: settings.Timeout, FailFast: settings.FailFast, CPUs: settings.CPUs, Seed: p.req.Seed,
	}
	for _, c := range p.conflicts(plan.Mode) {
		p.fail(c.key, "%s mode cannot honour %s, as %s; remove the key, or change the mode", plan.Mode, c.key, c.why)
	}
	plan.Every = p.duration("every")
	if settings.Cycles != 0 || settings.Duration != 0 || settings.PoolSize {
		plan.Cycles, plan.Duration = settings.Cycles, settings.Duration
	}
	if len(settings.Threads) > 0 || settings.PoolSize {
		plan.Threads = slices.Clone(settings.Threads)
	}
	return plan
}

// changeMode moves a plan to the request's mode, and sets aside the keys that it cannot honour.
func (p *spec) changeMode(plan *engine.Plan) {
	settings := p.req.Settings
	plan.Mode = cmp.Or(settings.Mode, plan.Mode)
	if settings.PoolSize {
		plan.Mode = lab.Throughput
	}
	var aside []string
	for _, c := range p.conflicts(plan.Mode) {
		aside = append(aside, c.key)
	}
	if len(aside) > 0 {
		plan.Notes = append(plan.Notes, fmt.Sprintf("set aside %s, which %s mode cannot honour", strings.Join(aside, ", "), plan.Mode))
	}
	searched := slices.DeleteFunc([]string{"cycles", "duration", "threads"}, func(key string) bool { return !p.has(key) })
	if settings.PoolSize && len(searched) > 0 {
		plan.Notes = append(plan.Notes, fmt.Sprintf("set aside %s, which the search for a pool size chooses", strings.Join(searched, ", ")))
	}
	p.aside = aside
	if !p.has("every") {
		plan.Every = 0
	}
	fresh, given := optional[lua.LBool](p, "fresh", "true or false")
	plan.Fresh = bool(fresh) || !given && p.has("outcome")
	if !p.has("outcome") {
		plan.OutcomeFields = nil
	}
	for i, keys := range gradeLists(plan) {
		if !p.has(gradeKeys[i]) {
			*keys = nil
		}
	}
}

// gradeLists returns a plan's lists in the order of gradeKeys.
func gradeLists(plan *engine.Plan) []*[]string {
	return []*[]string{&plan.Allow, &plan.Interesting, &plan.Forbid, &plan.Expect}
}

// normalize fills in a plan's defaults, and places what the engine finds wrong with it.
func (p *spec) normalize(plan engine.Plan) engine.Plan {
	plan, err := plan.Normalize()
	if err != nil {
		key := "threads"
		if strings.Contains(err.Error(), "forbidden") {
			key = "forbid"
		}
		p.fail(key, "%v", err)
	}
	return plan
}
