package model

// These sets number their members in the order in which they are added. They hold whole members
// and not only their hashes, so two are never taken for one. They are not Go maps, because
// they must be small, know their size, and hold few pointers for the garbage collector to
// follow. Any number of goroutines may read a set while none adds to it.

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"runtime"
	"slices"
)

// notFound is what a set's find returns for something that it lacks.
const notFound = -1

// slots is a hash table of members' numbers, with linear probing. Its length is a power of two.
// An empty slot is 0. Any other has a number plus one in the bits that can index the table. The
// bits above those come from the member's hash, and spare a probe most comparisons of members.
type slots []uint32

const minSlots = 64

func (s slots) mask() uint32             { return uint32(len(s) - 1) }
func (s slots) first(hash uint64) uint32 { return uint32(hash) & s.mask() }
func (s slots) next(i uint32) uint32     { return (i + 1) & s.mask() }
func (s slots) tag(hash uint64) uint32   { return uint32(hash>>32) &^ s.mask() }

// candidate returns the number in a slot, and whether its member may have a hash.
func (s slots) candidate(i uint32, hash uint64) (int32, bool) {
	return int32(s[i]&s.mask()) - 1, s[i]&^s.mask() == s.tag(hash)
}

// fill enters a member's number, for which there must be room.
func (s slots) fill(number int, hash uint64) {
	i := s.first(hash)
	for s[i] != 0 {
		i = s.next(i)
	}
	s[i] = s.tag(hash) | uint32(number+1)
}

// isCrowded reports whether so many members make probing slow, as they do beyond two thirds.
func (s slots) isCrowded(members int) bool { return 3*members >= 2*len(s) }

// prefetchGroup is how many slots are prefetched together. They fit the CPU's nearest cache.
const prefetchGroup = 256

// prefetch brings the slots of some hashes into the CPU's cache. In a large table each is a cache
// miss. Here the CPU overlaps those, since nothing waits for one load before it makes the next.
// Go has no instruction for this, so the function makes ordinary loads and keeps their result alive.
func (s slots) prefetch(hashes []uint64) {
	var loaded uint32
	for _, hash := range hashes {
		loaded |= s[s.first(hash)]
	}
	runtime.KeepAlive(loaded)
}

// doubled returns a table of twice the length, with the same members.
func (s slots) doubled(members int, hashOf func(number int32) uint64) slots {
	larger := make(slots, 2*len(s))
	clear(larger) // a fresh page that is read before it is written costs two page faults, not one
	var group [prefetchGroup]uint64
	for first := 0; first < members; first += prefetchGroup {
		hashes := group[:min(prefetchGroup, members-first)]
		for i := range hashes {
			hashes[i] = hashOf(int32(first + i))
		}
		larger.prefetch(hashes)
		for i, hash := range hashes {
			larger.fill(first+i, hash)
		}
	}
	return larger
}

// A pieceSet holds pieces of keys.
type pieceSet struct {
	slots  slots
	places list[piecePlace]
	// Each chunk is as large as all before it, within the bounds below. So a small
	// search stays small, and a large one leaves little unused.
	chunks     [][]byte
	chunkBytes int
}

type piecePlace struct{ chunk, start, end uint32 }

const (
	minChunkBytes = 1 << 10
	maxChunkBytes = 4 << 20
)

func newPieceSet() pieceSet { return pieceSet{slots: make(slots, minSlots)} }

var hashSeed = maphash.MakeSeed()

func hashPiece(piece []byte) uint64 { return maphash.Bytes(hashSeed, piece) }

// bytes returns the memory that the set takes.
func (s *pieceSet) bytes() int {
	const perPlace, perSlot = 12, 4
	return s.chunkBytes + perPlace*s.places.len + perSlot*len(s.slots)
}

func (s *pieceSet) at(number int32) []byte {
	place := s.places.at(int(number))
	return s.chunks[place.chunk][place.start:place.end]
}

func (s *pieceSet) find(piece []byte) int32 {
	hash := hashPiece(piece)
	for i := s.slots.first(hash); s.slots[i] != 0; i = s.slots.next(i) {
		if number, ok := s.slots.candidate(i, hash); ok && bytes.Equal(s.at(number), piece) {
			return number
		}
	}
	return notFound
}

// add returns the number of a piece, which it adds unless the set has it.
func (s *pieceSet) add(piece []byte) int32 {
	if number := s.find(piece); number != notFound {
		return number
	}
	number := s.places.len
	if s.slots.isCrowded(number) {
		s.slots = s.slots.doubled(number, func(n int32) uint64 { return hashPiece(s.at(n)) })
	}
	last := len(s.chunks) - 1
	if last < 0 || len(s.chunks[last])+len(piece) > cap(s.chunks[last]) {
		size := max(min(s.chunkBytes, maxChunkBytes), minChunkBytes, len(piece))
		s.chunks = append(s.chunks, make([]byte, 0, size))
		s.chunkBytes += size
		last++
	}
	start := len(s.chunks[last])
	s.chunks[last] = append(s.chunks[last], piece...)
	s.places.push(piecePlace{chunk: uint32(last), start: uint32(start), end: uint32(start + len(piece))})
	s.slots.fill(number, hashPiece(piece))
	return int32(number)
}

// A stateSet holds states, each as a list of the same number of parts.
type stateSet struct {
	width, len int
	slots      slots
	pages      [][]part // of statesPerPage states each
}

// statesPerPage is small, because most searches are.
const statesPerPage = 1 << 7

func newStateSet(width int) stateSet { return stateSet{width: width, slots: make(slots, minSlots)} }

// hashState mixes in the parts one by one, with a multiplication each.
func hashState(parts []part) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15 // 2^64 divided by it: odd, and with no pattern in its bits
	var hash uint64
	for _, p := range parts {
		hash = (bits.RotateLeft64(hash, 23) + uint64(p)) * goldenRatio
	}
	high, low := bits.Mul64(hash, goldenRatio) // a product's low bits depend only on those of its factors
	return high ^ low
}

// bytes returns the memory that the set takes.
func (s *stateSet) bytes() int { return 4 * (s.width*s.len + len(s.slots)) }

func (s *stateSet) at(number int32) []part {
	start := int(uint32(number)%statesPerPage) * s.width
	return s.pages[uint32(number)/statesPerPage][start : start+s.width]
}

func (s *stateSet) find(parts []part, hash uint64) int32 {
	for i := s.slots.first(hash); s.slots[i] != 0; i = s.slots.next(i) {
		if number, ok := s.slots.candidate(i, hash); ok && slices.Equal(s.at(number), parts) {
			return number
		}
	}
	return notFound
}

// add returns the number of a state, which it adds unless the set has it.
func (s *stateSet) add(parts []part, hash uint64) (number int32, isNew bool) {
	if number := s.find(parts, hash); number != notFound {
		return number, false
	}
	if s.slots.isCrowded(s.len) {
		s.slots = s.slots.doubled(s.len, func(n int32) uint64 { return hashState(s.at(n)) })
	}
	if s.len == len(s.pages)*statesPerPage {
		s.pages = append(s.pages, make([]part, statesPerPage*s.width))
	}
	number = int32(s.len)
	copy(s.at(number), parts)
	s.slots.fill(s.len, hash)
	s.len++
	return number, true
}

// reset empties the set, and keeps its memory for the next states.
func (s *stateSet) reset() {
	s.len = 0
	clear(s.slots)
}
