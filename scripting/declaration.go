package scripting

import (
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// This file reads the values of a state table, which may be records and lists inside
// one another, and flattens them into fields as [ir.Node] describes.

// A declaration is a cell, a record or an array, with its starting values. It never changes.
type declaration struct {
	cell ir.Field // of a cell: its kind, capacity and start

	keys    []string // of a record, in the order in which they were written
	members map[string]*declaration

	length int            // of an array
	items  []*declaration // one for each element, or one for them all
	padded bool

	cells int64 // counting each place in a channel's buffer as one
	depth int   // of the tables and arrays in it
}

// maxNesting is far beyond what anyone writes, and ends a table that holds itself.
const maxNesting = 16

const tooManyCells = "past the limit of 1,048,576 cells of state"

func declareCell(f ir.Field) *declaration {
	d := &declaration{cell: f, cells: 1}
	if f.Kind == ir.Chan {
		d.cells = int64(max(f.Capacity, 1))
	}
	return d
}

// A declarationError is a mistake at a key of a table.
type declarationError struct {
	table   *lua.LTable // nil if the mistake is in no record
	key     string
	message string
}

func declarationErrorf(format string, args ...any) *declarationError {
	return &declarationError{message: fmt.Sprintf(format, args...)}
}

// readDeclaration reads a value of the state. name is what messages call it, and
// depth how many tables it lies in.
func readDeclaration(value lua.LValue, name string, depth int) (*declaration, *declarationError) {
	var d *declaration
	switch v := value.(type) {
	case *lua.LTable:
		if depth >= maxNesting {
			return nil, tooDeep(name)
		}
		return readTable(v, name, depth)
	case *lua.LUserData:
		d, _ = v.Value.(*declaration)
	default:
		if f, ok := plainField(v); ok {
			d = declareCell(f)
		}
	}
	switch {
	case d == nil:
		return nil, declarationErrorf("%s must be a 64-bit integer, a boolean, a record or a list of fields, or made by %s, not %s",
			name, constructorNames(), describe(value))
	case depth+d.depth > maxNesting:
		return nil, tooDeep(name)
	}
	return d, nil
}

func tooDeep(name string) *declarationError {
	return declarationErrorf("%.60s is past the limit of %d tables inside one another; to link records, keep them in an array and store indexes",
		name, maxNesting)
}

func readTable(table *lua.LTable, name string, depth int) (*declaration, *declarationError) {
	items, isList := listItems(table)
	switch {
	case table.Metatable != lua.LNil:
		return nil, declarationErrorf("%s cannot have a metatable; keep its functions outside the state, and pass it to them", name)
	case isList && len(items) == 0:
		return nil, declarationErrorf("%s is an empty table, and the state cannot grow; declare a lab.array(n, 0), and a count beside it", name)
	case isList:
		return readList(items, name, depth)
	default:
		return readRecord(table, name, depth)
	}
}

// include counts a part of a record or a list.
func (d *declaration) include(part *declaration, name string) *declarationError {
	d.cells += part.cells
	d.depth = max(d.depth, part.depth+1)
	if d.cells > MaxCells {
		return declarationErrorf("%s takes the state %s", name, tooManyCells)
	}
	return nil
}

func readRecord(table *lua.LTable, name string, depth int) (*declaration, *declarationError) {
	record := &declaration{members: map[string]*declaration{}}
	for luaKey, value := table.Next(lua.LNil); luaKey != lua.LNil; luaKey, value = table.Next(luaKey) {
		key, named := luaKey.(lua.LString)
		if !named && depth == 0 {
			return nil, declarationErrorf("each field of %s needs a name, as in { count = 0 }, but one has the key %s", name, describe(luaKey))
		}
		if !named {
			return nil, declarationErrorf("%s must be a record, with a name for each field, or a list from 1 without gaps, but has the key %s",
				name, describe(luaKey))
		}
		memberName := name + "." + string(key)
		member, err := readDeclaration(value, memberName, depth+1)
		if err == nil {
			err = record.include(member, memberName)
		}
		if err != nil && err.table == nil {
			err.table, err.key = table, string(key)
		}
		if err != nil {
			return nil, err
		}
		record.keys = append(record.keys, string(key))
		record.members[string(key)] = member
	}
	return record, nil
}

func readList(values []lua.LValue, name string, depth int) (*declaration, *declarationError) {
	list := &declaration{length: len(values)}
	for i, value := range values {
		itemName := fmt.Sprintf("%s[%d]", name, i+1)
		item, err := readDeclaration(value, itemName, depth+1)
		if err == nil {
			err = list.include(item, itemName)
		}
		if err != nil {
			return nil, err
		}
		list.items = append(list.items, item)
		if !item.isLike(list.items[0]) {
			return nil, declarationErrorf("%s is not like %s[1]: the elements of a list may differ only in their starting values; "+
				"give them names to make a record", itemName, name)
		}
	}
	return list, nil
}

// isLike reports whether two declarations differ only in their starting values.
func (d *declaration) isLike(other *declaration) bool {
	sameCell := d.cell.Kind == other.cell.Kind && d.cell.Bool == other.cell.Bool && d.cell.Capacity == other.cell.Capacity
	sameSize := d.length == other.length && d.padded == other.padded && len(d.keys) == len(other.keys)
	if !sameCell || !sameSize {
		return false
	}
	if d.length > 0 {
		return d.items[0].isLike(other.items[0])
	}
	differs := func(key string) bool { return other.members[key] == nil || !d.members[key].isLike(other.members[key]) }
	return !slices.ContainsFunc(d.keys, differs)
}

// flatten returns the fields of a state.
func flatten(state *declaration) *compile.Fields {
	fields := &compile.Fields{State: ir.NewState()}
	state.addNodes(fields, fields.State, false)
	state.addStarts(fields, fields.State)
	for i := range fields.List {
		fields.List[i].Len = len(fields.List[i].Starts)
	}
	return fields
}

// addNodes gives a node the declaration's shape, and each cell in it a field.
func (d *declaration) addNodes(fields *compile.Fields, node *ir.Node, padded bool) {
	switch {
	case d.members != nil:
		for _, key := range d.keys {
			d.members[key].addNodes(fields, node.AddMember(key), padded)
		}
	case d.length > 0:
		d.items[0].addNodes(fields, node.AddElement(d.length), padded || d.padded)
	default:
		named := node
		if node.Parent.Element == node { // messages call s.a[i] s.a
			named = node.Parent
		}
		f := d.cell
		f.Name = strings.TrimPrefix(named.String(), "s.")
		f.Node = node
		f.Array = node.Enclosing() != nil
		f.Padded = padded
		node.Field = len(fields.List)
		fields.List = append(fields.List, f)
	}
}

// addStarts adds the starting values of the next instance of a node to its fields.
func (d *declaration) addStarts(fields *compile.Fields, node *ir.Node) {
	for _, member := range node.Members {
		d.members[member.Key].addStarts(fields, member)
	}
	for i := range d.length {
		d.items[i%len(d.items)].addStarts(fields, node.Element)
	}
	if node.IsCell() {
		f := &fields.List[node.Field]
		f.Starts = append(f.Starts, d.cell.Init)
	}
}
