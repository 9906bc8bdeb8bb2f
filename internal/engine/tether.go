package engine

import (
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

// A Tether keeps a stress worker from running far ahead of its neighbour
// between meetings. It is passed by value so that it can live in registers.
//
// Each step is a plain store to a line that the neighbour keeps reading. That
// is no fence; on the contrary, it misses the cache, and as stores leave the
// buffer in order, it holds the actors' stores there while their loads go ahead.
type Tether struct {
	mine, theirs *uint64
	at           uint64 // cycles begun
	slack        uint64
}

// A mooring is where a worker shows how many cycles it has begun, and how long it waited in the last trial.
type mooring struct {
	at     uint64
	waited time.Duration
	_      cpu.Pad
}

// A neighbour that has not come after this many looks has lost its CPU, or waits for something.
const tetherPatience = 2048

// Tied reports whether the schedule has a tether. Step must not be called otherwise.
func (t Tether) Tied() bool { return t.mine != nil }

// Step announces n more cycles, and waits a little if they are too far ahead.
//
//go:norace
func (t Tether) Step(n int) Tether {
	t.at += uint64(n)
	*t.mine = t.at
	for looks := tetherPatience; looks > 0 && *t.theirs+t.slack < t.at; {
		looks--
	}
	return t
}
