package compile

import (
	"fmt"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An Error says why a function cannot be compiled.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Helpers are inlined, so a short script can ask for any amount of code and of
// work. These limits are far beyond what anyone writes by hand.
const (
	maxInstructions   = 1 << 19 // in a workload
	instructionsLimit = "524,288 instructions"
	maxSteps          = 1 << 24 // of the compiler's own work, which bounds its time
	stepsLimit        = "16,777,216 compiler steps"

	// refusalSteps is the cost of a refusal, which may have searched every name in
	// the script for a suggestion.
	refusalSteps = 1 << 12
)

// refuse records an error and ends the current path. It returns a value for the
// caller to pass on, which nothing will look at: with no path, the methods of
// compiler emit nothing and refuse nothing. So no caller has an error to check,
// and code that no path reaches is never refused.
//
// The other paths are still compiled, because what they assign may show that a
// refusal inside a loop was premature. See carry.go.
func (c *compiler) refuse(format string, args ...any) *value {
	c.noteError(fmt.Sprintf(format, args...))
	c.block = nil
	return nilValue
}

// noteError is refuse, but lets the path go on.
func (c *compiler) noteError(message string) {
	if c.block == nil {
		return
	}
	c.steps += refusalSteps
	if c.err != nil {
		return
	}
	if calls := c.calls(); len(calls) > 0 {
		if calledOn := calls[len(calls)-1].Line; calledOn != c.line {
			message += fmt.Sprintf(" (in a helper called on line %d)", calledOn)
		}
	}
	c.err = &Error{Line: c.line, Message: message}
}

// spend counts work against the limits, and ends the path if one is passed.
func (c *compiler) spend(steps int) {
	c.steps += steps
	switch {
	case c.block == nil:
	case c.instructions > maxInstructions:
		c.refuse("%s", c.tooLarge(instructionsLimit))
	case c.steps > maxSteps:
		c.refuse("%s", c.tooLarge(stepsLimit))
	}
}

func (c *compiler) tooLarge(limit string) string {
	return c.subject + " is too large to compile once its helpers are inlined: past the limit of " + limit +
		"; call helpers from a loop instead of many times over"
}

// What mistyped is told to want, where it has a hint for that case.
const (
	anInteger = "an integer"
	aBoolean  = "a boolean"
)

// wantInteger returns the operand of a value that must be an integer. role says
// what the value is for, as in "an index".
func (c *compiler) wantInteger(v *value, role string) ir.Operand {
	return c.wantScalar(v, false, role)
}

// wantScalar returns the operand of a value that must be a boolean if isBool is
// set, and otherwise an integer.
func (c *compiler) wantScalar(v *value, isBool bool, role string) ir.Operand {
	wanted, name := kindInt, anInteger
	if isBool {
		wanted, name = kindBool, aBoolean
	}
	checked := c.each(v, func(v *value) *value {
		if v.kind != wanted {
			return c.mistyped(v, role, name)
		}
		return v
	})
	return checked.operand
}

// mistyped ends a path on which a value is not what its role needs.
//
// Most such values are refused. But a nil that depends on the path taken may
// never get here: the script may have tested for it, or know that T[id] exists.
// So that nil fails the run if it does get here, as it would in Lua.
func (c *compiler) mistyped(v *value, role, want string) *value {
	switch {
	case v.kind == kindAbsent:
		c.fail(text(v.text+" has no element "), integer(v.operand))
	case v.kind == kindNil && v.dependsOnPath:
		c.fail(text(fmt.Sprintf("%s must be %s, not nil", role, want)))
	default:
		c.refuse("%s must be %s, not %s%s", role, want, c.describe(v), typeHint(v, want))
	}
	return nilValue
}

// typeHint says how to get from a value to what is wanted, if there is a usual way.
func typeHint(v *value, want string) string {
	switch {
	case v.kind == kindBool && want == anInteger:
		return "; write (b and 1 or 0)"
	case v.kind == kindInt && want == aBoolean:
		return "; compare it: n ~= 0"
	case v.kind == kindArray:
		return "; index it from 1"
	case v.kind == kindRecord && want == anInteger && v.node.Enclosing() != nil:
		return "; to refer to a record, use its index in the array"
	case v.kind == kindFraction && v.number >= 1<<63 && v.number <= 1<<64:
		return "; 64-bit integers are signed, so set the top bit with lab.shl(1, 63), or all of them with -1"
	case v.kind == kindFraction || v.kind == kindString || v.kind == kindMessage:
		return "; compiled code has only 64-bit integers and booleans"
	case v.kind == kindNil && v.text == "":
		return "; give it a value first"
	case v.kind == kindLost:
		return "; make it anew before each use, or keep an integer in the variable instead"
	default:
		return ""
	}
}

// describe names a value in a message. A choice is split before it gets here.
func (c *compiler) describe(v *value) string {
	switch v.kind {
	case kindNil, kindAbsent:
		if v.text != "" {
			return "nil (" + v.text + ")"
		}
		return "nil"
	case kindInt:
		return anInteger
	case kindBool:
		return aBoolean
	case kindFraction:
		return fmt.Sprintf("the number %.14g", v.number)
	case kindString, kindMessage:
		return "a string"
	case kindTable:
		return "a table"
	case kindFunc, kindBuiltin:
		return "a function"
	case kindRecord:
		if v.node == c.Fields.State {
			return "the state"
		}
		return "the record " + v.node.String()
	case kindArray:
		return "the array " + v.node.String()
	case kindCell:
		return fmt.Sprintf("s.%s, %s", c.fieldOf(v).Name, Describe(c.fieldOf(v)))
	case kindLost:
		return "a string, fraction or function that an earlier turn of a loop made"
	default:
		panic(fmt.Sprintf("compile: no description of kind %d", v.kind))
	}
}
