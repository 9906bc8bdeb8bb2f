package scripting

import (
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
	names  []string // of the key's values, if it is a list of fields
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
		return &outcome{code: code, format: runs.KeyFormat{Booleans: booleans}}
	case *lua.LTable:
		if names, _ := listItems(value); len(names) > 0 {
			return p.outcomeOfFields(unit.Fields, names)
		}
	}
	p.want("outcome", what)
	return nil
}

// outcomeOfFields makes the code that loads each cell of the named fields, and returns them all.
func (p *spec) outcomeOfFields(fields *compile.Fields, names []lua.LValue) *outcome {
	result := &outcome{}
	var loads []ir.Instr
	var values []ir.Operand
	register := ir.ID + 1
	for _, name := range names {
		position, ok := p.outcomeField(fields, name)
		if !ok {
			return nil
		}
		field := &fields.List[position]
		if len(values)+field.Len > maxKeyValues {
			p.fail("outcome", "outcome is past the limit of 4,096 values in a key; sum them up in a function(s)")
			return nil
		}
		for index := int64(1); index <= int64(field.Len); index++ {
			loads = append(loads, ir.Instr{Op: ir.Load, Dst: register, Field: position, Index: ir.K(index)})
			values = append(values, ir.R(register))
			register++
			result.names = append(result.names, strings.TrimPrefix(field.CellName(index), "s."))
			result.format.Booleans = append(result.format.Booleans, field.Bool)
		}
	}
	result.code = ir.Func{Regs: int(register), Code: append(loads, ir.Instr{Op: ir.Return, Args: values})}
	return result
}

// outcomeField returns the position of the field that an item of an outcome's list names.
func (p *spec) outcomeField(fields *compile.Fields, item lua.LValue) (position int, ok bool) {
	name, ok := item.(lua.LString)
	if !ok {
		p.fail("outcome", "outcome must list the names of fields, as strings, not %s", describe(item))
		return 0, false
	}
	position, err := fields.Find(string(name))
	if err != nil {
		p.fail("outcome", "outcome: %v", err)
		return 0, false
	}
	if field := &fields.List[position]; !field.Kind.HoldsValue() {
		p.fail("outcome", "outcome cannot list %s, which is %s and has no value", name, compile.Describe(field))
		return 0, false
	}
	return position, true
}
