package lua51

import (
	"fmt"
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// frame is a call in progress. Its zero value stands for none.
type frame struct {
	*lua.Debug
	thread *lua.LState
	fn     *lua.LFunction
}

// frameAt returns the call at that level of l's stack; 0 is the running one.
func frameAt(l *lua.LState, level int) frame {
	debug, ok := l.GetStack(level)
	if !ok {
		return frame{}
	}
	v, _ := l.GetInfo("Slf", debug, nil) // it fails only on an unknown letter
	fn, _ := v.(*lua.LFunction)
	return frame{debug, l, fn}
}

// callerAt is frameAt for a level that a script names. It returns no frame
// beyond a tail call, where the library would answer with the outermost one.
func callerAt(l *lua.LState, level int) frame {
	f := frameAt(l, 0)
	for inner := 1; inner <= level; inner++ {
		if f.fn == nil || f.What == "tail" || f.What == "main" {
			return frame{}
		}
		if f = frameAt(l, inner); f.fn != nil && f.fn.Env == nil { // see newOperator
			level++
		}
	}
	return f
}

func (f frame) isLua() bool { return f.fn != nil && !f.fn.IsG && f.Source != "" }

// position returns the prefix of an error raised in f.
func (f frame) position() string {
	if !f.isLua() {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", f.Source, f.CurrentLine)
}

// instruction returns the instruction that f is executing, and what it operates on.
func (f frame) instruction() (instruction, []operand) {
	if !f.isLua() {
		return 0, nil
	}
	// The library tells a frame's line but not its program counter, so for
	// one question each instruction's line is its own index.
	proto := f.fn.Proto
	info, lines := infoOf(proto), proto.DbgSourcePositions
	for len(info.indexes) < len(lines) {
		info.indexes = append(info.indexes, len(info.indexes))
	}
	at := *f.Debug
	proto.DbgSourcePositions = info.indexes
	_, _ = f.thread.GetInfo("l", &at, nil)
	proto.DbgSourcePositions = lines
	return instruction(proto.Code[at.CurrentLine]), info.operands[at.CurrentLine]
}

// register returns the value in one of f's registers.
func (f frame) register(n int) lua.LValue {
	_, v := f.thread.GetLocal(f.Debug, n+1)
	return v
}

// operand names what an operator or a call is applied to, as Lua's messages
// do. Its zero value stands for the result of some other expression.
type operand struct {
	kind  string // local, upvalue, global, field or method
	name  string
	owner string // the global that holds a field
}

var withheld = map[string]bool{
	"io": true, "debug": true, "package": true, "require": true, "module": true, "dofile": true, "loadfile": true,
	"os.execute": true, "os.exit": true, "os.getenv": true, "os.remove": true, "os.rename": true,
	"os.setlocale": true, "os.tmpname": true, "string.dump": true,
}

// misuse words the error of applying an action to operand i, of the wrong type.
func misuse(action, typeName string, operands []operand, i int) string {
	if i >= len(operands) || operands[i].kind == "" {
		return fmt.Sprintf("attempt to %s a %s value", action, typeName)
	}
	o := operands[i]
	message := fmt.Sprintf("attempt to %s %s '%s' (a %s value)", action, o.kind, o.name, typeName)
	path := o.name
	if o.kind != "global" {
		path = o.owner + "." + o.name
	}
	if typeName == "nil" && withheld[path] {
		message += ": " + path + " is not available in lab, whose scripts cannot reach files, processes or the environment"
	}
	return message
}

// failOperand raises misuse from within a replaced operator.
func failOperand(l *lua.LState, action string, v lua.LValue, i int) {
	_, operands := frameAt(l, 1).instruction()
	fail(l, "%s", misuse(action, v.Type().String(), operands, i))
}

var (
	indexFault      = regexp.MustCompile(`^attempt to index a non-table object\((\w+)\)`)
	arithmeticFault = regexp.MustCompile(`^cannot perform \w+ operation between (\w+) and (\w+)$`)
	compareFault    = regexp.MustCompile(`^attempt to compare (\w+) with (\w+)$`)
)

// reword is every thread's Panic. It raises the error on top of the stack,
// in Lua 5.1's words if it is one of the interpreter's.
func reword(l *lua.LState) {
	text, ok := l.Get(-1).(lua.LString)
	if !ok {
		throw(l.Get(-1))
	}
	f := frameAt(l, 0)
	if !f.isLua() { // the space follows a position, even if there is none
		throw(lua.LString(rewordComparison(strings.TrimPrefix(string(text), " "))))
	}
	if message, ok := strings.CutPrefix(string(text), f.position()); ok {
		text = lua.LString(f.position() + f.reword(message))
	}
	throw(text)
}

func (f frame) reword(message string) string {
	in, operands := f.instruction()
	if m := indexFault.FindStringSubmatch(message); m != nil {
		if in.op() == lua.OP_SELF { // a method call's operands are the method, then its receiver
			return misuse("index", m[1], operands, 1)
		}
		return misuse("index", m[1], operands, 0)
	}
	if m := arithmeticFault.FindStringSubmatch(message); m != nil {
		if m[1] == "number" {
			return misuse(arithmetic, m[2], operands, 1)
		}
		return misuse(arithmetic, m[1], operands, 0)
	}
	switch message {
	case "attempt to call a non-function object":
		return misuse("call", f.register(in.a()).Type().String(), operands, 0)
	case "__unm undefined":
		return misuse(arithmetic, f.register(in.b()).Type().String(), operands, 0)
	case "registry overflow":
		return "stack overflow"
	}
	return strings.Replace(rewordComparison(message), "too many recursions in", "loop in", 1)
}

func rewordComparison(message string) string {
	if m := compareFault.FindStringSubmatch(message); m != nil && m[1] == m[2] {
		return "attempt to compare two " + m[1] + " values"
	}
	return message
}
