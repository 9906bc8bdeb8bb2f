package model

// A search stores each state as a key: a string of varints that is equal for two
// states exactly if they can do the same from there on.
//
//	key     = thread... changed queued
//	thread  = header, its live registers if it is running, the memory's part if it has pending accesses
//	changed = a count, then a cell and a value for each entry; queued is the same
//
// A search for races adds what each running thread knows, and at the end its watch.
//
// Dead registers are left out. That is the simplest of the reductions: states that
// differ only in values that will never be read get one key.
//
// A move touches little of a state. So each thread, and the pair of lists, remembers
// the bytes that it was decoded from. Encoding copies those bytes for an untouched
// part, and undo decodes only the touched parts again.

import (
	"encoding/binary"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A thread's header has, from its lowest bit up: whether it has pending accesses, its
// status, and its pc. Only a running thread has a phase, so the status bits hold that
// too, as the values above done. The fewer bits, the more headers fit in one byte.
const (
	pendingBit  = 1
	statusShift = 1
	statusMask  = 1<<3 - 1
	pcShift     = 4

	_ = uint(statusMask - int(done) - primitive.MaxPhase) // this does not compile if the phases do not fit
)

func (t *thread) header() uint64 {
	status := uint64(t.status)
	if t.status == running && t.phase != 0 {
		status = uint64(done) + uint64(t.phase)
	}
	header := status<<statusShift | uint64(ir.Bit(t.pending))
	if t.status != done { // it does not matter by which Return a thread has ended
		header |= uint64(t.pc) << pcShift
	}
	return header
}

func (t *thread) setHeader(header uint64) {
	t.pending = header&pendingBit != 0
	t.pc = int(header >> pcShift)
	t.status = status(header >> statusShift & statusMask)
	t.phase = 0
	if t.status > done {
		t.phase = primitive.Phase(t.status - done)
		t.status = running
	}
}

func (s *state) encodeThread(key []byte, t *thread) []byte {
	key = binary.AppendUvarint(key, t.header())
	if t.status == running {
		for _, reg := range t.liveAt(t.pc) {
			key = binary.AppendVarint(key, t.regs[reg])
		}
		if s.watch != nil {
			key = append(key, byte(t.knows))
		}
	}
	if t.pending {
		key = s.memory.encodePending(key, t)
	}
	return key
}

// decodeThread sets a thread from the start of a key, and returns the rest of the key.
func (s *state) decodeThread(key []byte, t *thread) (rest []byte) {
	r := keyReader{key: key}
	t.setHeader(r.unsigned())
	if t.status == running {
		for _, reg := range t.liveAt(t.pc) {
			t.regs[reg] = r.signed()
		}
		if s.watch != nil {
			t.knows = knowledge(r.unsigned())
		}
	}
	if t.pending {
		r.offset += s.memory.decodePending(key[r.offset:], t)
	}
	t.key = key[:r.offset]
	t.touched = false
	return key[r.offset:]
}

func (s *state) encodeShared(key []byte) []byte {
	if !s.sharedTouched {
		return append(key, s.sharedKey...)
	}
	key = encodeEntries(key, s.changed)
	key = encodeEntries(key, s.queued)
	if s.watch != nil {
		key = s.watch.encode(key)
	}
	return key
}

func (s *state) decodeShared(key []byte) {
	r := keyReader{key: key}
	s.changed = r.appendEntries(s.changed[:0])
	s.queued = r.appendEntries(s.queued[:0])
	if s.watch != nil {
		s.watch.decode(&r)
	}
	s.sharedKey = key
	s.sharedTouched = false
}

func encodeEntries(key []byte, entries []entry) []byte {
	key = binary.AppendUvarint(key, uint64(len(entries)))
	for _, e := range entries {
		key = binary.AppendUvarint(key, uint64(e.cell))
		key = binary.AppendVarint(key, e.value)
	}
	return key
}

// appendNumbers appends numbers that are not negative.
func appendNumbers(key []byte, numbers ...int) []byte {
	for _, n := range numbers {
		key = binary.AppendUvarint(key, uint64(n))
	}
	return key
}

func packFlags(flags ...bool) (packed int) {
	for i, flag := range flags {
		packed |= int(ir.Bit(flag)) << i
	}
	return packed
}

func unpackFlags(packed int, flags ...*bool) {
	for i, flag := range flags {
		*flag = packed>>i&1 != 0
	}
}

// encode appends the state's key, with each thread in its own place.
func (s *state) encode(key []byte) []byte {
	for i := range s.threads {
		if t := &s.threads[i]; t.touched {
			key = s.encodeThread(key, t)
		} else {
			key = append(key, t.key...)
		}
	}
	return s.encodeShared(key)
}

// decode sets the state from a key, which must not change while the state is in use.
func (s *state) decode(key []byte) {
	for i := range s.threads {
		key = s.decodeThread(key, &s.threads[i])
	}
	s.touchedThreads = s.touchedThreads[:0]
	s.decodeShared(key)
}

// undo returns to the state that was last decoded or committed.
func (s *state) undo() {
	for _, t := range s.touchedThreads {
		s.decodeThread(t.key, t)
	}
	s.touchedThreads = s.touchedThreads[:0]
	if s.sharedTouched {
		s.decodeShared(s.sharedKey)
	}
}

// commit makes the present state the one that undo returns to.
func (s *state) commit() { s.decode(s.encode(nil)) }

// A keyReader reads varints from a key.
type keyReader struct {
	key    []byte
	offset int
}

// unsigned is binary.Uvarint without the checks for bad input, which keep that from being inlined.
func (r *keyReader) unsigned() (v uint64) {
	for shift := 0; ; shift += 7 {
		b := r.key[r.offset]
		r.offset++
		v |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return v
		}
	}
}

func (r *keyReader) number() int { return int(r.unsigned()) }

// signed reads what binary.AppendVarint wrote, which has the sign in its lowest bit.
func (r *keyReader) signed() int64 {
	v := r.unsigned()
	return int64(v>>1) ^ -int64(v&1)
}

func (r *keyReader) appendEntries(entries []entry) []entry {
	for range r.unsigned() {
		c := cell(r.unsigned())
		entries = append(entries, entry{cell: c, value: r.signed()})
	}
	return entries
}
