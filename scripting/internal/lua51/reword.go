package lua51

import (
	"fmt"
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Trap: gopher-lua's run-time errors do not name the variable at fault.
//
//	missing()  --> attempt to call a non-function object
//
// Lua 5.1 says "attempt to call global 'missing' (a nil value)". To say the same,
// the rewriter records the names of each node's operands, patch files them by
// instruction, and this file looks up the instruction that failed.

// operandKind is Lua's word, in a message, for where a value came from.
type operandKind string

const (
	unnamed        operandKind = "" // the result of some other expression
	localOperand   operandKind = "local"
	upvalueOperand operandKind = "upvalue"
	globalOperand  operandKind = "global"
	fieldOperand   operandKind = "field"
	methodOperand  operandKind = "method"
)

// operand names what an operator or a call is applied to.
type operand struct {
	kind  operandKind
	name  string
	table string // for a field, the variable that holds it, if one does
}

// path returns "name" for a global, and "table.name" for anything else.
func (o operand) path() string {
	if o.kind == globalOperand {
		return o.name
	}
	return o.table + "." + o.name
}

// operandAt returns operands[i], or an unnamed operand if there is none.
func operandAt(operands []operand, i int) operand {
	if i >= len(operands) {
		return operand{}
	}
	return operands[i]
}

// callerOperand returns operand i of the instruction that called the running Go
// function.
func callerOperand(l *lua.LState, i int) operand {
	_, operands := frameAt(l, 1).instruction()
	return operandAt(operands, i)
}

// withheld is the part of Lua's standard library that the sandbox leaves out.
var withheld = map[string]bool{
	"io": true, "debug": true, "package": true, "require": true, "module": true, "dofile": true, "loadfile": true,
	"os.execute": true, "os.exit": true, "os.getenv": true, "os.remove": true, "os.rename": true,
	"os.setlocale": true, "os.tmpname": true, "string.dump": true,
}

// arithmeticAction completes "attempt to ..." for any arithmetic operator.
const arithmeticAction = "perform arithmetic on"

// typeErrorMessage words an attempt at an action on a value of the wrong type.
func typeErrorMessage(action, typeName string, o operand) string {
	if o.kind == unnamed {
		return fmt.Sprintf("attempt to %s a %s value", action, typeName)
	}
	message := fmt.Sprintf("attempt to %s %s '%s' (a %s value)", action, o.kind, o.name, typeName)
	if typeName == "nil" && withheld[o.path()] {
		message += ": " + o.path() + " is not available in lab, whose scripts cannot reach files, processes or the environment"
	}
	return message
}

// Misuse describes an attempt at an action on a value of the wrong type, such as
// "attempt to index local 'x' (a number value)".
type Misuse struct {
	Action string // such as "index" or "call"
	Type   string // such as "nil" or "number"
	Kind   string // "global", "local", "upvalue", "field", "method", or "" if the value has no name
	Name   string
}

// These match what typeErrorMessage writes, but for a name that is withheld.
var (
	namedMisuse   = regexp.MustCompile(`^attempt to ([a-z ]+) (global|local|upvalue|field|method) '(.*)' \(a (\w+) value\)$`)
	unnamedMisuse = regexp.MustCompile(`^attempt to ([a-z ]+) a (\w+) value$`)
)

// Misuse returns false for any other error, and for the use of a name that the
// sandbox withholds, such as io, whose message already says all there is to say.
//
// It reads the message, because that is all that is left of an error which a
// script has caught and thrown again.
func (e *Error) Misuse() (Misuse, bool) {
	if match := namedMisuse.FindStringSubmatch(e.Message); match != nil {
		return Misuse{Action: match[1], Kind: match[2], Name: match[3], Type: match[4]}, true
	}
	if match := unnamedMisuse.FindStringSubmatch(e.Message); match != nil {
		return Misuse{Action: match[1], Type: match[2]}, true
	}
	return Misuse{}, false
}

// failOperand throws the type error for argument n of a replaced operator.
func failOperand(l *lua.LState, action string, n int) {
	fail(l, "%s", typeErrorMessage(action, l.Get(n).Type().String(), callerOperand(l, n-1)))
}

// The interpreter's errors are strings, so they are recognised by their text.
var (
	indexError      = regexp.MustCompile(`^attempt to index a non-table object\((\w+)\)`)
	arithmeticError = regexp.MustCompile(`^cannot perform \w+ operation between (\w+) and (\w+)$`)
	comparisonError = regexp.MustCompile(`^attempt to compare (\w+) with (\w+)$`)
)

// raiseReworded is every thread's Panic function. It throws the error on top of
// the stack, in Lua 5.1's words if it is one of the interpreter's.
func raiseReworded(l *lua.LState) {
	thrown := l.Get(-1)
	if text, ok := thrown.(lua.LString); ok {
		thrown = lua.LString(frameAt(l, 0).reword(string(text)))
	}
	throw(thrown)
}

// reword returns Lua's text for an error that was raised in f.
func (f frame) reword(text string) string {
	if !f.inScript() {
		// gopher-lua puts a space after the position, even if that is empty.
		return rewordComparison(strings.TrimPrefix(text, " "))
	}
	message, raisedHere := strings.CutPrefix(text, f.position())
	if !raisedHere {
		return text
	}
	return f.position() + f.rewordMessage(message)
}

// rewordMessage rewords an error of f's current instruction, given without its position.
func (f frame) rewordMessage(message string) string {
	instr, operands := f.instruction()
	first, second := operandAt(operands, 0), operandAt(operands, 1)
	if match := indexError.FindStringSubmatch(message); match != nil {
		if instr.op() == lua.OP_SELF {
			// A method call's operands are the method and then its receiver.
			return typeErrorMessage("index", match[1], second)
		}
		return typeErrorMessage("index", match[1], first)
	}
	if match := arithmeticError.FindStringSubmatch(message); match != nil {
		leftType, rightType := match[1], match[2]
		if leftType == "number" {
			return typeErrorMessage(arithmeticAction, rightType, second)
		}
		return typeErrorMessage(arithmeticAction, leftType, first)
	}
	switch message {
	case "attempt to call a non-function object":
		return typeErrorMessage("call", f.register(instr.a()).Type().String(), first)
	case "__unm undefined":
		return typeErrorMessage(arithmeticAction, f.register(instr.b()).Type().String(), first)
	case "registry overflow":
		return "stack overflow"
	}
	return strings.Replace(rewordComparison(message), "too many recursions in", "loop in", 1)
}

func rewordComparison(message string) string {
	match := comparisonError.FindStringSubmatch(message)
	if match != nil && match[1] == match[2] {
		return "attempt to compare two " + match[1] + " values"
	}
	return message
}
