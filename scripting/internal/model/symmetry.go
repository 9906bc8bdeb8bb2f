package model

// Symmetry reduction (Ip and Dill, "Better Verification Through Symmetry", 1996).
//
// The threads of a class run the same code, and no shared cell names a thread. If two
// of them swap all that they have, the new state can do just what the old one could,
// with the two threads' actors swapped. Findings do not say which copy did what, so one
// such state can stand for all. Its key lists the threads of each class in sorted
// order, which makes up to n! states of n threads into one.
//
// The price is that a thread has no lasting identity in a search: thread 0 of one state
// may be thread 2 of the next. A witness gets identities back by replay (replay.go).

import (
	"bytes"
	"slices"
)

// sortThreads sorts the threads of each class in the state that the last move led to. They
// were in order before the move, so only the one or two that it changed are out of place.
func (x *expander) sortThreads() {
	if !x.symmetry || len(x.classes) == len(x.threads) {
		return
	}
	for _, c := range x.classes {
		first, end := c.firstThread, c.firstThread+c.threadCount
		// This is an insertion sort, which skips the neighbours that are as they were.
		for i := first + 1; i < end; i++ {
			if x.next.parts[i-1] == x.parts[i-1] && x.next.parts[i] == x.parts[i] {
				continue
			}
			for j := i; j > first && x.comesBefore(j, j-1); j-- {
				x.next.parts[j-1], x.next.parts[j] = x.next.parts[j], x.next.parts[j-1]
			}
		}
	}
}

// comesBefore compares two threads by their bytes, which unlike their parts' numbers are the same in every table.
func (x *expander) comesBefore(i, j int) bool {
	return x.next.parts[i] != x.next.parts[j] && bytes.Compare(x.next.piece(x.states, i), x.next.piece(x.states, j)) < 0
}

// sortedKey appends the key that a search has for the machine's state.
func (m *machine) sortedKey(key []byte) []byte {
	if !m.symmetry || len(m.classes) == len(m.threads) {
		return m.encode(key)
	}
	for _, c := range m.classes {
		pieces := make([][]byte, c.threadCount)
		for i := range pieces {
			t := &m.threads[c.firstThread+i]
			pieces[i] = t.key
			if t.touched {
				pieces[i] = m.encodeThread(nil, t)
			}
		}
		slices.SortFunc(pieces, bytes.Compare)
		for _, piece := range pieces {
			key = append(key, piece...)
		}
	}
	return m.encodeShared(key)
}
