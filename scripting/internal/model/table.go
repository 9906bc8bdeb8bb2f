package model

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
)

// A node is a state's number, in the order in which the search found it.
type node int32

// A table holds every state found, whole: no two are ever confused. Its keys lie
// in a few large chunks, which the garbage collector need not look into.
type table struct {
	nodes  list[nodeInfo]
	slots  []slot // open addressing; its length is a power of two
	chunks [][]byte
	bytes  int // in chunks
}

type nodeInfo struct {
	chunk, start, length uint32
	parent               node
}

type slot struct {
	hash uint32
	next node // one more than the node, so that zero is empty
}

// Chunks double between these sizes, so that a small search stays small.
const (
	minChunk = 1 << 10
	maxChunk = 4 << 20
)

var hashSeed = maphash.MakeSeed()

func (t *table) key(n node) []byte {
	info := t.nodes.at(int(n))
	return t.chunks[info.chunk][info.start : info.start+info.length]
}

// choice returns the choice of the move that first led to a node. It follows the key.
func (t *table) choice(n node) int64 {
	info := t.nodes.at(int(n))
	r := reader{t.chunks[info.chunk], int(info.start + info.length)}
	return r.signed()
}

// add returns the key's node, which it makes if there is none.
func (t *table) add(key []byte, parent node, choice int64) node {
	if 3*t.nodes.len >= 2*len(t.slots) {
		t.grow()
	}
	hash, mask := uint32(maphash.Bytes(hashSeed, key)), uint32(len(t.slots)-1)
	i := hash & mask
	for ; t.slots[i].next != 0; i = (i + 1) & mask {
		if s := t.slots[i]; s.hash == hash && bytes.Equal(t.key(s.next-1), key) {
			return s.next - 1
		}
	}
	last, room := len(t.chunks)-1, len(key)+binary.MaxVarintLen64
	if last < 0 || len(t.chunks[last])+room > cap(t.chunks[last]) {
		size := max(min(t.bytes, maxChunk), minChunk, room)
		t.chunks, t.bytes, last = append(t.chunks, make([]byte, 0, size)), t.bytes+size, last+1
	}
	t.nodes.push(nodeInfo{uint32(last), uint32(len(t.chunks[last])), uint32(len(key)), parent})
	t.chunks[last] = binary.AppendVarint(append(t.chunks[last], key...), choice)
	t.slots[i] = slot{hash, node(t.nodes.len)}
	return node(t.nodes.len - 1)
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]slot, max(2*len(old), 64))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.next == 0 {
			continue
		}
		i := s.hash & mask
		for t.slots[i].next != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = s
	}
}

// size returns the bytes that the table takes.
func (t *table) size() int { return t.bytes + 16*t.nodes.len + 8*len(t.slots) }
