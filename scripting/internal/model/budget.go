package model

import (
	"context"
	"errors"
	"math"
)

// Work is counted in units of about one private instruction. A state is charged
// by its size and its moves. So a limit on work bounds the time, and yet gives the
// same answer on every machine, which a limit on time would not.
const (
	// WorkPerMillisecond is about what a current CPU gets through.
	WorkPerMillisecond = 75_000
	// Unlimited is a limit of work that leaves only the context to end a search.
	Unlimited = math.MaxInt64

	workPerMove  = 14              // for looking a state up, apart from its size
	bytesPerWork = 2               // of a key that is encoded, hashed or decoded
	workPerEvent = 4 * workPerMove // an event of a witness is also arranged and put into words
)

// Some work follows the end of the budget. It is kept small beside the ten seconds
// that lab explain searches by default.
const (
	maxWitnessWork  = 1000 * WorkPerMillisecond
	maxNearRaceWork = 200 * WorkPerMillisecond
	maxWalkWork     = 300 * WorkPerMillisecond
	walkShare       = 2 // random walks get at most half as much work as the search took
	raceWalkShare   = 8 // and those for races an eighth, since a race needs no luck with reorderings
)

// The reasons for a search to be incomplete, as users read them.
var (
	errWork     = errors.New("it reached its limit of states")
	errTime     = errors.New("it reached its time limit")
	errMemory   = errors.New("it reached its memory limit")
	errOutcomes = errors.New("there are more than the limit of 65,536 distinct outcomes")
	errNative   = errors.New("an actor uses the result of a registered Go function, which the model cannot know")
)

// A budget ends with its context or when its work reaches its limit.
type budget struct {
	ctx    context.Context
	limit  int64
	memory int // the bytes that each search may take

	work      int64 // done so far
	nextCheck int64 // the work at which spent next looks at the context
	err       error // why the budget has ended
}

// spent reports whether the budget has ended. It is cheap enough for the innermost
// loops, because it looks at the context only about once a millisecond.
func (b *budget) spent() bool { return b.work >= b.nextCheck && b.check() }

// check is like spent, but always looks.
func (b *budget) check() bool {
	switch {
	case b.err != nil:
	case b.work >= b.limit:
		b.err = errWork
	case b.ctx.Err() != nil:
		b.err = errTime
	default:
		b.nextCheck = min(b.work+WorkPerMillisecond, b.limit)
	}
	return b.err != nil
}

// end ends the budget early.
func (b *budget) end(reason error) {
	b.err = reason
	b.nextCheck = 0
}

// extra returns a new budget of some work, which outlasts b's deadline.
func (b *budget) extra(work int64) *budget {
	return &budget{ctx: context.WithoutCancel(b.ctx), limit: work, memory: b.memory}
}

// cancelled reports whether nobody waits for the answer any more.
func (b *budget) cancelled() bool { return errors.Is(b.ctx.Err(), context.Canceled) }

// chargeState counts the work of going to or from the state with the key.
func (m *machine) chargeState(key []byte) {
	m.budget.work += int64(workPerMove + len(m.threads) + len(key)/bytesPerWork)
}
