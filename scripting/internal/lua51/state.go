package lua51

import (
	"context"
	"errors"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// MaxMemory is the limit on a script's memory, in bytes.
const MaxMemory = 1 << 30

// ErrMemory stops a script whose builtin or operator would exceed [MaxMemory].
var ErrMemory = errors.New("the script needs more than its memory limit of 1 GiB")

const (
	// maxCalls is how many calls may be in progress on one thread, as in Lua 5.1.
	maxCalls = 20000

	// maxProtectedCalls is how many protected calls and coroutines may be inside
	// one another. Each takes Go stack, and Lua 5.1 has the same limit on C calls.
	maxProtectedCalls = 200

	// A thread's value stack starts small, because every coroutine has one. It
	// grows in large steps, because each step copies it. The maximum gives each of
	// maxCalls calls 26 values.
	initialStackValues = 128
	stackGrowthValues  = 8192
	maxStackValues     = 1 << 19

	// stepsPerCancelCheck is how many cheap steps a builtin takes between looks at
	// its context: enough to hide the cost of looking, and too few to be noticed.
	stepsPerCancelCheck = 1 << 12
)

func init() {
	// Trap: a store to t[n] fills the table's array up to n, for any n under this
	// bound, and a context cannot stop it. At gopher-lua's own bound of 2^26, one
	// store could take more than MaxMemory.
	//
	//	t[6e7] = 1
	lua.MaxArrayIndex = 1 << 24
}

// Options configure a [State].
type Options struct {
	// Seed seeds math.random.
	Seed uint64

	// Print receives each line of print. If it is nil, the lines are dropped.
	Print func(line string)

	// Rewrite, if not nil, sees each call in the text that is compiled, and
	// returns it or the call to compile in its place. It must not change the
	// call that it is given, which belongs to the tree of [State.Source].
	Rewrite func(call *ast.FuncCallExpr) *ast.FuncCallExpr
}

// State is a sandbox. Like gopher-lua's states and tables, it is for one
// goroutine at a time.
//
// Lua code never runs on the embedded thread, which only makes values and
// holds the results of [State.Run]: a Go function that Lua calls must use the
// thread that it is given.
type State struct {
	*lua.LState

	opts      Options
	random    *rand.Rand
	operators operators

	// These describe the last Load.
	file string
	tree []ast.Stmt

	// These describe the Run in progress.
	ctx            context.Context
	protectedCalls int        // how many are inside one another
	running        *coroutine // nil outside any coroutine

	idleThreads []*lua.LState // threads whose last call returned, for reuse
}

// New returns a sandbox with Lua's base, string, table, math and coroutine
// libraries, and the clock functions of os.
func New(opts Options) *State {
	s := &State{opts: opts, random: newRandom(opts.Seed), ctx: context.Background()}
	s.LState = lua.NewState(lua.Options{
		// Trap: gopher-lua's base library reaches the file system.
		//
		//	dofile("other.lua")
		SkipOpenLibs:        true,
		CallStackSize:       maxCalls,
		MinimizeStackMemory: true,
		RegistrySize:        initialStackValues,
		RegistryGrowStep:    stackGrowthValues,
		RegistryMaxSize:     maxStackValues,
	})
	s.openLibraries()
	return s
}

// Run calls fn, and leaves that many results (or lua.MultRet) on s's stack.
// When ctx ends the call stops, whatever the script does to catch errors.
// Any error is an [*Error].
func (s *State) Run(ctx context.Context, fn *lua.LFunction, results int, args ...lua.LValue) error {
	outerCtx := s.ctx
	s.ctx = ctx
	thread := s.acquireThread()
	thread.Push(fn)
	push(thread, args...)
	fault := s.protectedCall(thread, results)
	s.ctx = outerCtx
	if fault != nil {
		return s.uncaughtError(thread, fault)
	}
	s.releaseThread(thread, s.LState)
	return nil
}

// acquireThread returns an empty thread that stops when the Run in progress does.
func (s *State) acquireThread() *lua.LState {
	var thread *lua.LState
	if last := len(s.idleThreads) - 1; last >= 0 {
		thread = s.idleThreads[last]
		s.idleThreads = s.idleThreads[:last]
	} else {
		thread, _ = s.NewThread() // s has no context, so the cancel function is nil.
		thread.Panic = raiseReworded
	}
	thread.SetContext(s.ctx)
	return thread
}

// releaseThread moves a thread's results to its caller, and keeps it for reuse.
func (s *State) releaseThread(thread, caller *lua.LState) {
	if n := thread.GetTop(); n > 0 {
		thread.XMoveTo(caller, n)
	}
	s.idleThreads = append(s.idleThreads, thread)
}

// protectedCall calls the function at the bottom of thread's stack with the
// values above it. After a fault the thread must never be used again.
//
// Trap: when gopher-lua's PCall catches an error, it detaches the callers'
// upvalues from their variables, or leaves those of the callees dangling.
//
//	local n = 0 local function get() return n end pcall(error) n = 5 return get()  --> 0
//	local f xpcall(function() local v = 7 f = function() return v end error() end, type) return f()  --> not 7
//
// So every protected call has a thread of its own, which an error abandons
// rather than unwinds. The variables that closures captured stay as they were.
func (s *State) protectedCall(thread *lua.LState, results int) (fault *lua.ApiError) {
	defer s.leaveProtected(thread, &fault)
	s.enterProtected()
	thread.Call(thread.GetTop()-1, results)
	return nil
}

// enterProtected counts a protected call, which must have deferred leaveProtected.
func (s *State) enterProtected() {
	s.protectedCalls++
	if s.protectedCalls > maxProtectedCalls {
		throw(lua.LString("C stack overflow"))
	}
}

// leaveProtected ends a protected call, and turns its panic, if any, into a fault.
func (s *State) leaveProtected(thread *lua.LState, fault **lua.ApiError) {
	s.protectedCalls--
	recovered := recover()
	if recovered != nil {
		*fault = s.faultOf(thread, recovered)
	}
}

// checkCancelled stops the script if the Run in progress has been cancelled.
//
// Trap: the interpreter looks at its context only between instructions, so a
// builtin that can run for long has to look for itself.
//
//	("a"):rep(50):find(("a*"):rep(50) .. "b")
func (s *State) checkCancelled() {
	if s.ctx.Err() != nil {
		Abort(context.Cause(s.ctx))
	}
}

// checkSize stops the script rather than let it make a value of that many bytes.
//
// Trap: nothing can interrupt one huge allocation, and gopher-lua's own memory
// limit, SetMx, calls os.Exit.
//
//	("x"):rep(2^40)
func checkSize(bytes int) {
	if bytes >= MaxMemory {
		Abort(ErrMemory)
	}
}
