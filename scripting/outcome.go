package scripting

import (
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// maxKeyValues bounds a key that a list of fields makes, since a field can be a whole array.
const maxKeyValues = 4096

// An outcome is the code that gives a cycle's key, and the shape of that key.
type outcome struct {
	code  *ir.Func
	names []string // of its values, if it is a list of fields
	bools []bool   // for each value
}

func (p *spec) outcome(unit *compile.Unit) outcome {
	const what = `a list of field names, such as { "a", "b" }, or a function(s) that returns values`
	switch v := p.get("outcome").(type) {
	case *lua.LNilType:
	case *lua.LFunction:
		code, bools, err := unit.Outcome(v)
		p.keep("outcome", err)
		return outcome{code: &code, bools: bools}
	case *lua.LTable:
		names, _ := list(v)
		if len(names) == 0 {
			p.want("outcome", what)
		}
		return p.outcomeOfFields(unit.Fields, names)
	default:
		p.want("outcome", what)
	}
	return outcome{}
}

func (p *spec) outcomeOfFields(fields *compile.Fields, names []lua.LValue) outcome {
	o := outcome{code: &ir.Func{Regs: 1}}
	key := ir.Instr{Op: ir.Return}
	for _, v := range names {
		name, ok := v.(lua.LString)
		if !ok {
			p.fail("outcome", "outcome must list the names of fields, as strings, not %s", describe(v))
			break
		}
		i, err := fields.Find(string(name))
		if err != nil {
			p.fail("outcome", "outcome: %v", err)
			break
		}
		f := &fields.List[i]
		if !f.Kind.Holds() {
			p.fail("outcome", "outcome cannot list %s, which is %s and has no value", name, compile.Describe(f))
		}
		if len(o.names)+f.Len > maxKeyValues {
			p.fail("outcome", "outcome is past the limit of 4,096 values in a key; sum them up in a function(s)")
			break
		}
		for index := int64(1); index <= int64(f.Len); index++ {
			dst := ir.Reg(o.code.Regs)
			o.code.Code = append(o.code.Code, ir.Instr{Op: ir.Load, Dst: dst, Field: i, Index: ir.K(index)})
			o.code.Regs++
			key.Args = append(key.Args, ir.R(dst))
			o.names, o.bools = append(o.names, strings.TrimPrefix(f.CellName(index), "s.")), append(o.bools, f.Bool)
		}
	}
	o.code.Code = append(o.code.Code, key)
	return o
}

// grades reads one of the lists of keys. It is nil only if the script has none.
func (p *spec) grades(listName string, o outcome) []string {
	const what = `a list of keys, such as { "0_1", "1_0" }`
	t, ok := optional[*lua.LTable](p, listName, what)
	if !ok {
		return nil
	}
	items, ok := list(t)
	if !ok {
		p.want(listName, what)
	}
	keys := make([]string, len(items))
	for i, item := range items {
		if keys[i], ok = keyText(item); !ok {
			p.fail(listName, "%s must be %s, but holds %s", listName, what, describe(item))
		}
		if o.code != nil {
			p.checkKey(listName, keys[i], o.bools)
		}
	}
	return keys
}

// keyText returns the key that a value stands for, in a list of grades or in lab.count.
func keyText(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LBool:
		return strconv.FormatInt(ir.Bit(bool(v)), 10), true
	}
	n, ok := whole(v)
	return strconv.FormatInt(n, 10), ok
}

// checkKey refuses a key that outcome can never give, since its grade would go unused.
func (p *spec) checkKey(listName, key string, bools []bool) {
	if fault := keyFault(key, bools); fault != "" {
		p.fail(listName, "%s has the key %s", listName, fault)
	}
}

// keyFault returns the key and why outcome can never give it, or "".
func keyFault(key string, bools []bool) string {
	example := strings.Repeat("_0", min(len(bools), 20))[min(len(bools), 1):]
	parts := strings.Split(key, "_")
	if len(parts) != len(bools) {
		return fmt.Sprintf("%.80q, but outcome gives %d value(s), joined by _ as in %q", key, len(bools), example)
	}
	for i, part := range parts {
		n, err := strconv.ParseInt(part, 10, 64)
		if err != nil || strconv.FormatInt(n, 10) != part {
			return fmt.Sprintf("%.80q, which outcome cannot give: write plain integers, as in %q, with 1 for true and 0 for false", key, example)
		}
		if bools[i] && n != 0 && n != 1 {
			return fmt.Sprintf("%.80q, which outcome cannot give: value %d is a boolean, so 1 or 0", key, i+1)
		}
	}
	return ""
}
