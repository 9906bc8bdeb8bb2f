package engine

import (
	"math/rand/v2"
	"slices"
	"time"
)

// A space is all the schedules that a set can run under.
type space struct {
	kind             ThreadKind
	threads, workers int
	random           *rand.Rand
}

// fewPerWorker is the most threads for each worker that count as few.
const fewPerWorker = 4

// A dimension draws one part of a schedule anew. Its values cover the useful
// range, and one that is listed twice is drawn twice as often.
type dimension func(space, *Schedule)

// The dimensions for each kind of thread. Each kind has those of the one before.
var (
	nativeDimensions = []dimension{
		func(p space, s *Schedule) {
			s.Stride = pick(p, 1, 4, 8, 16, 16, 32, 64, 128)
			// A set can end only at a barrier, and actors that block may turn slow at any
			// time. So only those that cannot block get long strides.
			if p.kind == Multiplexed && p.random.IntN(4) == 0 {
				s.Stride = pick(p, 512, 1024, 4096)
			}
		},
		func(p space, s *Schedule) {
			s.Jitter = pick[time.Duration](p, 0, 0, 0, 0, 30, 60, 100, 200, 200, 500, 1500)
		},
		func(p space, s *Schedule) { s.MaxLead = pick(p, 0, 0, 0, 1, 1, 2, 3, 4, 4, 6) * s.Width },
	}
	interpretedDimensions = slices.Concat(nativeDimensions, []dimension{
		func(p space, s *Schedule) { s.Quantum = pick(p, 0, 1, 1, 2, 2, 3, 5, 12) },
		func(p space, s *Schedule) { s.Pause = pick[time.Duration](p, 0, 0, 0, 0, 0, 20, 80, 300) },
		func(p space, s *Schedule) { s.Delay = pick(p, DelayNever, DelayAtStart, DelayAtStart, DelayAtRandom) },
		func(p space, s *Schedule) { s.DelayLines = pick(p, 1, 2, 2, 4, 64) },
		func(p space, s *Schedule) { s.Prefetch = pick(p, false, false, true) },
	})
	multiplexedDimensions = slices.Concat(interpretedDimensions, []dimension{
		func(p space, s *Schedule) {
			columnsOfLead := s.MaxLead / s.Width
			s.Width = pick(p, 1, 2, 4, 8, 8, 8, 16, 32, 64, 128, 256, 512, MaxWidth)
			s.MaxLead = columnsOfLead * s.Width
			s.Stride = max(s.Stride, s.Width)
		},
		func(p space, s *Schedule) {
			used := pick(p, p.workers, p.workers, p.workers, 1+p.random.IntN(p.workers))
			s.Groups = p.place(used)
		},
	})

	// A schedule with rounds needs so many things at once that it has dimensions of its own.
	roundDimensions = []dimension{
		func(p space, s *Schedule) {
			s.Width = pick(p, 8, MaxRoundWidth)
			s.Stride = s.Width
		},
		func(p space, s *Schedule) { s.Groups = p.place(p.workers) },
		func(p space, s *Schedule) { s.Jitter = pick[time.Duration](p, 0, 100, 200, 200) },
		func(p space, s *Schedule) { s.Pause = pick[time.Duration](p, 0, 0, 200, 500) },
		func(p space, s *Schedule) { s.Prefetch = pick(p, false, true) },
		func(p space, s *Schedule) { s.Turns = pick(p, 3, 4, 6, 8) },
		func(p space, s *Schedule) { s.Quantum = pick(p, 1, 2, 2, 3) },
		func(p space, s *Schedule) {
			s.Rounds = make([]Round, pick(p, 1, 2, 2, 2, 3))
			for i := range s.Rounds {
				// A delay must leave room in the store buffer, whose size differs between CPUs.
				// About 20 did best on an EPYC of family 25, which has a small one.
				s.Rounds[i] = Round{
					Holder:      p.random.IntN(p.workers),
					HolderDepth: pick(p, 16, 20, 24, 40, 48, 56),
					OthersDepth: pick(p, 0, 0, 0, 12, 24),
				}
			}
		},
	}
)

