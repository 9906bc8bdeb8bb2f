package model

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A state is a moment of a cycle. Moves change it in place. Each part keeps its
// last encoding, so that undoing a move and encoding its result cost only the
// parts that it touched.
type state struct {
	threads []thread
	memory  []entry // the cells that differ from the start, in order
	queued  []entry // the values in channels: by cell, then oldest first

	touched       []*thread
	sharedKey     []byte // of memory and queued
	sharedTouched bool

	scratch []byte
	keys    [][]byte
}

// An entry is a cell and a value for it.
type entry struct {
	cell  cell
	ghost bool // see [thread.fold]
	value int64
}

type thread struct {
	*class
	index  int
	status status
	pc     int
	phase  primitive.Phase // of its lock or channel operation
	regs   []int64
	buffer []entry // its stores that have yet to reach memory, oldest first

	key     []byte
	touched bool
}

type status uint8

const (
	running status = iota
	looping        // for ever, in a loop that touches nothing shared
	failed
	unknown // it needs the result of a Go function, or the budget ran out under it
	done

	// A key has done + phase in place of running, for a thread whose phase is not 0.
	statusBits = 3
)

func (t *thread) active() bool { return t.status == running }

func (t *thread) instr() *ir.Instr { return &t.Code[t.pc] }

func (t *thread) value(o ir.Operand) int64 {
	if o.IsReg {
		return t.regs[o.Reg]
	}
	return o.Const
}

func (s *state) touch(t *thread) {
	if !t.touched {
		t.touched, s.touched = true, append(s.touched, t)
	}
}

func (t *thread) encode(key []byte) []byte {
	position := uint64(t.status)
	if t.phase != 0 && t.status == running {
		position = uint64(done) + uint64(t.phase)
	}
	if t.status != done {
		position |= uint64(t.pc) << statusBits
	}
	key = binary.AppendUvarint(key, position<<1|uint64(ir.Bit(len(t.buffer) > 0)))
	if t.active() {
		for _, reg := range t.liveAt(t.pc) {
			key = binary.AppendVarint(key, t.regs[reg])
		}
	}
	if len(t.buffer) > 0 {
		key = encodeEntries(key, t.buffer)
	}
	return key
}

func (t *thread) decode(r *reader) {
	start := r.at
	position := r.unsigned()
	t.status, t.pc = status(position>>1&(1<<statusBits-1)), int(position>>(1+statusBits))
	t.phase = 0
	if t.status > done {
		t.status, t.phase = running, primitive.Phase(t.status-done)
	}
	if t.active() {
		for _, reg := range t.liveAt(t.pc) {
			t.regs[reg] = r.signed()
		}
	}
	if t.buffer = t.buffer[:0]; position&1 != 0 {
		t.buffer = r.entries(t.buffer)
	}
	t.key, t.touched = r.key[start:r.at], false
}

func encodeEntries(key []byte, entries []entry) []byte {
	key = binary.AppendUvarint(key, uint64(len(entries)))
	for _, e := range entries {
		key = binary.AppendUvarint(key, uint64(e.cell)<<1|uint64(ir.Bit(e.ghost)))
		key = binary.AppendVarint(key, e.value)
	}
	return key
}

func (s *state) encodeShared(key []byte) []byte {
	return encodeEntries(encodeEntries(key, s.memory), s.queued)
}

func (s *state) decodeShared(key []byte) {
	r := reader{key: key}
	s.sharedKey, s.sharedTouched = key, false
	s.memory = r.entries(s.memory[:0])
	s.queued = r.entries(s.queued[:0])
}

// encode appends the state's key. If symmetric, the threads of each class are sorted.
func (s *state) encode(key []byte, symmetric bool) []byte {
	for i := 0; i < len(s.threads); i++ {
		switch t := &s.threads[i]; {
		case symmetric && t.count > 1:
			key = s.encodeSorted(key, s.threads[i:i+t.count])
			i += t.count - 1
		case t.touched:
			key = t.encode(key)
		default:
			key = append(key, t.key...)
		}
	}
	if s.sharedTouched {
		return s.encodeShared(key)
	}
	return append(key, s.sharedKey...)
}

// encodeSorted adds the touched threads last, for in a search the others are sorted already.
func (s *state) encodeSorted(key []byte, threads []thread) []byte {
	s.scratch, s.keys = s.scratch[:0], s.keys[:0]
	for i := range threads {
		if !threads[i].touched {
			s.keys = append(s.keys, threads[i].key)
		}
	}
	if !slices.IsSortedFunc(s.keys, bytes.Compare) {
		slices.SortFunc(s.keys, bytes.Compare)
	}
	for _, t := range s.touched {
		if start := len(s.scratch); t.class == threads[0].class {
			s.scratch = t.encode(s.scratch)
			own, at := s.scratch[start:], len(s.keys)
			for s.keys = append(s.keys, nil); at > 0 && bytes.Compare(own, s.keys[at-1]) < 0; at-- {
				s.keys[at] = s.keys[at-1]
			}
			s.keys[at] = own
		}
	}
	for _, own := range s.keys {
		key = append(key, own...)
	}
	return key
}

// decode sets the state from a key, which must not change while the state is in use.
func (s *state) decode(key []byte) {
	r := reader{key: key}
	for i := range s.threads {
		s.threads[i].decode(&r)
	}
	s.touched = s.touched[:0]
	s.decodeShared(key[r.at:])
}

// undo returns to the state that was last decoded.
func (s *state) undo() {
	for _, t := range s.touched {
		t.decode(&reader{key: t.key})
	}
	if s.touched = s.touched[:0]; s.sharedTouched {
		s.decodeShared(s.sharedKey)
	}
}

// commit makes the moves so far safe from undo.
func (s *state) commit() { s.decode(s.encode(nil, false)) }

// A reader is a position in a key.
type reader struct {
	key []byte
	at  int
}

// unsigned is binary.Uvarint, without the checks that keep that from being inlined.
func (r *reader) unsigned() (v uint64) {
	for shift := 0; ; shift += 7 {
		b := r.key[r.at]
		r.at++
		if v |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			return v
		}
	}
}

func (r *reader) signed() int64 {
	v := r.unsigned()
	return int64(v>>1) ^ -int64(v&1)
}

func (r *reader) entries(into []entry) []entry {
	for range r.unsigned() {
		c := r.unsigned()
		into = append(into, entry{cell: cell(c >> 1), ghost: c&1 != 0, value: r.signed()})
	}
	return into
}

// find returns the position of the first of the sorted entries whose cell is not below c.
func find(entries []entry, c cell) int {
	low, high := 0, len(entries)
	for low < high {
		if mid := (low + high) >> 1; entries[mid].cell < c {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}
