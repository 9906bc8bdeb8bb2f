package ir

import "fmt"

// A Field is a named cell of the state, or an array of like cells.
type Field struct {
	Name     string // "count", "q.head", "nodes[i].next"
	Node     *Node  // its place in the state; may be nil if that is directly in s
	Kind     Kind
	Bool     bool    // its cells are booleans
	Init     int64   // the value of each cell before any hook
	Starts   []int64 // if not nil, has that value for each cell in place of Init
	Array    bool
	Len      int  // how many cells; 1 unless Array
	Padded   bool // each element of its array has cache lines to itself
	Capacity int  // how many values a Chan can queue, or how many permits a Semaphore has
}

// CellName spells the cell at an index, counted from 1, as a script does.
func (f *Field) CellName(index int64) string {
	if f.Node != nil {
		return f.Node.Name(index)
	}
	if f.Array {
		return fmt.Sprintf("s.%s[%d]", f.Name, index)
	}
	return "s." + f.Name
}

// BadIndex is the failure of an index outside the field.
func (f *Field) BadIndex(index int64) error {
	words := outOfRange("s."+f.Name, f.Len)
	if f.Node != nil {
		words = f.Node.Enclosing().OutOfRange()
	}
	return fmt.Errorf("index %d%s", index, words)
}

// A Cell is a position in a program's Fields, and an index there that counts from 1.
type Cell struct {
	Field int
	Index int64
}

// A Start is the state with which a cycle begins.
type Start struct {
	// Cells has one word for each cell of each field: its value or, for a lock or
	// a channel, its state as package primitive encodes it. An unused one is 0.
	Cells [][]int64
	// Queued has the values waiting in channels, oldest first.
	Queued map[Cell][]int64
}

// UsedOps returns, for each field, the operations that some actor applies to it.
func (p *Program) UsedOps() []OpSet {
	used := make([]OpSet, len(p.Fields))
	for _, actor := range p.Actors {
		for _, in := range actor.Code {
			for op := range in.Operations {
				if op.Op.HasCell() {
					used[op.Field] = used[op.Field].With(op.Op)
				}
			}
		}
	}
	return used
}
