package model

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A state is one moment of a cycle. Moves change it in place, and encoding.go turns
// it into a key and back. Whatever changes a thread must first touch it, and
// whatever changes the two lists or the watch must call noteChange.
type state struct {
	threads []thread
	// changed has the cells whose words differ from the start, sorted by cell. So a
	// large array of which a cycle uses little does not make states large.
	changed []entry
	queued  []entry // the values in the cells' queues, sorted by cell and then oldest first
	watch   *watch  // nil unless the search is for races
	memory  memory  // it holds the threads' pending accesses

	// What has changed since the state was last decoded.
	touchedThreads []*thread
	sharedTouched  bool   // whether either of the two lists has changed
	sharedKey      []byte // the encoding that the two lists had then
}

// An entry is a cell and a value for it.
type entry struct {
	cell  cell
	value int64
}

// A thread is the part of a state that belongs to one thread.
type thread struct {
	*class
	index  int // in state.threads
	status status
	pc     int
	phase  primitive.Phase // how far its Sync operation has got
	regs   []int64
	knows  knowledge // in a search for races
	// pending says that the memory holds something for this thread, such as stores that
	// have yet to take effect. The memory sets it.
	pending bool

	key     []byte // its encoding when it was last decoded
	touched bool   // it may have changed since
}

// A status says whether a thread can go on.
type status uint8

const (
	running  status = iota // it may be blocked, too
	diverged               // it is in an endless loop of private steps
	failed
	unknown // it needs the result of a Go function, or the budget ended during its move
	done
)

// instr returns the thread's next instruction.
func (t *thread) instr() *ir.Instr { return &t.Code[t.pc] }

// site returns the site of the thread's next instruction.
func (t *thread) site() *site { return &t.sites[t.pc] }

func (t *thread) value(o ir.Operand) int64 {
	if o.IsReg {
		return t.regs[o.Reg]
	}
	return o.Const
}

func (t *thread) values(operands []ir.Operand) []int64 {
	values := make([]int64, len(operands))
	for i, o := range operands {
		values[i] = t.value(o)
	}
	return values
}

// touch notes that a thread is about to change.
func (s *state) touch(t *thread) {
	if !t.touched {
		t.touched = true
		s.touchedThreads = append(s.touchedThreads, t)
	}
}

// noteChange notes that a cell's word or queue has changed.
func (s *state) noteChange() { s.sharedTouched = true }

// A statusSet is a set of statuses.
type statusSet uint8

func (s statusSet) has(st status) bool { return s&(1<<st) != 0 }

// statuses returns the statuses that the threads have.
func (s *state) statuses() (set statusSet) {
	for i := range s.threads {
		set |= 1 << s.threads[i].status
	}
	return set
}

// read returns the word that a cell has in main memory.
func (m *machine) read(c cell) int64 {
	i := firstAtOrAfter(m.changed, c)
	if i < len(m.changed) && m.changed[i].cell == c {
		return m.changed[i].value
	}
	return m.initial[c]
}

// entriesPerWork is how many entries can be shifted along a list in one unit of work.
const entriesPerWork = 16

// write sets the word that a cell has in main memory.
func (m *machine) write(c cell, word int64) {
	i := firstAtOrAfter(m.changed, c)
	listed := i < len(m.changed) && m.changed[i].cell == c
	isInitial := word == m.initial[c]
	switch {
	case listed && m.changed[i].value == word, !listed && isInitial:
		return
	case listed && !isInitial:
		m.changed[i].value = word
	case listed:
		m.changed = slices.Delete(m.changed, i, i+1)
		m.budget.work += int64(len(m.changed)-i) / entriesPerWork
	default:
		m.changed = slices.Insert(m.changed, i, entry{cell: c, value: word})
		m.budget.work += int64(len(m.changed)-i) / entriesPerWork
	}
	m.noteChange()
}

// queueLen returns how many values wait in a cell's queue.
func (s *state) queueLen(c cell) int {
	return firstAtOrAfter(s.queued, c+1) - firstAtOrAfter(s.queued, c)
}

// appendQueue appends the values that wait in a cell's queue.
func (s *state) appendQueue(values []int64, c cell) []int64 {
	for _, e := range s.queued[firstAtOrAfter(s.queued, c):firstAtOrAfter(s.queued, c+1)] {
		values = append(values, e.value)
	}
	return values
}

func (s *state) enqueue(c cell, value int64) {
	end := firstAtOrAfter(s.queued, c+1)
	s.queued = slices.Insert(s.queued, end, entry{cell: c, value: value})
	s.noteChange()
}

// dequeue takes the value at a position of a cell's queue, where 0 is the oldest.
func (s *state) dequeue(c cell, position int) int64 {
	i := firstAtOrAfter(s.queued, c) + position
	value := s.queued[i].value
	s.queued = slices.Delete(s.queued, i, i+1)
	s.noteChange()
	return value
}

// firstAtOrAfter returns the position of the first of some sorted entries whose cell is not
// below c. It is slices.BinarySearchFunc without the call for each comparison.
func firstAtOrAfter(entries []entry, c cell) int {
	low, high := 0, len(entries)
	for low < high {
		middle := (low + high) >> 1
		if entries[middle].cell < c {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}
