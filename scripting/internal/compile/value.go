package compile

import (
	"math"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A value is what the compiler knows of an expression: its kind, whatever else
// is known before the run, and at most one operand for what is not. A value
// never changes once it has been returned, so paths can share it.
type value struct {
	kind    kind
	operand ir.Operand // each kind says what it means

	number  float64
	text    string
	node    *ir.Node
	table   *lua.LTable
	fn      *function
	parts   []*value
	options []option

	// comparison, if not nil, is what gave a boolean. A branch on the boolean tests
	// that directly, and the instruction that computed the boolean is then unused.
	comparison *comparison
	// loadedFrom, if not nil, is the cell that an integer or a boolean was loaded
	// from, or a choice of cells. See state.go.
	loadedFrom *value
	// asCondition, if not empty, says what a script that tests this integer has most likely misunderstood.
	asCondition string
	// dependsOnPath marks a nil that has been an option of a choice, beside something else.
	dependsOnPath bool
	// tableHasZero marks an absent element of a table in which another element is 0.
	tableHasZero bool
	// madeAt is the compiler's count of steps when it computed a string or a
	// fraction, or made a closure. It is 0 for all else. See carry.go.
	madeAt int
}

// A kind is the type of a value. Each names the fields of value that it uses.
type kind uint8

const (
	kindNil      kind = iota // text, if any, says what has no value
	kindInt                  // operand
	kindBool                 // operand, 0 or 1
	kindFraction             // number: a constant that is no 64-bit integer
	kindString               // text
	kindMessage              // a string with run-time values in it. parts are strings, integers and booleans
	kindTable                // table, made by the top level. text is a name for it
	kindFunc                 // fn
	kindBuiltin              // text is the name of a library function
	kindRecord               // node, which may be the s of function(s). operand is the index of its instance
	kindArray                // the same
	kindCell                 // the same
	kindAbsent               // the nil of a table, named by text, that lacks the run-time index in operand
	kindChoice               // whichever of options has the tag in operand; see merge.go
	kindLost                 // what could not be carried from one turn of a loop to the next; see carry.go
)

// A comparison is a test that a Branch or a Compare can make.
type comparison struct {
	cond ir.Cond
	a, b ir.Operand
}

// result returns whether the comparison holds, if that is known before the run.
func (t comparison) result() (holds, known bool) {
	return t.cond.Holds(t.a.Const, t.b.Const), !t.a.IsReg && !t.b.IsReg
}

// A function is a closure. Two that are equal behave alike.
type function struct {
	tree *ast.FunctionExpr
	// closure holds the upvalues and globals. For a function that compiled code
	// defines, it is the top level's closure in which the definition lies.
	closure *lua.LFunction
	scope   *variable // the locals of compiled code that it can see
}

var (
	nilValue      = &value{kind: kindNil}
	nilOnSomePath = &value{kind: kindNil, dependsOnPath: true}
	lostValue     = &value{kind: kindLost}
	trueValue     = boolean(ir.K(1))
	falseValue    = boolean(ir.K(0))
)

func integer(o ir.Operand) *value { return &value{kind: kindInt, operand: o} }
func boolean(o ir.Operand) *value { return &value{kind: kindBool, operand: o} }
func text(s string) *value        { return &value{kind: kindString, text: s} }

func scalar(o ir.Operand, isBool bool) *value {
	if isBool {
		return boolean(o)
	}
	return integer(o)
}

func knownBool(b bool) *value {
	if b {
		return trueValue
	}
	return falseValue
}

// number returns a Lua number as an integer if it is one, and otherwise as a fraction.
func number(f float64) *value {
	if n, ok := Whole(f); ok {
		return integer(ir.K(n))
	}
	return &value{kind: kindFraction, number: f}
}

// Whole returns a Lua number as a 64-bit integer, if it is one.
func Whole(f float64) (int64, bool) {
	return int64(f), f == math.Trunc(f) && f >= -1<<63 && f < 1<<63
}

// knownNumber returns the value of a number that is known before the run.
func (v *value) knownNumber() (float64, bool) {
	if v.kind == kindInt {
		return float64(v.operand.Const), !v.operand.IsReg
	}
	return v.number, v.kind == kindFraction
}

func (v *value) isNil() bool { return v.kind == kindNil || v.kind == kindAbsent }

func (v *value) isBuiltin(name string) bool { return v.kind == kindBuiltin && v.text == name }

// isLeftOut reports whether a value is a nil that may stand for an optional argument. Any
// other nil is a variable or an entry that never has a value, and is most likely misspelt.
func (v *value) isLeftOut() bool { return v == nilValue || v.kind == kindAbsent || v.dependsOnPath }

// nth returns an item of a list that is padded with nil, as Lua pads arguments and results.
func nth(values []*value, i int) *value {
	if i < len(values) {
		return values[i]
	}
	return nilValue
}
