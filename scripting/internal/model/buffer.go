package model

import (
	"cmp"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// buffers reports whether the thread's next instruction, a Store, goes to its
// buffer. Otherwise it waits for the buffer to empty, and goes to memory.
func (m *machine) buffers(t *thread) bool {
	if m.plain {
		return m.repeats > 0 && t.instr().Order == ir.Unordered
	}
	return m.repeats > 0 && t.sites[t.pc].delays && !slices.Contains(m.fences, storeAt{t.actor, t.pc})
}

// full reports whether the buffer has no room for another repeat of the thread's next store.
func (m *machine) full(t *thread) bool {
	return len(t.buffer) >= m.repeats && t.repeatsOf(entry{cell: m.cellOf(t), value: t.value(t.instr().A)}) >= m.repeats
}

func (t *thread) repeatsOf(store entry) (n int) {
	for _, e := range t.buffer {
		if e == store {
			n++
		}
	}
	return n
}

func (m *machine) buffer(t *thread, store entry) {
	if m.fold && m.full(t) {
		t.fold(store)
		m.folded = true
	}
	t.buffer = append(t.buffer, store)
}

// fold makes room for a store by turning its latest repeat into a ghost. A run
// of ghosts stands for any number of those stores, in any order. So a buffer
// allows all that it did and perhaps more, and a loop that stores has finitely
// many states. The last store to each cell is never a ghost.
func (t *thread) fold(store entry) {
	at := len(t.buffer) - 1
	for t.buffer[at] != store {
		at--
	}
	t.buffer[at].ghost = true
	start, end := at, at+1
	for start > 0 && t.buffer[start-1].ghost {
		start--
	}
	for end < len(t.buffer) && t.buffer[end].ghost {
		end++
	}
	run := t.buffer[start:end]
	slices.SortFunc(run, func(a, b entry) int { return cmp.Or(cmp.Compare(a.cell, b.cell), cmp.Compare(a.value, b.value)) })
	t.buffer = slices.Delete(t.buffer, start+len(slices.Compact(run)), end)
}

// flushChoices counts the stores that can reach memory next: the oldest real one, and the ghosts before it.
func (t *thread) flushChoices() int64 {
	for i, e := range t.buffer {
		if !e.ghost {
			return int64(i + 1)
		}
	}
	return 0
}

func (m *machine) flush(t *thread, choice int) {
	store := t.buffer[choice]
	m.write(store.cell, store.value)
	if !store.ghost {
		t.buffer = slices.Delete(t.buffer, 0, choice+1)
	}
	m.record(&event{kind: flushed, thread: t.index, cell: store.cell, a: store.value})
}

// load returns the thread's own latest buffered store to the cell, or else what memory holds.
func (m *machine) load(t *thread, c cell) int64 {
	for _, e := range slices.Backward(t.buffer) {
		if e.cell == c {
			return e.value
		}
	}
	return m.read(c)
}
