package main

import (
	"fmt"

	"github.com/contentionlab/contentionlab/lab"
)

// figures are what one run measured, by name.
type figures map[string]float64

// The names of figures. The baselines print the same ones, as the keys of a JSON object.
const (
	milliseconds     = "ms" // the length of the run
	nsPerCycle       = "ns_per_cycle"
	cyclesPerSec     = "cycles_per_sec"
	callsPerSec      = "ops_per_sec"
	hitsPerSec       = "hits_per_sec"   // of interesting outcomes
	distinctOutcomes = "outcomes"       // how many were seen
	rarestPerSec     = "rarest_per_sec" // of the outcome that was seen least
	lostPerSec       = "lost_per_sec"   // increments that a counter lacks at the end
	lostPer100Cycles = "lost_per_100_cycles"

	// The time for a cache line to go to the other CPU and back, before and after the run.
	roundTripNs      = "round_trip_ns"
	roundTripAfterNs = "round_trip_after_ns"
)

// figuresOf returns the figures of a run of one set.
func figuresOf(result lab.Result) (figures, error) {
	if len(result.Sets) != 1 || result.Sets[0].Cycles == 0 {
		return nil, fmt.Errorf("the run is %s: %s", result.Status, result.Message)
	}
	set := result.Sets[0]
	seconds := set.Elapsed.Seconds()
	cycles := float64(set.Cycles)

	var hits int64
	rarest := set.Cycles
	for _, outcome := range set.Outcomes {
		rarest = min(rarest, outcome.Count)
		if outcome.Grade == lab.Interesting {
			hits += outcome.Count
		}
	}
	measured := figures{
		milliseconds:     1000 * seconds,
		nsPerCycle:       set.NsPerCycle,
		cyclesPerSec:     cycles / seconds,
		callsPerSec:      set.OpsPerSec,
		hitsPerSec:       float64(hits) / seconds,
		distinctOutcomes: float64(len(set.Outcomes)),
		rarestPerSec:     float64(rarest) / seconds,
		roundTripNs:      result.RoundTripNs,
		roundTripAfterNs: result.RoundTripAfterNs,
	}
	// In workloads/lockstep.lua, each thread adds one to count in each cycle.
	if count, ok := result.State["count"]; ok {
		lost := cycles*float64(set.Threads) - float64(count.Cells[0])
		measured[lostPerSec] = lost / seconds
		measured[lostPer100Cycles] = 100 * lost / cycles
	}
	return measured, nil
}
