package scripting

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/model"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// A script is one Lua state, in which a script's top level runs once and the
// hooks of its workloads run afterwards.
type script struct {
	req   runs.Request
	opts  Options
	text  string   // Lua, even where the request holds a litmus test
	lines []string // of text

	lua     *lua51.State
	library *lua.LTable // lab
	scanner outer.Scanner
	views   cellViews
	memory  *memoryLimit
	natives []ir.Native // Options.Funcs, in the order of their names
	random  *rand.Rand  // of lab.random, outside actors
	chance  chance

	// What the top level did.
	topLevel      topLevel
	quietTopLevel bool // it has run before, and has printed then

	// hooks is whose hook is running, or ran last. It is nil during the top level.
	hooks *hookRunner
	// effects are what the hooks of the runs so far may have left behind.
	effects hookEffects

	askedParams map[string]bool // the names given to lab.param
	mentioned   map[string]bool // a cache for mentions
	modelLines  []model.Line    // a cache for timelineLines
}

// A topLevel is what a script's top level left, besides its workloads. There is
// no run yet, so what it counts and records is kept, and added to every run.
type topLevel struct {
	counts  []string
	records []runs.Record
	locals  []string // the names of its variables, for suggestions
	chance  string   // the first source of chance that it called, or ""
}

// labRandomStream keeps lab.random apart from math.random, which has stream 0 of the same seed.
const labRandomStream = 1

func newScript(req runs.Request, text string, opts Options) (*script, error) {
	s := &script{
		req:         req,
		opts:        opts,
		text:        text,
		lines:       splitLines(text),
		memory:      newMemoryLimit(),
		random:      rand.New(rand.NewPCG(req.Seed, labRandomStream)),
		askedParams: map[string]bool{},
	}
	s.lua = lua51.New(lua51.Options{Seed: req.Seed, Print: s.print, Rewrite: s.views.rewrite})
	if err := s.openLibrary(); err != nil {
		return nil, fmt.Errorf("%s: %w", req.File, err)
	}
	return s, nil
}

func (s *script) print(line string) {
	repeated := s.quietTopLevel && s.hooks == nil
	if s.opts.Print != nil && !repeated {
		s.opts.Print(line)
	}
}

// load runs the top level, and calls build with what it returned. Both are under
// the limits of time and memory. The error is ready to print.
func (s *script) load(ctx context.Context, build func(context.Context, *suite) error) error {
	err := s.withinLimits(ctx, "the top level", func(ctx context.Context) error {
		returned, err := s.runTopLevel(ctx)
		if err != nil {
			return err
		}
		return build(ctx, returned)
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return s.present(err)
	}
	return nil
}

func (s *script) runTopLevel(ctx context.Context) (*suite, error) {
	chunk, err := s.lua.Load(s.req.File, s.text)
	if err != nil {
		return nil, s.asMistake(err)
	}
	for _, local := range chunk.Proto.DbgLocals {
		s.topLevel.locals = append(s.topLevel.locals, local.Name)
	}
	if err := s.lua.Run(s.memory.guard(ctx), chunk, 1); err != nil {
		return nil, s.asMistake(err)
	}
	returned := s.lua.Get(-1)
	s.lua.Pop(1)
	s.topLevel.chance = s.chance.take()

	if err := s.checkUndefinedNames(); err != nil {
		return nil, err
	}
	return s.newSuite(returned)
}

// stopGrace is how long stopped Lua gets to say at which line it was. The
// interpreter stops at its next instruction, so only a stuck builtin uses it all.
const stopGrace = 50 * time.Millisecond

// withinLimits calls run, which runs Lua outside the engine, within the limits
// of time and memory. It returns on time even if run is inside a builtin that
// cannot be stopped. what names the code in a message.
func (s *script) withinLimits(ctx context.Context, what string, run func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	endWatch := s.memory.watch(stop)
	defer endWatch()
	stall := cmp.Or(s.req.Settings.Stall, lab.DefaultStall)
	timer := time.AfterFunc(stall, func() {
		stop(fmt.Errorf("%s did not return within the time limit of %v; look for an endless loop, or raise --stall", what, stall))
	})
	defer timer.Stop()

	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return cmp.Or(err, context.Cause(ctx))
	case <-time.After(stopGrace):
		return context.Cause(ctx)
	}
}
