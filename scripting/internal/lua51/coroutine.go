package lua51

import (
	"runtime"

	lua "github.com/yuin/gopher-lua"
)

// Trap: gopher-lua can suspend and resume a thread, but it passes the wrong number
// of values to it, mishandles a yield in a tail call, and wipes the thread's stack
// on an error.
//
//	local f = coroutine.wrap(function() return coroutine.yield() end) f() return f(2)  --> an error
//
// So this file uses its Resume and Yield only to switch stacks, under three rules:
//   - A thread is suspended only by the Lua code in coroutineGlue, never in a tail
//     call. Even a coroutine that has returned is left suspended.
//   - Values cross in coroutine.values, not on the stacks.
//   - A thread has a Parent only while it is being suspended or is resumed. While
//     it has none, gopher-lua lets its errors through to switchTo.

// coroutineGlue takes the three builtins at the end of this file. It returns
// coroutine.yield, and the function that every coroutine's thread runs. That one
// suspends itself at once, so the first resume is like any other.
const coroutineGlue = `
local suspend, resumed, finish = ...
local function yield(...) return resumed(suspend(...)) end
local function main(body) suspend(finish(body(resumed(suspend())))) end
return yield, main`

// coroutineStatus is an answer of coroutine.status.
type coroutineStatus string

const (
	statusSuspended coroutineStatus = "suspended"
	statusRunning   coroutineStatus = "running"
	statusNormal    coroutineStatus = "normal" // It has resumed another.
	statusDead      coroutineStatus = "dead"
)

// coroutine is the state of a thread that a script made.
type coroutine struct {
	thread  *lua.LState
	resumer *lua.LState
	status  coroutineStatus

	// values are on their way into or out of the coroutine.
	values []lua.LValue

	// yieldStack is the Go stack at the coroutine's first suspension.
	yieldStack goStack
}

// goStack is the top of the Go stack under a builtin. It is deep enough to get
// past the interpreter's loop, and show what entered it: Resume, or a call from Go.
type goStack [5]uintptr

// coroutineLibrary has the builtins of the table coroutine.
type coroutineLibrary struct {
	state *State
	main  *lua.LFunction // from coroutineGlue
}

func (s *State) openCoroutine() {
	glue, _, err := s.compile("", coroutineGlue)
	if err != nil {
		panic(err)
	}
	err = s.Run(s.ctx, glue, 2, s.NewFunction(s.glueSuspend), s.NewFunction(s.glueResumed), s.NewFunction(s.glueFinish))
	if err != nil {
		panic(err)
	}
	yield := s.Get(1)
	lib := coroutineLibrary{state: s, main: s.ToFunction(2)}
	s.SetTop(0)

	table := s.openLibrary("coroutine", builtins{
		"create":  lib.create,
		"resume":  lib.resume,
		"running": lib.running,
		"status":  lib.status,
		"wrap":    lib.wrap,
	})
	table.RawSetString("yield", yield)
}

// newCoroutine returns a suspended coroutine for the function in argument 1.
func (lib coroutineLibrary) newCoroutine(l *lua.LState) *coroutine {
	body, ok := l.Get(1).(*lua.LFunction)
	if !ok || body.IsG {
		failArg(l, 1, "Lua function expected")
	}
	co := &coroutine{thread: lib.state.acquireThread(), status: statusSuspended}
	// A script holds only the thread, which has no field for our own data. Its Env
	// will do: gopher-lua reads that only for the functions that it makes.
	co.thread.Env = &lua.LTable{Metatable: &lua.LUserData{Value: co}}
	fault := lib.switchTo(l, co, body)
	if fault != nil {
		panic(fault)
	}
	return co
}

// coroutineArg returns the coroutine that newCoroutine left in a thread's Env.
func coroutineArg(l *lua.LState, n int) *coroutine {
	if thread, ok := l.Get(n).(*lua.LState); ok {
		if co, ok := userDataValue[*coroutine](thread.Env.Metatable); ok {
			return co
		}
	}
	failArg(l, n, "coroutine expected")
	return nil
}

