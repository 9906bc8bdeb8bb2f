package model

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"unsafe"
)

// A node is a state's number. States are numbered in the order in which a search finds them.
type node int32

const (
	firstNode node = 0 // the cycle's first state
	noNode    node = -1
)

// A table gives each key its node. It holds whole keys and not only their hashes, so
// two states are never taken for one. It is not a Go map, because it must be small, know
// its size, and hold few pointers for the garbage collector to follow.
type table struct {
	nodes list[nodeInfo]
	slots []slot // a hash table with linear probing; its length is a power of two
	// chunks hold the keys. After each key comes a varint: the choice of the move that first led to it.
	chunks     [][]byte
	chunkBytes int
}

type nodeInfo struct {
	chunk, start, length uint32 // where its key is
	parent               node   // from which it was first reached
}

type slot struct {
	hash        uint32
	nodePlusOne node // so that the zero slot is empty
}

// Each chunk is as large as all before it, within these bounds. So a small search stays
// small, and a large one leaves little unused.
const (
	minChunkBytes = 1 << 10
	maxChunkBytes = 4 << 20
	minSlots      = 64
)

var hashSeed = maphash.MakeSeed()

func (t *table) len() int { return t.nodes.len }

// bytes returns the memory that the table takes.
func (t *table) bytes() int {
	return t.chunkBytes + t.nodes.len*int(unsafe.Sizeof(nodeInfo{})) + len(t.slots)*int(unsafe.Sizeof(slot{}))
}

func (t *table) key(n node) []byte {
	info := t.nodes.at(int(n))
	return t.chunks[info.chunk][info.start : info.start+info.length]
}

// parent returns the node from which a node was first reached.
func (t *table) parent(n node) node { return t.nodes.at(int(n)).parent }

// choice returns the choice of the move that first led to a node.
func (t *table) choice(n node) int64 {
	info := t.nodes.at(int(n))
	r := keyReader{key: t.chunks[info.chunk], offset: int(info.start + info.length)}
	return r.signed()
}

// add returns a key's node. If there is none yet it makes one, with this parent and choice.
func (t *table) add(key []byte, parent node, choice int64) node {
	if 3*t.nodes.len >= 2*len(t.slots) { // probing gets slow beyond two thirds full
		t.grow()
	}
	hash := uint32(maphash.Bytes(hashSeed, key))
	mask := uint32(len(t.slots) - 1)
	i := hash & mask
	for ; t.slots[i].nodePlusOne != 0; i = (i + 1) & mask {
		n := t.slots[i].nodePlusOne - 1
		if t.slots[i].hash == hash && bytes.Equal(t.key(n), key) {
			return n
		}
	}
	n := t.newNode(key, parent, choice)
	t.slots[i] = slot{hash: hash, nodePlusOne: n + 1}
	return n
}

func (t *table) newNode(key []byte, parent node, choice int64) node {
	needed := len(key) + binary.MaxVarintLen64
	last := len(t.chunks) - 1
	if last < 0 || len(t.chunks[last])+needed > cap(t.chunks[last]) {
		size := max(min(t.chunkBytes, maxChunkBytes), minChunkBytes, needed)
		t.chunks = append(t.chunks, make([]byte, 0, size))
		t.chunkBytes += size
		last++
	}
	chunk := t.chunks[last]
	t.nodes.push(nodeInfo{chunk: uint32(last), start: uint32(len(chunk)), length: uint32(len(key)), parent: parent})
	chunk = append(chunk, key...)
	t.chunks[last] = binary.AppendVarint(chunk, choice)
	return node(t.nodes.len - 1)
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]slot, max(2*len(old), minSlots))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.nodePlusOne == 0 {
			continue
		}
		i := s.hash & mask
		for t.slots[i].nodePlusOne != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = s
	}
}
