package lua51

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// An error travels up the Go stack as a panic with a *lua.ApiError, which this
// package calls a fault. A fault with no Cause is an ordinary Lua error, whose
// Object a script can catch. A fault with a Cause ends the script: it is a
// cancellation, an Abort or a Go panic, and every pcall raises it again.

// Error is an error that a script did not catch, or whatever else stopped it.
type Error struct {
	File    string
	Line    int // 0 if no line of File was running
	Message string
	// Asserted says that the script raised it on purpose, with assert or error.
	Asserted bool
	cause    error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Unwrap returns the error given to [Abort], the cause of a cancellation, or nil.
func (e *Error) Unwrap() error { return e.cause }

// Abort stops the script from within a Go function that it called. No pcall
// catches it, and [State.Run] returns an error that wraps err.
func Abort(err error) {
	panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: lua.LString(err.Error()), Cause: err})
}

// throw raises v as an error that the script can catch.
func throw(v lua.LValue) {
	panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: v})
}

// asserted is the type of the faults that assert and error raise. gopher-lua has no use of its own for it here.
const asserted = lua.ApiErrorError

func throwAsserted(v lua.LValue) { panic(&lua.ApiError{Type: asserted, Object: v}) }

// fail throws a message that starts with the line that called the running builtin.
func fail(l *lua.LState, format string, args ...any) {
	throw(lua.LString(frameAt(l, 1).position() + fmt.Sprintf(format, args...)))
}

// caughtValue returns the value that a script sees for a fault. If no script may
// catch the fault, it raises it again.
func caughtValue(fault *lua.ApiError) lua.LValue {
	if fault.Cause != nil {
		panic(fault)
	}
	return fault.Object
}

// faultOf makes a fault of the value recovered from a panic on thread.
func (s *State) faultOf(thread *lua.LState, recovered any) *lua.ApiError {
	var fault *lua.ApiError
	if raised, ok := recovered.(*lua.ApiError); ok {
		fault = raised
	} else if recovered == "lua callstack overflow" { // gopher-lua panics with this bare string.
		fault = &lua.ApiError{Object: lua.LString(frameAt(thread, 0).position() + "stack overflow")}
	} else {
		fault = &lua.ApiError{Cause: fmt.Errorf("panic: %v", recovered)}
	}

	// Trap: gopher-lua raises a cancellation as an ordinary error, which pcall
	// swallows. So once the context has ended, no error can be caught.
	//
	//	while true do pcall(function() while true do end end) end
	if fault.Cause == nil {
		fault.Cause = context.Cause(s.ctx)
	}

	// The innermost thread that knows a line of the script gives the cause its place.
	if fault.Cause != nil && placedCause(fault) == nil {
		if line := s.runningLine(thread); line > 0 {
			fault.Cause = s.errorAt(line, fault.Cause)
		}
	}
	return fault
}

// placedCause returns a fault's cause if it already has its line, or else nil.
func placedCause(fault *lua.ApiError) *Error {
	placed, _ := fault.Cause.(*Error) //nolint:errorlint // A wrapped Error has the line of another call.
	return placed
}

func (s *State) errorAt(line int, cause error) *Error {
	return &Error{File: s.file, Line: line, Message: cause.Error(), cause: cause}
}

// uncaughtError describes the fault that ended a Run on thread.
func (s *State) uncaughtError(thread *lua.LState, fault *lua.ApiError) *Error {
	if placed := placedCause(fault); placed != nil {
		return placed
	}
	if fault.Cause != nil {
		return s.errorAt(0, fault.Cause)
	}
	message := s.errorText(fault.Object)
	line, rest, ok := s.cutPosition(message)
	if !ok {
		line, rest = s.runningLine(thread), message
	}
	return &Error{File: s.file, Line: line, Message: rest, Asserted: fault.Type == asserted}
}

// cutPosition takes "file:line: " off the front of a message, if it names the
// loaded file. A Lua error is only a string, and has its position nowhere else.
func (s *State) cutPosition(message string) (line int, rest string, ok bool) {
	rest, ok = strings.CutPrefix(message, s.file+":")
	if !ok {
		return 0, "", false
	}
	digits, rest, _ := strings.Cut(rest, ": ")
	line, err := strconv.Atoi(digits)
	return line, rest, err == nil
}

// errorText returns the message for a thrown value, which may be of any type.
func (s *State) errorText(thrown lua.LValue) string {
	if text, ok := asString(thrown); ok {
		return text
	}
	if handler := s.GetMetaField(thrown, "__tostring"); handler != lua.LNil {
		thread := s.acquireThread()
		push(thread, handler, thrown)
		fault := s.protectedCall(thread, 1)
		if fault == nil {
			return ToString(thread.Get(1))
		}
	}
	return fmt.Sprintf("(error object is a %s value)", thrown.Type())
}

// runningLine returns the innermost line of the loaded file that is running on
// thread, or 0.
func (s *State) runningLine(thread *lua.LState) int {
	// Each look-up walks the stack from its top, so searching all of a deep stack
	// would take quadratic time.
	const maxLevels = 100
	for level := range maxLevels {
		f := frameAt(thread, level)
		if f.inScript() && f.Source == s.file {
			return f.CurrentLine
		}
	}
	return 0
}
