package vm

import "math/bits"

// A span is some states in which a thread has come to the same instruction. They lie in
// a range, and the first of the range is always among them.
type span struct {
	at       *instr
	from, to int
	// only is 0 if the span has the whole range. Otherwise the span is scattered: it lies
	// within one block, and has just these states.
	only stateSet
}

// A block is as many neighbouring states as a stateSet can hold. The first starts at state 0.
const statesPerBlock = 64

// A stateSet has a bit for each of some states of one block. Bit 0 stands for the first state of a span.
type stateSet uint64

// first returns the position of the lowest bit.
func (s stateSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// rest returns the set without its lowest bit.
func (s stateSet) rest() stateSet { return s & (s - 1) }

// states returns the states of a span that lies within one block.
func (s span) states() stateSet {
	if s.only != 0 {
		return s.only
	}
	return 1<<(s.to-s.from) - 1
}

// part returns the span of some of these states, of which there must be one at least.
func (s span) part(states stateSet) span {
	s.to = s.from + bits.Len64(uint64(states))
	s.from += states.first()
	s.only = states >> states.first()
	if s.only&(s.only+1) == 0 { // there is no gap
		s.only = 0
	}
	return s
}

// A spanQueue is a ring buffer. Its length is a power of two, and the width of the
// widest span, so that there is room even if that splits into single states.
type spanQueue struct {
	ring       []span
	head, tail int
}

func (q *spanQueue) empty() bool      { return q.head == q.tail }
func (q *spanQueue) slot(i int) *span { return &q.ring[i&(len(q.ring)-1)] }

func (q *spanQueue) push(s span) {
	*q.slot(q.tail) = s
	q.tail++
}

// restart gives an empty queue a span. It goes back to the start of the ring, which is in the cache.
func (q *spanQueue) restart(s span) {
	q.head, q.tail = 0, 1
	q.ring[0] = s
}

func (q *spanQueue) pushFront(s span) {
	q.head--
	*q.slot(q.head) = s
}

func (q *spanQueue) pop() span {
	s := q.slot(q.head)
	q.head++
	return *s
}

// keepBefore returns the part of a span that comes before a state, and queues any other
// part. If the span is scattered, the state must lie beyond it.
func (q *spanQueue) keepBefore(s span, state int) span {
	if state < s.to {
		q.push(span{at: s.at, from: state, to: s.to})
		s.to = state
	}
	return s
}

// keepFirstBlock returns the part of a span that is in its first block, and queues any other part.
func (q *spanQueue) keepFirstBlock(s span) span {
	return q.keepBefore(s, s.from&^(statesPerBlock-1)+statesPerBlock)
}
