// Package lua51 makes gopher-lua a sandbox that gives the answers of Lua 5.1.
//
// It keeps the library's parser, compiler and interpreter, and works around
// their faults in three ways. The syntax tree is rewritten into forms that the
// compiler gets right (mend*.go, patch.go). Every protected call runs on a
// thread of its own, which an error abandons rather than unwinds (this file).
// And the operators and builtins that give other answers, or know no limit,
// are replaced (the other files).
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
	maxCalls     = 20000   // calls in progress on one thread
	maxValues    = 1 << 19 // values on one thread's stack
	maxProtected = 200     // protected calls and coroutines inside one another
)

// A store to t[n] fills the table's array up to n, for any n under this bound,
// and cannot be interrupted. At the library's own bound, one store could take
// more than MaxMemory.
func init() { lua.MaxArrayIndex = 1 << 24 }

// Options configure a [State].
type Options struct {
	Seed  uint64            // of math.random
	Print func(line string) // receives each line of print; nil drops them

	// Rewrite, if not nil, sees each call in the text that is compiled, and
	// returns it or the call to compile in its place. It must not change the
	// call that it is given, which belongs to the tree of [State.Source].
	Rewrite func(call *ast.FuncCallExpr) *ast.FuncCallExpr
}

// State is a sandbox. It is for one goroutine at a time.
//
// Lua code never runs on the embedded thread, which only makes values and
// holds the results of [State.Run]: a Go function that Lua calls must use the
// thread that it is given.
type State struct {
	*lua.LState

	opts      Options
	random    *rand.Rand
	file      string          // of the last Load
	tree      []ast.Stmt      // likewise
	ctx       context.Context // of the Run in progress
	idle      []*lua.LState   // threads whose last call returned
	protected int
	running   *coroutine // nil outside any
	ops       operators
}

// New returns a sandbox with Lua's base, string, table, math and coroutine
// libraries, and the clock functions of os.
func New(opts Options) *State {
	s := &State{opts: opts, random: newRandom(opts.Seed), ctx: context.Background()}
	s.LState = lua.NewState(lua.Options{
		SkipOpenLibs:        true,
		CallStackSize:       maxCalls,
		MinimizeStackMemory: true,
		RegistrySize:        128,
		RegistryGrowStep:    8192,
		RegistryMaxSize:     maxValues,
	})
	s.openLibraries()
	return s
}

// Run calls fn, and leaves that many results (or lua.MultRet) on s's stack.
// When ctx ends the call stops, whatever the script does to catch errors.
// Any error is an [*Error].
func (s *State) Run(ctx context.Context, fn *lua.LFunction, results int, args ...lua.LValue) error {
	outer := s.ctx
	s.ctx = ctx
	th := s.acquire()
	th.Push(fn)
	for _, arg := range args {
		th.Push(arg)
	}
	fault := s.call(th, results)
	s.ctx = outer
	if fault != nil {
		return s.report(th, fault)
	}
	s.release(th, s.LState)
	return nil
}

// acquire returns an empty thread that stops when the Run in progress does.
func (s *State) acquire() *lua.LState {
	var th *lua.LState
	if last := len(s.idle) - 1; last >= 0 {
		th, s.idle = s.idle[last], s.idle[:last]
	} else {
		th, _ = s.NewThread() // s has no context, so there is nothing to cancel
		th.Panic = reword
	}
	th.SetContext(s.ctx)
	return th
}

// release hands th's results to another thread, and keeps th for the next call.
func (s *State) release(th, to *lua.LState) {
	if n := th.GetTop(); n > 0 {
		th.XMoveTo(to, n)
	}
	s.idle = append(s.idle, th)
}

// call calls the function at the bottom of th's stack with the values above it.
//
// After a fault th is never used again, so the variables that closures
// captured on it stay as they were. The library's PCall would detach every
// captured variable of the callers too, or leave those of the callees dangling.
func (s *State) call(th *lua.LState, results int) (fault *lua.ApiError) {
	defer s.catch(th, &fault)
	s.enter()
	th.Call(th.GetTop()-1, results)
	return nil
}

// enter counts a protected call, which must have deferred catch.
func (s *State) enter() {
	if s.protected++; s.protected > maxProtected {
		throw(lua.LString("C stack overflow"))
	}
}

// catch ends a protected call on th, and turns its panic, if any, into a fault.
func (s *State) catch(th *lua.LState, fault **lua.ApiError) {
	s.protected--
	if r := recover(); r != nil {
		*fault = s.faultOf(th, r)
	}
}

// poll stops a long builtin when the Run in progress is cancelled.
func (s *State) poll() {
	if s.ctx.Err() != nil {
		Abort(context.Cause(s.ctx))
	}
}

// reserve stops the script rather than let it make a value of that many bytes.
func reserve(bytes int) {
	if bytes >= MaxMemory {
		Abort(ErrMemory)
	}
}
