package model

import (
	"context"
	"errors"
)

// Work is counted in units of about one private instruction. A state is charged
// by its size and its moves, so that a limit on work bounds the time, and yet
// gives the same answer on every machine.
const (
	workPerMove  = 14
	bytesPerWork = 2
	// WorkPerMillisecond is about what a current CPU gets through.
	WorkPerMillisecond = 75_000
)

var (
	errWork   = errors.New("it reached its limit of states")
	errTime   = errors.New("it reached its time limit")
	errMemory = errors.New("it reached its memory limit")
)

// A budget ends with its context or its work.
type budget struct {
	ctx       context.Context
	limit     int64
	memory    int // bytes, for each search
	work      int64
	nextCheck int64
	err       error
}

func (b *budget) spent() bool { return b.work >= b.nextCheck && b.check() }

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

// charge counts the work of going to or from the state with the key.
func (m *machine) charge(key []byte) {
	m.budget.work += int64(workPerMove + len(m.threads) + len(key)/bytesPerWork)
}

// extra returns a budget for tidying up, which outlasts b's deadline.
func (b *budget) extra(work int64) *budget {
	return &budget{ctx: context.WithoutCancel(b.ctx), limit: work}
}
