package model

// A search has many states, but they are made of few different parts: a thread is in one of
// a few hundred local states, whatever the others do. So the table stores each part once, and
// a state as the numbers of its parts. SPIN calls this collapse compression.

// A node is a state's number. States are numbered in the order in which a search finds them.
type node int32

const (
	firstNode node = 0 // the state from which the search starts
	noNode    node = notFound
)

// A part is the number of a piece of a key (encoding.go). A state has a part for each
// thread, and last one for all that they share.
type part int32

// A table gives each state its node, and remembers how it was first reached.
type table struct {
	threadParts, sharedParts pieceSet
	nodes                    stateSet
	parents                  list[node]
	// draws has the choice of the move that led to a node, if that was a draw. Replay finds
	// any other choice by trying them all, but a draw may have billions.
	draws map[node]int64
}

func newTable(threads int) *table {
	return &table{threadParts: newPieceSet(), sharedParts: newPieceSet(), nodes: newStateSet(threads + 1), draws: map[node]int64{}}
}

func (t *table) len() int { return t.nodes.len }

// bytes returns the memory that the table takes.
func (t *table) bytes() int {
	const perParent, perDraw = 4, 32
	return t.nodes.bytes() + t.threadParts.bytes() + t.sharedParts.bytes() + perParent*t.parents.len + perDraw*len(t.draws)
}

// piecesAt returns the set for one position in a list of parts.
func (t *table) piecesAt(position int) *pieceSet {
	if position == t.nodes.width-1 {
		return &t.sharedParts
	}
	return &t.threadParts
}

func (t *table) parts(n node) []part { return t.nodes.at(int32(n)) }

// appendKey appends the key of a node.
func (t *table) appendKey(key []byte, n node) []byte {
	for i, p := range t.parts(n) {
		key = append(key, t.piecesAt(i).at(int32(p))...)
	}
	return key
}

// add returns the node of a state. If there is none yet it makes one, with this parent and draw.
func (t *table) add(parts []part, hash uint64, parent node, draw int64) node {
	number, isNew := t.nodes.add(parts, hash)
	if isNew {
		t.parents.push(parent)
		if draw != 0 {
			t.draws[node(number)] = draw
		}
	}
	return node(number)
}

// A draft is a state that may have parts which the table lacks. Each of those has a negative
// number: -1 for the first of newParts, -2 for the second, and so on.
type draft struct {
	parts    []part
	newParts *byteStrings
}

// setPart gives the draft a part, by its bytes.
func (d draft) setPart(t *table, position int, piece []byte) {
	d.parts[position] = part(t.piecesAt(position).find(piece))
	if d.parts[position] == notFound {
		d.parts[position] = ^part(d.newParts.add(piece))
	}
}

// piece returns the bytes of one of the draft's parts.
func (d draft) piece(t *table, position int) []byte {
	p := d.parts[position]
	if p < 0 {
		return d.newParts.at(int(^p))
	}
	return t.piecesAt(position).at(int32(p))
}

// addDraft is like add. It first adds the draft's new parts, and gives them their numbers.
func (t *table) addDraft(d draft, parent node, draw int64) node {
	for position, p := range d.parts {
		if p < 0 {
			d.parts[position] = part(t.piecesAt(position).add(d.piece(t, position)))
		}
	}
	return t.add(d.parts, hashState(d.parts), parent, draw)
}
