package engine

import (
	"math/rand/v2"
	"slices"
	"time"
)

// A space is all the schedules that a set can run under.
type space struct {
	traits                 Traits
	threads, workers, cpus int
	random                 *rand.Rand
}

// The dimensions of a space. Each draws one part of a schedule anew.
var (
	timings = []func(space, *Schedule){
		func(p space, s *Schedule) {
			// A set can end only at a meeting, and actors that block may turn slow at any time.
			if s.Stride = pick(p, 1, 4, 8, 16, 16, 32, 64, 128); p.traits.Divisible && p.random.IntN(4) == 0 {
				s.Stride = pick(p, 512, 1024, 4096)
			}
		},
		func(p space, s *Schedule) {
			s.Jitter = pick[time.Duration](p, 0, 0, 0, 0, 30, 60, 100, 200, 200, 500, 1500)
		},
		func(p space, s *Schedule) { s.Slack = pick(p, 0, 0, 0, 1, 1, 2, 3, 4, 4, 6) * s.Width },
	}
	instructions = append(slices.Clip(timings),
		func(p space, s *Schedule) { s.Quantum = pick(p, 0, 1, 1, 2, 2, 3, 5, 12) },
		func(p space, s *Schedule) { s.Pause = pick[time.Duration](p, 0, 0, 0, 0, 0, 20, 80, 300) },
		func(p space, s *Schedule) { s.Hold = pick(p, HoldNever, HoldAtStart, HoldAtStart, HoldAtRandom) },
		func(p space, s *Schedule) { s.HotLines = pick(p, 1, 2, 2, 4, 64) },
		func(p space, s *Schedule) { s.Warm = pick(p, false, false, true) },
	)
	columns = append(slices.Clip(instructions),
		func(p space, s *Schedule) {
			width := pick(p, 1, 2, 4, 8, 8, 8, 16, 32, 64, 128, MaxWidth)
			s.Width, s.Slack, s.Stride = width, s.Slack/s.Width*width, max(s.Stride, width)
		},
		func(p space, s *Schedule) {
			s.Groups = p.place(pick(p, p.workers, p.workers, p.workers, 1+p.random.IntN(p.workers)))
		},
	)
)

func pick[T any](p space, choices ...T) T { return choices[p.random.IntN(len(choices))] }

func (p space) dimensions() []func(space, *Schedule) {
	switch {
	case p.traits.Opaque:
		return timings
	case p.traits.Divisible:
		return columns
	}
	return instructions
}

// draw returns any schedule.
func (p space) draw() Schedule {
	s := Schedule{Width: 1}
	for _, change := range p.dimensions() {
		change(p, &s)
	}
	// A reordering that several threads must witness needs many things at once.
	if p.traits.Divisible && p.workers > 1 && p.threads > 2 && p.random.IntN(2) == 0 {
		s.Width = pick(p, 1, 1, 2, 4)
		s.Stride, s.Slack, s.Pause, s.Warm, s.Groups = s.Width, 0, 0, true, p.place(p.workers)
		s.Hold, s.Depth = pick(p, HoldAtStart, HoldAtRandom), pick(p, 3, 6, 10, 16)
		s.Jitter = pick[time.Duration](p, 0, 100, 200, 400)
	}
	return s
}

// vary returns a schedule much like the given one.
func (p space) vary(s Schedule) Schedule {
	for range 1 + p.random.IntN(2) {
		pick(p, p.dimensions()...)(p, &s)
	}
	s.Width = min(s.Width, s.Stride)
	return s
}

// stock returns schedules that often do well, the most promising first.
func (p space) stock() []Schedule {
	if !p.traits.Divisible {
		return []Schedule{{Stride: 16, Width: 1, Quantum: 2, HotLines: 1}, {Stride: 64, Jitter: 100, Width: 1, HotLines: 1}}
	}
	stock := []Schedule{
		{Stride: 512, Width: MaxWidth, HotLines: 1},              // interleavings
		{Stride: 1024, Width: 8, Hold: HoldAtStart, HotLines: 2}, // reorderings, between near CPUs
		{Stride: 512, Width: 8, Hold: HoldAtStart, HotLines: 4},
		{Stride: 512, Width: 8, Hold: HoldAtStart, HotLines: 64},
		{Stride: 64, Width: 32, HotLines: 1},           // and between far ones
		{Stride: 4, Jitter: 60, Width: 4, HotLines: 1}, // and in longer actors
		{Stride: 8, Jitter: 100, Width: 8, HotLines: 1, Warm: true},
	}
	for i := range stock {
		stock[i].Quantum, stock[i].Groups = 2, p.place(p.workers)
	}
	// Threads that take turns on one CPU soon go through the interleavings of short actors.
	return slices.Insert(stock, 1, Schedule{Stride: 128, Width: 1, Quantum: 2, HotLines: 1, Groups: p.place(1)})
}

// place deals the threads out at random, so that each of the first used workers has at least one.
func (p space) place(used int) [][]int {
	groups := make([][]int, p.workers)
	for i, thread := range p.random.Perm(p.threads) {
		worker := i % used
		if i >= used && p.threads <= 4*used { // few threads may be split unevenly: three against one
			worker = p.random.IntN(used)
		}
		groups[worker] = append(groups[worker], thread)
	}
	for _, group := range groups {
		slices.Sort(group)
	}
	return groups
}

// cramped reports whether the schedule puts threads together while a CPU is idle.
func (s *Schedule) cramped() bool { return len(s.Groups) > 0 && len(s.Groups[len(s.Groups)-1]) == 0 }
