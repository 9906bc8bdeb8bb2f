package main

import (
	"fmt"
	"strings"

	"github.com/contentionlab/contentionlab/scripts"
)

// A contest is some work, done by lab and perhaps by a baseline.
type contest struct {
	name          string
	figures       []string
	lab, baseline side
}

func (p programs) contests() []contest {
	const (
		stress     = "bench/workloads/stress.lua"
		lockstep   = "bench/workloads/lockstep.lua"
		throughput = "bench/workloads/throughput.lua"
	)
	hits, cycles, calls := []string{"hits_per_sec"}, []string{"cycles_per_sec"}, []string{"ops_per_sec"}
	lost, buffered := p.lab("scripts/lost_update.lua"), p.lab("scripts/store_buffering.lua")
	all := []contest{
		{"lost updates, against the JVM", hits, lost, jvm("lost", "1000")},
		{"lost updates, against Go", hits, lost, p.handwritten("lost", "1000")},
		{"store buffering, against the JVM", hits, buffered, jvm("sb", "1000")},
		{"store buffering, against Go", hits, buffered, p.handwritten("sb", "1000")},
		{"three threads", []string{"outcomes", "rarest_per_sec"}, p.lab("scripts/three_threads.lua"), nil},
		{"stress with a hook", cycles, p.lab("scripts/three_threads_hooks.lua", "--mode", "stress", "--duration", "1s"), nil},
		{"checkpoints in stress, against none", cycles, p.lab(stress), bare(stress)},
		{"checkpoints in throughput, against none", calls, p.lab(throughput), bare(throughput)},
	}
	for _, actor := range []string{"straight", "branch", "loop", "array", "lock", "rwlock"} {
		all = append(all, contest{"stress, " + actor, cycles, p.lab(stress, "--duration", "500ms", "--set", "actor="+actor), nil})
	}
	for _, set := range [][2]string{{"2", "3000000"}, {"3", "20000"}, {"4", "20000"}, {"8", "10000"}, {"32", "2000"}} {
		all = append(all, contest{
			"lockstep, " + set[0] + " threads, against a Phaser", []string{"ns_per_cycle", "lost_per_100_cycles", "lost_per_sec"},
			p.lab(lockstep, "--threads", set[0], "--duration", "500ms"), jvm("lockstep", set[0], set[1]),
		})
	}
	for _, actor := range []string{"plain", "atomic", "mutex", "cas", "transfer", "read", "wrap", "ring"} {
		for _, threads := range []string{"1", "2"} {
			all = append(all, contest{
				fmt.Sprintf("throughput, %s on %s, against Go", actor, threads), calls,
				p.lab(throughput, "--duration", "300ms", "--threads", threads, "--set", "actor="+actor), p.handwritten(actor, "300", threads),
			})
		}
	}
	return append(all, p.firstSightings()...)
}

// forbidBug makes the broken workload of a lesson end as soon as its bug shows.
const forbidBug = `local w = (function() %s end)()[1]
w.forbid, w.interesting, w.expect = w.expect, nil, nil
return w`

func (p programs) firstSightings() []contest {
	var all []contest
	for _, lesson := range scripts.List() {
		if text, _ := scripts.Text(lesson.Name); strings.Contains(text, "expect = bug") {
			until := p.labOn(fmt.Sprintf(forbidBug, text), "-", "--fail-fast", "--duration", "10s")
			all = append(all, contest{"first sighting, " + lesson.Name, []string{"ms"}, until, nil})
		}
	}
	return all
}
