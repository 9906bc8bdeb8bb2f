package ir

import (
	"fmt"
	"strconv"
)

// A Node is a part of the state as a script names it: a record, an array or a cell.
// The state itself is a record.
//
// Instructions know nothing of nodes. Each node that is a cell has a Field, and where
// it lies inside arrays, that field has a cell for each element. So nodes[i].next is one
// field, and grid[i][j] another, with its rows one after the other. Likewise any node
// inside arrays has many instances, which an index counts from 1.
type Node struct {
	Parent *Node  // nil for the state
	Key    string // its name in a record

	Members []*Node // of a record, in the order in which they were written
	Element *Node   // of an array
	Len     int     // of an array
	Field   int     // of a cell: a position in the program's Fields

	byKey map[string]*Node
}

// NewState returns a state with no members.
func NewState() *Node { return &Node{} }

// AddMember makes the node a record, and returns a new member of it.
func (n *Node) AddMember(key string) *Node {
	member := &Node{Parent: n, Key: key}
	if n.byKey == nil {
		n.byKey = map[string]*Node{}
	}
	n.byKey[key] = member
	n.Members = append(n.Members, member)
	return member
}

// AddElement makes the node an array, and returns its element.
func (n *Node) AddElement(length int) *Node {
	n.Element = &Node{Parent: n}
	n.Len = length
	return n.Element
}

// Member returns the member of a record with a key, or nil.
func (n *Node) Member(key string) *Node { return n.byKey[key] }

// IsRecord reports whether the node is a record, as the state is.
func (n *Node) IsRecord() bool { return n.Members != nil || n.Parent == nil }

// IsCell reports whether the node is neither a record nor an array.
func (n *Node) IsCell() bool { return !n.IsRecord() && n.Element == nil }

// Enclosing returns the innermost array that the node lies in, or nil.
func (n *Node) Enclosing() *Node {
	for outer := n.Parent; outer != nil; outer = outer.Parent {
		if outer.Element != nil {
			return outer
		}
	}
	return nil
}

// ElementIndex returns the index of the ith element of one instance of an array.
func (n *Node) ElementIndex(instance, i int64) int64 { return (instance-1)*int64(n.Len) + i }

// String spells the node as a script does, with a letter for each index: "s.nodes[i].next".
func (n *Node) String() string { return n.Name(0) }

// Name spells one instance of the node: "s.nodes[2].next". For the index 0 it is String.
func (n *Node) Name(index int64) string {
	array := n.Parent
	switch {
	case array == nil:
		return "s"
	case array.Element == nil:
		return n.Parent.Name(index) + "." + n.Key
	case index == 0:
		letter := 'i'
		for outer := array.Enclosing(); outer != nil; outer = outer.Enclosing() {
			letter++
		}
		return fmt.Sprintf("%v[%c]", array, letter)
	default:
		length := int64(array.Len)
		return array.Name((index-1)/length+1) + "[" + strconv.FormatInt((index-1)%length+1, 10) + "]"
	}
}

// OutOfRange returns the words that follow "index 0" in the failure of an index outside an array.
func (n *Node) OutOfRange() string { return outOfRange(n.String(), n.Len) }

func outOfRange(array string, length int) string {
	return fmt.Sprintf(" is out of range: %s has elements 1 to %d", array, length)
}
