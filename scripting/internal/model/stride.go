package model

// Strides save the states in which only one move is possible, such as those inside a
// lock for which all other threads wait. Such a state offers no choice and shows nothing
// that the next one does not. So the search makes that move too, and the next, and stores
// only the state at which they end.
//
// A stride ends where its thread jumps back. So it is finite, and every loop still has a
// state in the table, which the search for endless waits needs.

// statesBeforeStrides is how many states a search expands move by move. A stride counts as
// one move, so a witness with strides need not be the very shortest. A small search has
// no need of them.
const statesBeforeStrides = 10_000

// stridesFrom reports whether the moves from a node are strides.
func (o *options) stridesFrom(n node) bool { return o.strides && n >= o.firstStride }

// stride makes a move and then, if it is to go on, each move of the same thread that is the only one possible.
func (m *machine) stride(a agent, choice int64, goesOn bool) {
	t := m.threadOf(a)
	from := t.pc
	m.move(a, choice)
	for goesOn && t.pc > from && !m.deadEnd && m.hasOnlyMove(t) {
		from = t.pc
		m.budget.work += workPerMove
		m.move(t.agent(), 0)
	}
}

// hasOnlyMove reports whether the thread has one move, and no other agent has any.
func (m *machine) hasOnlyMove(t *thread) bool {
	if m.watch != nil && m.watch.rivalLine != 0 {
		return false // the race is to be noted here
	}
	for i := range m.threads {
		other := &m.threads[i]
		if other.pending {
			return false
		}
		if other != t && m.choices(other) > 0 {
			return false
		}
		m.budget.work++
	}
	return m.choices(t) == 1
}
