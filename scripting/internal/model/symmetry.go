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

// A classSorter is the scratch space of encodeSorted.
type classSorter struct {
	keys    [][]byte // of the class's threads, in order
	encoded []byte   // the bytes of the touched threads' keys
}

// encodeSorted appends the keys of a class's threads in sorted order. In a search the
// untouched threads are in order already, since they come from such a key. So only
// the one or two that have moved need to be put in place.
func (s *state) encodeSorted(key []byte, c *class) []byte {
	keys := s.sorter.keys[:0]
	threads := s.threads[c.firstThread : c.firstThread+c.threadCount]
	for i := range threads {
		if !threads[i].touched {
			keys = append(keys, threads[i].key)
		}
	}
	if !slices.IsSortedFunc(keys, bytes.Compare) { // as in the first state, and in a replay
		slices.SortFunc(keys, bytes.Compare)
	}

	encoded := s.sorter.encoded[:0]
	for _, t := range s.touchedThreads {
		if t.class == c {
			start := len(encoded)
			encoded = s.encodeThread(encoded, t)
			keys = insertSorted(keys, encoded[start:])
		}
	}

	for _, threadKey := range keys {
		key = append(key, threadKey...)
	}
	s.sorter = classSorter{keys: keys, encoded: encoded}
	return key
}

// insertSorted is one round of an insertion sort.
func insertSorted(keys [][]byte, key []byte) [][]byte {
	i := len(keys)
	keys = append(keys, nil)
	for ; i > 0 && bytes.Compare(key, keys[i-1]) < 0; i-- {
		keys[i] = keys[i-1]
	}
	keys[i] = key
	return keys
}

// interchangeable reports whether two untouched threads are alike in every way. A
// move of the one then leads to the same key as that move of the other.
func interchangeable(a, b *thread) bool {
	return a.class == b.class && bytes.Equal(a.key, b.key)
}
