package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/scripts"
)

// A contest is some work, done by lab and perhaps by a baseline.
type contest struct {
	name     string
	figures  []string // those to print
	lab      side
	baseline side // nil if there is none
}

const (
	stressScript     = "bench/workloads/stress.lua"
	lockstepScript   = "bench/workloads/lockstep.lua"
	throughputScript = "bench/workloads/throughput.lua"
)

// allContests returns the contests, in the order of the results.
func allContests(p programs) []contest {
	return slices.Concat(
		raceContests(p),
		overheadContests(p),
		stressContests(p),
		lockstepContests(p),
		throughputContests(p),
		firstSightingContests(p),
	)
}

// raceContests measure how often the outcomes of a race are seen.
func raceContests(p programs) []contest {
	const baselineMillis = "1000" // as long as lab's default
	hits := []string{hitsPerSec}
	lostUpdate := p.lab("scripts/lost_update.lua")
	storeBuffering := p.lab("scripts/store_buffering.lua")
	return []contest{
		{"lost updates, against the JVM", hits, lostUpdate, jvm("lost", baselineMillis)},
		{"lost updates, against Go", hits, lostUpdate, p.handwritten("lost", baselineMillis)},
		{"store buffering, against the JVM", hits, storeBuffering, jvm("sb", baselineMillis)},
		{"store buffering, against Go", hits, storeBuffering, p.handwritten("sb", baselineMillis)},
		{"three threads", []string{distinctOutcomes, rarestPerSec}, p.lab("scripts/three_threads.lua"), nil},
	}
}

// overheadContests measure what a hook costs, and what storing a run's progress does.
func overheadContests(p programs) []contest {
	withHook := p.lab("scripts/three_threads_hooks.lua", "--mode", "stress", "--duration", "1s")
	return []contest{
		{"stress with a hook", []string{cyclesPerSec}, withHook, nil},
		{"checkpoints in stress, against none", []string{cyclesPerSec}, p.lab(stressScript), inProcess(stressScript)},
		{"checkpoints in throughput, against none", []string{callsPerSec}, p.lab(throughputScript), inProcess(throughputScript)},
	}
}

func stressContests(p programs) []contest {
	actors := []string{"straight", "branch", "loop", "array", "lock", "rwlock", "random", "channel", "unbuffered", "select", "waitgroup", "cond"}
	var contests []contest
	for _, actor := range actors {
		contests = append(contests, contest{
			name:    "stress, " + actor,
			figures: []string{cyclesPerSec},
			lab:     p.lab(stressScript, "--duration", "500ms", "--set", "actor="+actor),
		})
	}
	return contests
}

func lockstepContests(p programs) []contest {
	// The baseline runs a number of cycles. It gets fewer once the threads outnumber the two CPUs.
	sizes := []struct{ threads, baselineCycles string }{
		{"2", "3000000"}, {"3", "20000"}, {"4", "20000"}, {"8", "10000"}, {"32", "2000"},
	}
	var contests []contest
	for _, size := range sizes {
		contests = append(contests, contest{
			name:     "lockstep, " + size.threads + " threads, against a Phaser",
			figures:  []string{nsPerCycle, lostPer100Cycles, lostPerSec},
			lab:      p.lab(lockstepScript, "--threads", size.threads, "--duration", "500ms"),
			baseline: jvm("lockstep", size.threads, size.baselineCycles),
		})
	}
	return contests
}

func throughputContests(p programs) []contest {
	const millis = "300"
	alone := []string{
		"plain", "atomic", "mutex", "cas", "wrap", "ring", "transfer", "read", "locked_wrap", "locked_ring", "withdraw",
		"channel", "select", "poll_one", "poll_two", "length", "signal", "waitgroup", "semaphore",
	}
	inPairs := []string{"cond_ping_pong", "handover"}
	var contests []contest
	for _, actor := range slices.Concat(alone, inPairs) {
		for _, threads := range []string{"1", "2"} {
			if threads == "1" && slices.Contains(inPairs, actor) {
				continue
			}
			contests = append(contests, contest{
				name:     fmt.Sprintf("throughput, %s on %s, against Go", actor, threads),
				figures:  []string{callsPerSec},
				lab:      p.lab(throughputScript, "--duration", millis+"ms", "--threads", threads, "--set", "actor="+actor),
				baseline: p.handwritten(actor, millis, threads),
			})
		}
	}
	return contests
}

// forbidBug wraps the text of a lesson. It keeps the first workload, which is the
// broken one, and forbids its bug, so that --fail-fast ends the run when that shows.
const forbidBug = `local w = (function() %s end)()[1]
w.forbid, w.interesting, w.expect = w.expect, nil, nil
return w`

// firstSightingContests measure how long each lesson takes to show its bug.
func firstSightingContests(p programs) []contest {
	var contests []contest
	for _, lesson := range scripts.List() {
		text, _ := scripts.Text(lesson.Name) // a listed lesson exists
		// A run does not say when its deadlock began, and the lessons that expect only a race need Arm.
		if !strings.Contains(text, "expect = bug,") || strings.Contains(text, `"deadlock"`) {
			continue
		}
		contests = append(contests, contest{
			name:    "first sighting, " + lesson.Name,
			figures: []string{milliseconds},
			lab:     p.labWithInput(fmt.Sprintf(forbidBug, text), "-", "--fail-fast", "--duration", "10s"),
		})
	}
	return contests
}
