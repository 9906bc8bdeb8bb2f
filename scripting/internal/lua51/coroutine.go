package lua51

import (
	"runtime"

	lua "github.com/yuin/gopher-lua"
)

// coroutine is the state of a thread that a script made.
//
// The library can suspend a thread, but then passes the wrong number of values
// to it, mishandles a yield in a tail call, and wipes its stack on an error.
// So a thread is only ever suspended by the glue below, values cross in the
// coroutine's own slice, and a running thread has no Parent, which lets its
// errors through to resume.
type coroutine struct {
	thread  *lua.LState
	resumer *lua.LState
	status  string
	values  []lua.LValue
	// callers is the Go stack above a suspension that no Go function stands in the way of.
	callers [5]uintptr
}

const glue = `
local suspend, resumed, finish = ...
local function yield(...) return resumed(suspend(...)) end
local function main(body) suspend(finish(body(resumed(suspend())))) end
return yield, main`

// coroutines is the coroutine library.
type coroutines struct {
	*State
	main *lua.LFunction
}

func (s *State) openCoroutine() {
	chunk, _, err := s.compile("", glue) // code with no name has no position in errors
	if err == nil {
		err = s.Run(s.ctx, chunk, 2, s.NewFunction(s.suspend), s.NewFunction(s.resumed), s.NewFunction(s.finish))
	}
	if err != nil {
		panic(err)
	}
	c := coroutines{s, s.ToFunction(2)}
	library := s.open("coroutine", builtins{
		"create": func(l *lua.LState) int { return push(l, c.create(l).thread) },
		"status": func(l *lua.LState) int { return push(l, lua.LString(coroutineArg(l).status)) },
		"resume": c.resume, "wrap": c.wrap, "running": c.current,
	})
	library.RawSetString("yield", s.Get(1))
	s.SetTop(0)
}

// coroutineArg finds argument 1's coroutine, which create left in the thread's
// Env: the library reads that only for the functions that it makes.
func coroutineArg(l *lua.LState) *coroutine {
	if th, ok := l.Get(1).(*lua.LState); ok {
		if box, ok := th.Env.Metatable.(*lua.LUserData); ok {
			if co, ok := box.Value.(*coroutine); ok {
				return co
			}
		}
	}
	failArg(l, 1, "coroutine expected")
	return nil
}

func (c coroutines) create(l *lua.LState) *coroutine {
	body, ok := l.Get(1).(*lua.LFunction)
	if !ok || body.IsG {
		failArg(l, 1, "Lua function expected")
	}
	co := &coroutine{thread: c.acquire(), status: "suspended"}
	co.thread.Env = &lua.LTable{Metatable: &lua.LUserData{Value: co}}
	if fault := c.switchTo(l, co, body); fault != nil {
		panic(fault)
	}
	return co
}

// switchTo runs co until it is suspended again.
func (c coroutines) switchTo(l *lua.LState, co *coroutine, start ...lua.LValue) (fault *lua.ApiError) {
	outer := c.running
	if outer != nil {
		outer.status = "normal"
	}
	c.running, co.status, co.resumer = co, "running", l
	defer func() {
		if c.running = outer; outer != nil {
			outer.status = "running"
		}
		if fault != nil {
			co.status = "dead"
		}
	}()
	defer c.catch(co.thread, &fault)
	c.enter()
	co.thread.SetContext(c.ctx)
	c.G.CurrentThread = l
	_, _, _ = l.Resume(co.thread, c.main, start...) // an error panics, and values are in co
	return nil
}

// transfer resumes co with l's arguments from first on. It pushes what co
// yields or returns and counts it, or else returns the error.
func (c coroutines) transfer(l *lua.LState, co *coroutine, first int) (int, lua.LValue) {
	if co.status != "suspended" {
		return 0, lua.LString("cannot resume " + co.status + " coroutine")
	}
	co.take(l, first)
	if fault := c.switchTo(l, co); fault != nil {
		return 0, caught(fault)
	}
	return push(l, co.values...), nil
}

func (co *coroutine) take(l *lua.LState, first int) {
	co.values = co.values[:0]
	for i := first; i <= l.GetTop(); i++ {
		co.values = append(co.values, l.Get(i))
	}
}

func (c coroutines) resume(l *lua.LState) int {
	n, problem := c.transfer(l, coroutineArg(l), 2)
	if problem != nil {
		return push(l, lua.LFalse, problem)
	}
	l.Insert(lua.LTrue, l.GetTop()-n+1)
	return n + 1
}

func (c coroutines) wrap(l *lua.LState) int {
	co := c.create(l)
	return push(l, l.NewFunction(func(l *lua.LState) int {
		n, problem := c.transfer(l, co, 1)
		if text, ok := asString(problem); ok {
			fail(l, "%s", text)
		} else if problem != nil {
			throw(problem)
		}
		return n
	}))
}

func (c coroutines) current(l *lua.LState) int {
	if c.running == nil {
		return push(l, lua.LNil)
	}
	return push(l, c.running.thread)
}

func (s *State) suspend(l *lua.LState) int {
	co := s.running
	var callers [len(co.callers)]uintptr
	runtime.Callers(2, callers[:])
	if co != nil && co.callers[0] == 0 {
		co.callers = callers
	}
	if co == nil || co.thread != l || callers != co.callers {
		throw(lua.LString("attempt to yield across metamethod/C-call boundary"))
	}
	if co.take(l, 1); co.status == "running" {
		co.status = "suspended"
	}
	l.Parent = co.resumer
	return l.Yield()
}

func (s *State) resumed(l *lua.LState) int {
	l.Parent, l.Panic = nil, reword
	return push(l, s.running.values...)
}

func (s *State) finish(l *lua.LState) int {
	s.running.status = "dead"
	return l.GetTop()
}
