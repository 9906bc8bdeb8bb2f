package lua51

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Error is an error that a script did not catch, or whatever else stopped it.
type Error struct {
	File    string
	Line    int // 0 if no line of File was running
	Message string
	cause   error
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

// fail raises an error at the line that called the running builtin.
func fail(l *lua.LState, format string, args ...any) {
	throw(lua.LString(frameAt(l, 1).position() + fmt.Sprintf(format, args...)))
}

// faultOf makes a fault of the panic r on th. One with a Cause must not be caught.
func (s *State) faultOf(th *lua.LState, r any) *lua.ApiError {
	fault, ok := r.(*lua.ApiError)
	switch {
	case ok:
	case r == "lua callstack overflow":
		fault = &lua.ApiError{Object: lua.LString(frameAt(th, 0).position() + "stack overflow")}
	default:
		fault = &lua.ApiError{Cause: fmt.Errorf("panic: %v", r)}
	}
	if fault.Cause == nil {
		fault.Cause = context.Cause(s.ctx)
	}
	if _, placed := fault.Cause.(*Error); fault.Cause != nil && !placed { //nolint:errorlint // a wrapped one has the line of another call
		if line := s.line(th); line > 0 {
			fault.Cause = &Error{s.file, line, fault.Cause.Error(), fault.Cause}
		}
	}
	return fault
}

// report describes the fault that ended a Run on th.
func (s *State) report(th *lua.LState, fault *lua.ApiError) *Error {
	if placed, ok := fault.Cause.(*Error); ok { //nolint:errorlint // as in faultOf
		return placed
	}
	if fault.Cause != nil {
		return &Error{s.file, 0, fault.Cause.Error(), fault.Cause}
	}
	message := s.errorText(fault.Object)
	if rest, ok := strings.CutPrefix(message, s.file+":"); ok {
		digits, rest, _ := strings.Cut(rest, ": ")
		if line, err := strconv.Atoi(digits); err == nil {
			return &Error{s.file, line, rest, nil}
		}
	}
	return &Error{s.file, s.line(th), message, nil}
}

func (s *State) errorText(v lua.LValue) string {
	if text, ok := asString(v); ok {
		return text
	}
	if s.GetMetaField(v, "__tostring") != lua.LNil {
		th := s.acquire()
		th.Push(s.GetMetaField(v, "__tostring"))
		th.Push(v)
		if s.call(th, 1) == nil {
			return ToString(th.Get(1))
		}
	}
	return fmt.Sprintf("(error object is a %s value)", v.Type())
}

// line returns the innermost line of the loaded file that is running on th, or 0.
func (s *State) line(th *lua.LState) int {
	const depth = 100 // each look-up walks the stack from its top
	for level := range depth {
		if f := frameAt(th, level); f.isLua() && f.Source == s.file {
			return f.CurrentLine
		}
	}
	return 0
}