// switchTo runs co until it is suspended again. The first time, mainArgs are the
// arguments of the glue's main.
func (lib coroutineLibrary) switchTo(l *lua.LState, co *coroutine, mainArgs ...lua.LValue) (fault *lua.ApiError) {
	s := lib.state
	outer := s.running
	if outer != nil {
		outer.status = statusNormal
	}
	s.running = co
	co.status = statusRunning
	co.resumer = l
	defer func() {
		s.running = outer
		if outer != nil {
			outer.status = statusRunning
		}
		if fault != nil {
			co.status = statusDead
		}
	}()

	defer s.leaveProtected(co.thread, &fault)
	s.enterProtected()
	co.thread.SetContext(s.ctx)
	// Resume refuses the thread that it takes for the current one. That record may
	// be stale, and name an idle thread that has since been reused for co.
	s.G.CurrentThread = l
	// Resume's results are of no use: an error panics, and values are in co.
	_, _, _ = l.Resume(co.thread, lib.main, mainArgs...)
	return nil
}

// resumeWithArgs resumes co with l's arguments from firstArg on. What co yields or
// returns is then in co.values. Its result is like that of [State.try].
func (lib coroutineLibrary) resumeWithArgs(l *lua.LState, co *coroutine, firstArg int) (thrown lua.LValue) {
	if co.status != statusSuspended {
		return lua.LString("cannot resume " + co.status + " coroutine")
	}
	co.setValues(l, firstArg)
	fault := lib.switchTo(l, co)
	if fault != nil {
		return caughtValue(fault)
	}
	return nil
}

// setValues copies l's arguments from firstArg on.
func (co *coroutine) setValues(l *lua.LState, firstArg int) {
	co.values = co.values[:0]
	for i := firstArg; i <= l.GetTop(); i++ {
		co.values = append(co.values, l.Get(i))
	}
}

func (lib coroutineLibrary) create(l *lua.LState) int { return push(l, lib.newCoroutine(l).thread) }

func (lib coroutineLibrary) status(l *lua.LState) int {
	return push(l, lua.LString(coroutineArg(l, 1).status))
}

func (lib coroutineLibrary) resume(l *lua.LState) int {
	co := coroutineArg(l, 1)
	thrown := lib.resumeWithArgs(l, co, 2)
	if thrown != nil {
		return push(l, lua.LFalse, thrown)
	}
	l.Push(lua.LTrue)
	return 1 + push(l, co.values...)
}

func (lib coroutineLibrary) wrap(l *lua.LState) int {
	co := lib.newCoroutine(l)
	resume := func(l *lua.LState) int {
		thrown := lib.resumeWithArgs(l, co, 1)
		if thrown == nil {
			return push(l, co.values...)
		}
		if text, ok := asString(thrown); ok {
			fail(l, "%s", text) // Lua adds the caller's position to a message.
		}
		throw(thrown)
		return 0
	}
	return push(l, l.NewFunction(resume))
}

func (lib coroutineLibrary) running(l *lua.LState) int {
	if lib.state.running == nil {
		return push(l, lua.LNil)
	}
	return push(l, lib.state.running.thread)
}

// glueSuspend hands its arguments to the resumer, and suspends the running coroutine.
//
// As in Lua 5.1, a coroutine cannot yield from a function that Go called, such as
// a metamethod or a sort's comparison, because the Go frames would be lost.
// gopher-lua does not check. But the first suspension comes straight from the
// glue's main, so any later one is legal if it has the same Go stack.
func (s *State) glueSuspend(l *lua.LState) int {
	co := s.running
	var stack goStack
	runtime.Callers(2, stack[:])
	if co != nil && co.yieldStack == (goStack{}) {
		co.yieldStack = stack
	}
	// Inside a pcall, l is the thread of that call and not the coroutine's.
	canYield := co != nil && co.thread == l && stack == co.yieldStack
	if !canYield {
		throw(lua.LString("attempt to yield across metamethod/C-call boundary"))
	}
	co.setValues(l, 1)
	if co.status != statusDead {
		co.status = statusSuspended
	}
	l.Parent = co.resumer
	return l.Yield()
}

// glueResumed returns the values that the running coroutine was resumed with. It
// also undoes what Resume set on the thread.
func (s *State) glueResumed(l *lua.LState) int {
	l.Parent = nil
	l.Panic = raiseReworded
	return push(l, s.running.values...)
}

// glueFinish records that the running coroutine's body has returned. It returns
// its own arguments, which are the body's results.
func (s *State) glueFinish(l *lua.LState) int {
	s.running.status = statusDead
	return l.GetTop()
}
