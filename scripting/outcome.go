package scripting

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// maxKeyValues bounds a key that a list of fields makes, since a field can be a whole array.
const maxKeyValues = 4096

// An outcome is the code that gives a cycle's key, and the format of that key.
type outcome struct {
	code   ir.Func
	format runs.KeyFormat
	names  []string // of the key's values, if the script gives any a name
}

// outcome reads the key of that name. It returns nil if there is none.
func (p *spec) outcome(unit *compile.Unit) *outcome {
	const what = `a list of field names, such as { "a", "b" }, or a function(s) that returns values`
	switch value := p.get("outcome").(type) {
	case *lua.LNilType:
		return nil
	case *lua.LFunction:
		code, booleans, err := unit.Outcome(value)
		p.failInFunction("outcome", err)
		result := &outcome{code: code, format: runs.KeyFormat{Booleans: booleans}}
		if tree, ok := p.lua.Source(value); ok && err == nil {
			result.names = returnedNames(tree, len(booleans))
		}
		return result
	case *lua.LTable:
		if names, _ := listItems(value); len(names) > 0 {
			return p.outcomeOfFields(unit.Fields, names)
		}
	}
	p.want("outcome", what)
	return nil
}

// outcomeOfFields makes the code that loads each cell of the named parts of the state, and returns them all.
func (p *spec) outcomeOfFields(fields *compile.Fields, names []lua.LValue) *outcome {
	var cells []ir.Cell
	for _, name := range names {
		more, err := outcomeCells(fields, name)
		if err != nil {
			p.fail("outcome", "%v", err)
			return nil
		}
		cells = append(cells, more...)
		if len(cells) > maxKeyValues {
			p.fail("outcome", "outcome is past the limit of 4,096 values in a key; sum them up in a function(s)")
			return nil
		}
	}

	result := &outcome{}
	var loads []ir.Instr
	var values []ir.Operand
	register := ir.ID + 1
	for _, cell := range cells {
		field := &fields.List[cell.Field]
		op, name := ir.Load, strings.TrimPrefix(field.CellName(cell.Index), "s.")
		if field.Kind == ir.Chan {
			op, name = ir.Len, "#"+name
		}
		loads = append(loads, ir.Instr{Op: op, Dst: register, Field: cell.Field, Index: ir.K(cell.Index)})
		values = append(values, ir.R(register))
		register++
		result.names = append(result.names, name)
		result.format.Booleans = append(result.format.Booleans, field.Bool)
	}
	result.code = ir.Func{Regs: int(register), Code: append(loads, ir.Instr{Op: ir.Return, Args: values})}
	return result
}

// outcomeCells returns the cells that an item of an outcome's list names. A channel among them stands for its length.
func outcomeCells(fields *compile.Fields, item lua.LValue) ([]ir.Cell, error) {
	name, ok := item.(lua.LString)
	if !ok {
		return nil, fmt.Errorf("outcome must list the names of fields, as strings, not %s", describe(item))
	}
	path, wantsLength := string(name), false
	if fields.State.Member(path) == nil {
		path, wantsLength = strings.CutPrefix(strings.TrimSpace(path), "#")
	}
	node, index, err := findPath(fields.State, path)
	if err != nil {
		return nil, fmt.Errorf("outcome: %w", err)
	}
	isChannel := node.IsCell() && fields.List[node.Field].Kind == ir.Chan
	switch {
	case wantsLength && isChannel:
		return []ir.Cell{{Field: node.Field, Index: index}}, nil
	case wantsLength:
		return nil, fmt.Errorf("outcome cannot list %s, since only a channel has a length that changes", name)
	}
	cells := appendValueCells(nil, fields, node, index)
	if len(cells) > 0 {
		return cells, nil
	}
	if node.Element != nil {
		node, index = node.Element, node.ElementIndex(index, 1)
	}
	if !node.IsCell() {
		return nil, fmt.Errorf("outcome cannot list %s, which has no field with a value", name)
	}
	field := &fields.List[node.Field]
	hint := ""
	if field.Kind == ir.Chan {
		hint = fmt.Sprintf(`; for its length, list "#%s"`, strings.TrimPrefix(node.Name(index), "s."))
	}
	return nil, fmt.Errorf("outcome cannot list %s, which is %s and has no value%s", name, compile.Describe(field), hint)
}

// pathStep matches the first step of ".nodes[2].next".
var pathStep = regexp.MustCompile(`^(?:\.([^.[]*)|\[(\d{1,9})\])`)

// findPath returns the instance of a part of the state that a path such as "nodes[2].next" names.
// It may begin with "s.", as it does in an actor.
func findPath(state *ir.Node, path string) (node *ir.Node, index int64, err error) {
	if member := state.Member(path); member != nil { // a field's own name may have any letters
		return member, 1, nil
	}
	path = strings.TrimSpace(path)
	if state.Member("s") == nil {
		path = strings.TrimPrefix(path, "s.")
	}
	node, index = state, 1
	for rest := "." + path; rest != ""; {
		step := pathStep.FindStringSubmatch(rest)
		switch {
		case step != nil && step[2] == "" && node.IsRecord():
			node, err = compile.FindMember(node, step[1])
			if err != nil {
				return nil, 0, err
			}
		case step != nil && step[2] != "" && node.Element != nil:
			i, _ := strconv.ParseInt(step[2], 10, 64) // the pattern has checked it
			if i < 1 || i > int64(node.Len) {
				return nil, 0, fmt.Errorf("index %d%s", i, node.OutOfRange())
			}
			index = node.ElementIndex(index, i)
			node = node.Element
		default:
			return nil, 0, fmt.Errorf(`%s has no part %.40s; write a path such as "q.head" or "nodes[1].next"`, node.Name(index), rest)
		}
		rest = rest[len(step[0]):]
	}
	return node, index, nil
}

// appendValueCells appends the cells that hold values in one instance of a node, in the order of its text.
func appendValueCells(cells []ir.Cell, fields *compile.Fields, node *ir.Node, index int64) []ir.Cell {
	for _, member := range node.Members {
		cells = appendValueCells(cells, fields, member, index)
	}
	for i := range int64(node.Len) {
		cells = appendValueCells(cells, fields, node.Element, node.ElementIndex(index, i+1))
	}
	if node.IsCell() && fields.List[node.Field].Kind.HoldsValue() {
		cells = append(cells, ir.Cell{Field: node.Field, Index: index})
	}
	return cells
}
