package lua51

import (
	"fmt"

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
	// The letters ask for the source, the line and the function. GetInfo fails
	// only on an unknown letter.
	function, _ := l.GetInfo("Slf", debug, nil)
	fn, _ := function.(*lua.LFunction)
	return frame{Debug: debug, thread: l, fn: fn}
}

// callerAt is frameAt for a level that a script names, as in error("x", 2). It
// does not count the calls that stand for operators, which the script never wrote.
//
// Trap: beyond a tail call, gopher-lua answers with the outermost frame. Lua has
// no frame there.
//
//	local function f() error("x", 2) end local function g() return f() end g()
func callerAt(l *lua.LState, level int) frame {
	f := frameAt(l, 0)
	for realLevel := 1; level > 0; realLevel++ {
		if f.fn == nil || f.What == "tail" || f.What == "main" {
			return frame{}
		}
		f = frameAt(l, realLevel)
		if !isOperator(f.fn) {
			level--
		}
	}
	return f
}

// inScript reports whether f is a call of a function that a script defined.
func (f frame) inScript() bool { return isScriptFunction(f.fn) }

// position returns the prefix of an error raised in f.
func (f frame) position() string {
	if !f.inScript() {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", f.Source, f.CurrentLine)
}

// instruction returns the instruction that f is executing, and the names of its
// operands.
func (f frame) instruction() (instruction, []operand) {
	if !f.inScript() {
		return 0, nil
	}
	pc := f.programCounter()
	return instruction(f.fn.Proto.Code[pc]), infoOf(f.fn.Proto).operands[pc]
}

// programCounter returns the index of the instruction that f is executing.
//
// gopher-lua tells only a frame's line, which it looks up by that index. So for
// the length of one question, each instruction's line is its own index.
func (f frame) programCounter() int {
	proto := f.fn.Proto
	info := infoOf(proto)
	lines := proto.DbgSourcePositions
	for len(info.indexes) < len(lines) {
		info.indexes = append(info.indexes, len(info.indexes))
	}
	answer := *f.Debug
	proto.DbgSourcePositions = info.indexes
	_, _ = f.thread.GetInfo("l", &answer, nil)
	proto.DbgSourcePositions = lines
	return answer.CurrentLine
}

// register returns the value in one of f's registers, which count from 0.
func (f frame) register(n int) lua.LValue {
	_, value := f.thread.GetLocal(f.Debug, n+1)
	return value
}
