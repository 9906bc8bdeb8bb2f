package compile

import (
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A kind is the type of a value. Only integers and booleans exist at run time.
type kind uint8

const (
	kindNil kind = iota
	kindInt
	kindBool
	kindFraction // a constant number that is no 64-bit integer
	kindString
	kindMessage // a string with run-time values in it
	kindTable
	kindFunc
	kindBuiltin
	kindState
	kindArray
	kindCell
	kindChoice // one of several values of unlike kinds or identities, picked at run time
	kindAbsent // the nil of a constant table that lacks a run-time index
)

// A value is what the compiler knows of an expression. It never changes.
type value struct {
	kind kind
	// operand is an integer or a boolean, the index of a cell or of an absent
	// element, or the position of the option that a choice takes.
	operand ir.Operand
	number  float64 // of a fraction
	text    string  // a string; or the name of a builtin, a table or an absent element's table
	field   int
	table   *lua.LTable
	fn      *function

	test    *comparison // that gave a boolean, so that a branch can use it directly
	origin  *origin     // of a value just as it was loaded
	options []*value
	parts   []*value // of a message: strings, integers and booleans
}

type comparison struct {
	cond ir.Cond
	a, b ir.Operand
}

// An origin lets s.count stand for its cell, as in s.count:add(1), however
// many locals and parameters it has passed through.
type origin struct {
	cell  *value
	loads []ir.Reg
}

// A function is a closure made by the top level, or by code being compiled.
type function struct {
	tree    *ast.FunctionExpr
	closure *lua.LFunction // itself, or the one that it lies in
	scope   *variable
}

var (
	nilValue   = &value{}
	stateValue = &value{kind: kindState}
	trueValue  = boolean(ir.K(1))
	falseValue = boolean(ir.K(0))
)

func integer(o ir.Operand) *value { return &value{kind: kindInt, operand: o} }
func boolean(o ir.Operand) *value { return &value{kind: kindBool, operand: o} }
func text(s string) *value        { return &value{kind: kindString, text: s} }

func truth(b bool) *value {
	if b {
		return trueValue
	}
	return falseValue
}

func scalar(o ir.Operand, isBool bool) *value {
	if isBool {
		return boolean(o)
	}
	return integer(o)
}

// Whole returns a Lua number as a 64-bit integer, if it is one.
func Whole(f float64) (int64, bool) {
	return int64(f), f == math.Trunc(f) && f >= -1<<63 && f < 1<<63
}

func number(f float64) *value {
	if n, ok := Whole(f); ok {
		return integer(ir.K(n))
	}
	return &value{kind: kindFraction, number: f}
}

// constant returns the value of a number that is known before the run.
func (v *value) constant() (float64, bool) {
	if v.kind == kindInt {
		return float64(v.operand.Const), !v.operand.IsReg
	}
	return v.number, v.kind == kindFraction
}

// An identity is equal for values that one option of a choice can stand for.
type identity struct {
	kind   kind
	number float64
	text   string
	field  int
	table  *lua.LTable
	fn     function
	unique *value
}

func (v *value) identity() identity {
	id := identity{kind: v.kind, number: v.number, field: v.field, table: v.table}
	switch v.kind {
	case kindString, kindBuiltin, kindAbsent:
		id.text = v.text
	case kindFunc:
		id.fn = *v.fn
	case kindMessage, kindChoice:
		id.unique = v
	}
	return id
}

func (c *compiler) describe(v *value) string {
	switch v.kind {
	case kindFraction:
		return fmt.Sprintf("the number %.14g", v.number)
	case kindArray:
		return fmt.Sprintf("the array s.%s", c.Fields.List[v.field].Name)
	case kindCell:
		f := &c.Fields.List[v.field]
		return fmt.Sprintf("s.%s, %s", f.Name, Describe(f))
	case kindNil, kindAbsent:
		if v.text != "" {
			return "nil (" + v.text + ")"
		}
		return "nil"
	}
	return map[kind]string{
		kindInt: "an integer", kindBool: "a boolean", kindString: "a string", kindMessage: "a string",
		kindTable: "a table", kindFunc: "a function", kindBuiltin: "a function", kindState: "the state",
		kindChoice: "a value whose type depends on the path taken",
	}[v.kind]
}

// mistyped refuses a value that is not what a role needs. An absent element
// may never be met, so it fails the run instead.
func (c *compiler) mistyped(v *value, role, want string) *value {
	if v.kind == kindAbsent {
		c.fail(text(v.text+" has no element "), integer(v.operand))
		return nilValue
	}
	hint := ""
	switch {
	case v.kind == kindBool && want == "an integer":
		hint = "; write (b and 1 or 0)"
	case v.kind == kindInt && want == "a boolean":
		hint = "; compare it: n ~= 0"
	case v.kind == kindArray:
		hint = "; index it from 1"
	case v.kind == kindFraction || v.kind == kindString || v.kind == kindMessage:
		hint = "; compiled code has only 64-bit integers and booleans"
	case v.kind == kindNil && v.text == "":
		hint = "; give it a value on every path"
	}
	return c.refuse("%s must be %s, not %s%s", role, want, c.describe(v), hint)
}

func (c *compiler) integer(v *value, role string) ir.Operand { return c.scalar(v, false, role) }

// scalar returns the operand of a value that must be an integer, or a boolean.
func (c *compiler) scalar(v *value, isBool bool, role string) ir.Operand {
	want, name := kindInt, "an integer"
	if isBool {
		want, name = kindBool, "a boolean"
	}
	return c.each(v, func(v *value) *value {
		if v.kind != want {
			return c.mistyped(v, role, name)
		}
		return v
	}).operand
}
