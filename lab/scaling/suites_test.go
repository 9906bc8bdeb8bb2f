package scaling_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// suite returns a run for each name. "lock:90" is the workload lock, in a sweep, with reads=90.
func suite(file string, names ...string) []runs.Run {
	var list []runs.Run
	for i, name := range names {
		run := steadyRun(100)
		run.Request = runs.Request{File: file, Index: i, InSuite: len(names) > 1}
		var reads string
		run.Name, reads, _ = strings.Cut(name, ":")
		if reads != "" {
			run.Params = map[string]string{"reads": reads}
			run.Swept = []string{"reads"}
		}
		list = append(list, run)
	}
	return list
}

func TestMatchRuns(t *testing.T) {
	position := func(run *runs.Run) string {
		if run == nil {
			return "-"
		}
		return fmt.Sprint(run.Index)
	}
	for _, c := range []struct{ a, b, want string }{
		{"old", "new", "00"},
		{"x,y", "y,x", "01 10"},
		{"x,y", "y,z", "0- 10 -1"},
		{"x", "y,x", "01 -0"},
		{"x", "y,z", "0- -0 -1"},
		{"x,x", "x,x", "00 11"},
		{"old 1,old 2", "new 1,new 2,new 3", "00 11 -2"},
		{"x:50,x:90", "x:90,x:99", "0- 10 -1"},
	} {
		var got []string
		for _, match := range scaling.MatchRuns(suite("old.lua", strings.Split(c.a, ",")...), suite("new.lua", strings.Split(c.b, ",")...)) {
			got = append(got, position(match.A)+position(match.B))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s against %s: got %s, want %s", c.b, c.a, got, c.want)
		}
	}
}

func TestAWorkloadThatOnlyOneSideHas(t *testing.T) {
	decide := func(a, b []runs.Run) scaling.Decision {
		list := scaling.CompareAll(scaling.MatchRuns(a, b))
		for i := range list {
			list[i] = list[i].FailOver(0.1)
		}
		return scaling.Overall(list)
	}
	two, three := suite("s.lua", "x", "y"), suite("s.lua", "x", "y", "z")
	if got := decide(two, three); got != scaling.Pass {
		t.Errorf("a new workload: %s", got)
	}
	if got := decide(three, two); got != scaling.Undecided {
		t.Errorf("a workload that is gone: %s", got)
	}
	if got := decide(two, suite("s.lua", "x", "y", "y")); got != scaling.Undecided {
		t.Errorf("a second run of one workload, which is not new: %s", got)
	}
	three[2].Status = lab.Hung
	if got := decide(two, three); got != scaling.Undecided {
		t.Errorf("a new workload that hangs: %s", got)
	}
}

func TestAFileNameAloneDoesNotMakeTwoScriptsOneWorkload(t *testing.T) {
	const counter = `s.mu:lock(); s.count = s.count + 1; lab.spin(10) -- not s.queue`
	for script, want := range map[string]scaling.Decision{
		`s.count:add(1)`: scaling.Pass,
		`s.mu:lock(); s.count = s.count + 1; s.peak = 1`: scaling.Pass,
		`s.mu:lock(); s.queue[1].next = 1; lab.spin(10)`: scaling.Undecided,
		`lab.spin(10)`: scaling.Undecided,
	} {
		a, b := steadyRun(100), steadyRun(100)
		a.Request = runs.Request{File: "one/counter.lua", Script: counter}
		b.Request = runs.Request{File: "other/counter.lua", Script: script}
		expectGate(t, a, b, want, "")

		a.Script += "\nname = 'counter'"
		b.Script += "\nname = 'counter'"
		expectGate(t, a, b, scaling.Pass, "")
	}
}
