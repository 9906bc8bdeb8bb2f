package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab/explain"
)

// timeline returns a witness's steps, each after its thread's id.
func timeline(w *explain.Witness) (steps []string) {
	for _, step := range w.Steps {
		steps = append(steps, fmt.Sprint(step.Thread, " ", step.Action))
	}
	return steps
}

func wantTimeline(t *testing.T, w *explain.Witness, want ...string) {
	t.Helper()
	if got := timeline(w); !slices.Equal(got, want) {
		t.Errorf("got the timeline\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestTimelineOfStoreBuffering(t *testing.T) {
	w := script{actors: storeBuffering(""), keys: outcomeAB}.witness(t, "0_0")
	wantTimeline(t, w,
		"1 writes s.x = 1, into its buffer",
		"1 reads s.y = 0",
		"2 writes s.y = 1",
		"2 reads s.x = 0, not thread 1's buffered 1",
		"2 writes s.b = 0",
		"1 s.x = 1 reaches memory",
		"1 writes s.a = 0",
	)
	var buffered []int
	for i, step := range w.Steps {
		if step.Buffered {
			buffered = append(buffered, i)
		}
	}
	if !slices.Equal(buffered, []int{0, 3, 5}) {
		t.Errorf("the steps %v are marked as buffered", buffered)
	}
}

func TestTimelineOfAReceiveFromAClosedChannel(t *testing.T) {
	s := script{actors: storeBuffering("s.buffered:recv()"), keys: `before = function(s) s.buffered:close() end, ` + outcomeAB}
	wantTimeline(t, s.witness(t, "0_0"),
		"1 writes s.x = 1, into its buffer",
		"1 finds s.buffered closed",
		"1 reads s.y = 0",
		"2 writes s.y = 1",
		"2 finds s.buffered closed",
		"2 reads s.x = 0, not thread 1's buffered 1",
		"2 writes s.b = 0",
		"1 s.x = 1 reaches memory",
		"1 writes s.a = 0",
	)
}

func TestTimelineOfATryLockBesideAReader(t *testing.T) {
	wantTimeline(t, script{actors: tryBesideReader, keys: startsReadLocked}.witness(t, "0_0"),
		"1 begins to try s.rw",
		"1 finds readers in s.rw",
		"2 read-unlocks s.rw",
		"2 cannot lock s.rw, because another thread is part-way through a call on it",
		"1 gives up on s.rw",
	)
}

func TestTimelineBuffersNoMoreStoresThanItMust(t *testing.T) {
	s := script{
		actors: `function(s) s.x = 1; s.cells[1] = s.x; s.a = s.y end, function(s) s.y = 1; s.cells[2] = s.y; s.b = s.x end`,
		keys:   outcomeAB,
	}
	steps := strings.Join(timeline(s.witness(t, "0_0")), "\n")
	if strings.Count(steps, "into its buffer") != 1 {
		t.Errorf("got\n%s", steps)
	}
}

func TestTimelineHasNoNeedlessSteps(t *testing.T) {
	e := script{
		actors: `function(s) while s.x == 0 do end end, function(s) s.x = 1 end, function(s) s.y = 1 end, function(s) assert(s.y == 0, "no") end`,
		keys:   outcomeA,
	}.explain(t)
	if steps := timeline(e.Outcomes[0].Witness); len(steps) != 4 {
		t.Errorf("the spin loop goes round: %q", steps)
	}
	wantTimeline(t, e.Faults[0].Witness, "3 writes s.y = 1", "4 reads s.y = 1", "4 fails: no")
}

func TestLongTimelineKeepsItsStartAndItsEnd(t *testing.T) {
	s := script{actors: `function(s) for i = 1, 1200 do s.v = i end end, function(s) if s.v == 1200 then s.a = 1 end end`, keys: outcomeA}
	steps := timeline(s.witness(t, "1"))
	if len(steps) != 1001 {
		t.Fatalf("got %d steps", len(steps))
	}
	got := []string{steps[0], steps[500], steps[1000]}
	if want := []string{"1 writes s.v = 1", "0 (202 steps left out)", "2 writes s.a = 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// Each case has a FENCE wherever the advice should put one. The test checks the lines that the
// advice names, and then writes those fences into the script, as a user would.
func TestAdviceNamesTheInnermostCommonFunction(t *testing.T) {
	const helpers = `local function raise(s, id) s.cells[id] = 1 end
		local function isUp(s, id) return s.cells[id] == 1 end
		`
	for _, c := range []struct {
		name    string
		helpers string // from line 3 on
		actor   string
		want    [][2]int // the lines after and before each fence
	}{
		{
			name: "both are the actor's own",
			actor: `s.cells[id] = 1 FENCE
				if s.cells[3 - id] == 0 then s.n:add(1) end`,
			want: [][2]int{{3, 4}},
		},
		{
			name: "each is in a helper",
			actor: `raise(s, id) FENCE
				if not isUp(s, 3 - id) then s.n:add(1) end`,
			want: [][2]int{{3, 4}},
		},
		{
			name: "only the load is in a helper",
			actor: `s.cells[id] = 1 FENCE
				if not isUp(s, 3 - id) then s.n:add(1) end`,
			want: [][2]int{{3, 4}},
		},
		{
			name:  "both calls are on one line",
			actor: `raise(s, id) FENCE if not isUp(s, 3 - id) then s.n:add(1) end`,
			want:  [][2]int{{3, 3}},
		},
		{
			name: "a helper makes both calls",
			helpers: `local function enter(s, id)
				raise(s, id) FENCE
				return not isUp(s, 3 - id) end
				`,
			actor: `if enter(s, id) then s.n:add(1) end`,
			want:  [][2]int{{4, 5}},
		},
		{
			name: "the store's helper has several ways out",
			helpers: `local function raiseSomehow(s, id)
				local way = lab.random(1, 3)
				s.cells[id] = 1
				if way == 1 then return end
				if way == 2 then lab.yield() end end
				`,
			actor: `raiseSomehow(s, id) FENCE
				if not isUp(s, 3 - id) then s.n:add(1) end`,
			want: [][2]int{{8, 9}},
		},
		{
			name: "a fence after the call would come too late",
			helpers: `local function raiseAndPeek(s, id)
				s.cells[id] = 1 FENCE
				return id == 1 and s.cells[2] == 0 end
				`,
			actor: `local alone = raiseAndPeek(s, id)
				if alone or id == 2 and not isUp(s, 1) then s.n:add(1) end`,
			want: [][2]int{{4, 5}},
		},
		{
			// The shortest schedule has the load after the call. Only the check finds the longer one,
			// whose fence makes the first needless.
			name: "a fence after the call is not enough",
			helpers: `local function raiseAndMaybePeek(s, id)
				local peeks = lab.random(0, 1) == 1
				if peeks then s.v = 1; s.v = 2 end
				s.cells[id] = 1 FENCE
				return peeks and s.cells[3 - id] == 0 end
				`,
			actor: `local alone = raiseAndMaybePeek(s, id)
				if alone or not isUp(s, 3 - id) then s.n:add(1) end`,
			want: [][2]int{{6, 7}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			withFences := func(fence string) script {
				return script{
					helpers: strings.ReplaceAll(helpers+c.helpers, "FENCE", fence),
					actors:  strings.ReplaceAll("function(s, id) "+c.actor+" end", "FENCE", fence),
					keys:    `threads = 2, outcome = { "n" }`,
				}
			}
			witness := withFences(";").witness(t, "2")
			var got [][2]int
			for _, fence := range witness.Fences {
				got = append(got, [2]int{fence.After, fence.Before})
			}
			if !slices.Equal(got, c.want) || !strings.HasSuffix(witness.Cause, "would remove it.") {
				t.Errorf("got %v, want %v: %s", got, c.want, witness.Cause)
			}
			if mended := summary(withFences("; lab.fence();").explain(t)); mended != "0 1" {
				t.Errorf("with the fences there are still %s", mended)
			}
		})
	}
}

func TestAdviceNamesAFenceInEachActor(t *testing.T) {
	w := script{actors: storeBuffering(""), keys: outcomeAB}.witness(t, "0_0")
	want := []explain.Fence{{Actor: "actor 1", After: 1, Before: 2}, {Actor: "actor 2", After: 3, Before: 4}}
	const cause = "a fence between lines 1 and 2 (actor 1) and one between lines 3 and 4 (actor 2) would remove it."
	if !slices.Equal(w.Fences, want) || !strings.HasSuffix(w.Cause, cause) {
		t.Errorf("got %+v: %s", w.Fences, w.Cause)
	}
}