func pick[T any](p space, choices ...T) T { return choices[p.random.IntN(len(choices))] }

func (p space) dimensions() []dimension {
	switch p.kind {
	case Native:
		return nativeDimensions
	case Interpreted:
		return interpretedDimensions
	case Multiplexed:
		return multiplexedDimensions
	}
	panic("engine: unknown kind of thread")
}

// draw returns a random schedule.
func (p space) draw() Schedule {
	s := Schedule{Width: 1}
	dimensions := p.dimensions()
	if p.random.Float64() < p.shareWithRounds() {
		dimensions = roundDimensions
	}
	for _, redraw := range dimensions {
		redraw(p, &s)
	}
	return s
}

// shareWithRounds returns how many of the random schedules have rounds. Those are for
// reorderings that a few threads must witness. Other schedules are quicker at any that two show.
func (p space) shareWithRounds() float64 {
	switch {
	case p.kind != Multiplexed || p.workers == 1 || p.threads > fewPerWorker*p.workers:
		return 0
	case p.threads == 2:
		return 0.15
	default:
		return 0.9
	}
}

// vary returns a schedule that differs from the given one in one or two dimensions.
func (p space) vary(s Schedule) Schedule {
	dimensions := p.dimensions()
	if len(s.Rounds) > 0 {
		dimensions = roundDimensions
	}
	for range 1 + p.random.IntN(2) {
		redraw := pick(p, dimensions...)
		redraw(p, &s)
	}
	s.Width = min(s.Width, s.Stride)
	return s
}

// stock returns schedules that often do well, the most promising first. CPUs are
// near or far by the time that a cache line takes between them (cpu.RoundTrip).
func (p space) stock() []Schedule {
	if p.kind != Multiplexed {
		return []Schedule{
			{Stride: 16, Width: 1, Quantum: 2, DelayLines: 1},
			{Stride: 64, Width: 1, Jitter: 100, DelayLines: 1},
		}
	}
	stock := []Schedule{
		// For interleavings: wide columns, and threads that take turns on one CPU.
		{Stride: 512, Width: 256, DelayLines: 1},
		{Stride: 128, Width: 1, DelayLines: 1, Groups: p.place(1)},
		// For reorderings between near CPUs.
		{Stride: 1024, Width: 8, Delay: DelayAtStart, DelayLines: 2},
		{Stride: 512, Width: 8, Delay: DelayAtStart, DelayLines: 4},
		{Stride: 512, Width: 8, Delay: DelayAtStart, DelayLines: 64},
		// For reorderings between far CPUs.
		{Stride: 64, Width: 32, DelayLines: 1},
		// For reorderings in longer actors.
		{Stride: 4, Width: 4, Jitter: 60, DelayLines: 1},
		{Stride: 8, Width: 8, Jitter: 100, DelayLines: 1, Prefetch: true},
		// For the highest rates, once a short actor's bug has showed.
		{Stride: 4096, Width: MaxWidth, DelayLines: 1},
		{Stride: 4096, Width: 512, DelayLines: 1},
		{Stride: 4096, Width: 32, Delay: DelayAtStart, DelayLines: 2},
	}
	for i := range stock {
		stock[i].Quantum = 2
		if stock[i].Groups == nil {
			stock[i].Groups = p.place(p.workers)
		}
	}
	return stock
}

// place deals the threads out at random to the first used workers, each of which gets at least one.
func (p space) place(used int) [][]int {
	// A few threads may be split unevenly, as three against one. Many would only
	// leave the other workers waiting for the one with the most.
	uneven := p.threads <= fewPerWorker*used

	groups := make([][]int, p.workers)
	for i, thread := range p.random.Perm(p.threads) {
		worker := i % used
		if uneven && i >= used {
			worker = p.random.IntN(used)
		}
		groups[worker] = append(groups[worker], thread)
	}
	for _, group := range groups {
		slices.Sort(group)
	}
	return groups
}
