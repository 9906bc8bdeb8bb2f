package model

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
)

// everyMemory returns the memories that can add anything to a program's answer.
func everyMemory(p *program) (memories []func(*machine) memory) {
	for _, model := range memoryModels {
		if newMemory := model.forWalks(p); newMemory != nil {
			memories = append(memories, newMemory)
		}
	}
	return memories
}

// preparedProgram returns the program of a random workload of either kind.
func preparedProgram(t *testing.T, seed uint64) (*program, *budget) {
	c := randomCycle(seed)
	if seed%2 == 0 {
		c = randomOrderedCycle(seed, false)
	}
	b := testBudget(t, c)
	p := newProgram(c, patch{}, b)
	p.analyzeSharing()
	return p, b
}

// exploreSmall searches with some workers, which help from the first state on, or else alone.
func exploreSmall(p *program, newMemory func(*machine) memory, b *budget, workers int) *search {
	opts := allReductions(newMemory)
	opts.maxStates = maxTestStates / 8
	opts.firstStride = 20
	if workers > 0 {
		opts.firstBatch = firstNode
		opts.nodesPerJob = 3
		opts.workers = workers
		opts.cachedPairs = 128 // so few that entries replace each other
	}
	return explore(p, opts, b)
}

// difference says how two complete searches differ, or returns "". A witness is made
// from the states and their parents, so searches that do not differ give the same ones.
func difference(got, want *search) string {
	switch {
	case got.err != nil:
		return got.err.Error()
	case got.refusedMove != want.refusedMove || got.sawConflict != want.sawConflict || got.cycles != want.cycles:
		return "a flag differs"
	case !slices.Equal(got.findings, want.findings) || !maps.Equal(got.foundAt, want.foundAt):
		return fmt.Sprintf("got %v, want %v", got.foundAt, want.foundAt)
	case got.states.len() != want.states.len():
		return fmt.Sprintf("got %d states, want %d", got.states.len(), want.states.len())
	case !reflect.DeepEqual(got.graph, want.graph) || !maps.Equal(got.states.draws, want.states.draws):
		return "the moves differ"
	}
	for n := range node(want.states.len()) {
		sameParent := got.states.parents.at(int(n)) == want.states.parents.at(int(n))
		if !sameParent || !slices.Equal(got.states.appendKey(nil, n), want.states.appendKey(nil, n)) {
			return fmt.Sprintf("node %d differs", n)
		}
	}
	return ""
}

func TestWorkersChangeNothing(t *testing.T) {
	compared := 0
	for seed := range *workloads / 2 {
		p, b := preparedProgram(t, seed)
		for i, newMemory := range everyMemory(p) {
			alone := exploreSmall(p, newMemory, b, 0)
			if alone.err != nil {
				continue
			}
			workers := 1 + int(seed%3)
			if problem := difference(exploreSmall(p, newMemory, b, workers), alone); problem != "" {
				t.Fatalf("seed %d, memory %d: %s", seed, i, problem)
			}
			compared += alone.states.len()
		}
	}
	if compared < 10_000 {
		t.Errorf("too weak a test: %d states", compared)
	}
}

func TestAnyNumberOfWorkersFindsTheSameRaces(t *testing.T) {
	races := 0
	for seed := range *workloads / 3 {
		p, b := preparedProgram(t, seed)
		p.sought = newRaceCandidates(findPossibleRaces(p, b))
		for i, newMemory := range everyMemory(p) {
			alone := exploreSmall(p, newMemory, b, 0)
			withOne := exploreSmall(p, newMemory, b, 1)
			if alone.err != nil || withOne.err != nil {
				continue
			}
			if !slices.Equal(sortedFindings(withOne), sortedFindings(alone)) {
				t.Fatalf("seed %d, memory %d:\n got %v\nwant %v", seed, i, sortedFindings(withOne), sortedFindings(alone))
			}
			if problem := difference(exploreSmall(p, newMemory, b, 3), withOne); problem != "" {
				t.Fatalf("seed %d, memory %d: %s", seed, i, problem)
			}
			races += len(alone.findings)
		}
	}
	if races < 50 {
		t.Errorf("too weak a test: %d races", races)
	}
}
