package scaling_test

// This file makes up sets and runs, so that no test depends on the machine's speed.

import (
	"math"
	"math/rand/v2"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// jitter returns n values around a centre. Noise is their relative standard deviation.
func jitter(random *rand.Rand, centre, noise float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = centre * math.Exp(noise*random.NormFloat64())
	}
	return values
}

func mean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	var sum float64
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// setOf returns a throughput set of one actor, with samples of equal length.
func setOf(threads int, samples ...float64) lab.Set {
	return lab.Set{Copies: threads, Threads: threads, OpsPerSec: mean(samples), Samples: samples}
}

// measure returns a set for each thread count.
func measure(rate func(threads float64) float64, noise float64, samples int, counts ...int) []lab.Set {
	random := seeded(1)
	var sets []lab.Set
	for _, threads := range counts {
		sets = append(sets, setOf(threads, jitter(random, rate(float64(threads)), noise, samples)...))
	}
	return sets
}

// actor returns an actor's part in a set whose samples each last a second.
func actor(name string, samples []float64) lab.ActorCalls {
	return lab.ActorCalls{Name: name, Calls: int64(mean(samples) * float64(len(samples))), Samples: samples}
}

// setOfActors returns a set with some copies of each actor, and one of each that is fixed.
func setOfActors(copies int, actors ...lab.ActorCalls) lab.Set {
	set := lab.Set{Copies: copies, Calls: &lab.Calls{Actors: actors}, Samples: make([]float64, len(actors[0].Samples))}
	for _, actor := range actors {
		if actor.Fixed {
			set.Threads++
		} else {
			set.Threads += copies
		}
		for i, sample := range actor.Samples {
			set.Samples[i] += sample
		}
	}
	set.OpsPerSec = mean(set.Samples)
	return set
}

// runOf returns a throughput run that passed.
func runOf(sets ...lab.Set) runs.Run {
	return runs.Run{Result: lab.Result{
		Name: "counter", Mode: lab.Throughput, Status: lab.Passed,
		CPUs: 2, RoundTripNs: 65, RoundTripAfterNs: 70, Sets: sets,
	}}
}

// steadyRun returns a run whose cycles take ns, at 1 and 2 threads.
func steadyRun(ns float64) runs.Run {
	return runOf(measure(func(float64) float64 { return 1e9 / ns }, 0.01, 10, 1, 2)...)
}

// noisyRun returns a run whose samples scatter by noise. The whole run is also
// off by a drift, which none of its samples can show.
func noisyRun(random *rand.Rand, ns, noise, drift float64, sets int) runs.Run {
	rate := jitter(random, 1e9/ns, drift, 1)[0]
	run := runOf()
	for threads := 1; threads <= sets; threads++ {
		run.Sets = append(run.Sets, setOf(threads, jitter(random, rate, noise, 10)...))
	}
	return run
}

// pausingRun returns a second or more of an actor whose calls take 1 ms, and
// whose every 140th call pauses as well. As in the engine, a sample lasts until
// its last call has returned.
func pausingRun(seconds int, pauseMs float64) runs.Run {
	set := lab.Set{Copies: 1, Threads: 1}
	sampleMs := float64(seconds) * 100
	var totalMs float64
	for totalMs < float64(seconds)*1000 {
		var calls, ms float64
		for ms < sampleMs {
			calls++
			ms++
			set.Cycles++
			if set.Cycles%140 == 0 {
				ms += pauseMs
			}
		}
		set.Samples = append(set.Samples, 1000*calls/ms)
		set.SampleNs = append(set.SampleNs, ms*1e6)
		totalMs += ms
	}
	set.OpsPerSec = 1000 * float64(set.Cycles) / totalMs
	return runOf(set)
}
