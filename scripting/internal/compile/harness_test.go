package compile

// The tests run a function twice: as Lua, on a state of proxies, and as IR, on a
// small interpreter. Each run leaves a trace, and the two must be equal.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

var testFields = []ir.Field{
	{Name: "x", Len: 1, Init: 3},
	{Name: "y", Len: 1, Init: -8},
	{Name: "flag", Len: 1, Bool: true},
	{Name: "v", Kind: ir.Volatile, Len: 1, Init: 5},
	{Name: "a", Array: true, Len: 3, Init: 2},
	{Name: "n", Kind: ir.Atomic, Len: 1, Init: 1},
	{Name: "counts", Kind: ir.Atomic, Array: true, Len: 3},
	{Name: "mu", Kind: ir.Mutex, Len: 1},
	{Name: "locks", Kind: ir.Mutex, Array: true, Len: 3},
}

// A script is a top level that has run, and the function that it returned.
type script struct {
	lua  *lua51.State
	unit *Unit
	fn   *lua.LFunction
}

func loadScript(t testing.TB, source string) *script {
	t.Helper()
	state := lua51.New(lua51.Options{})
	library := state.NewTable()
	for _, name := range []string{"increment", "fence", "yield", "spin", "random", "sleep", "count"} {
		library.RawSetString(name, state.NewFunction(func(*lua.LState) int { panic("lab." + name + " is only for compiling") }))
	}
	state.SetGlobal("lab", library)

	unit := &Unit{Fields: NewFields(testFields), Source: state.Source, Builtins: map[*lua.LFunction]string{}}
	for prefix, table := range map[string]lua.LValue{"": state.G.Global, "lab.": library, "math.": state.GetGlobal("math")} {
		table.(*lua.LTable).ForEach(func(name, v lua.LValue) {
			if fn, ok := v.(*lua.LFunction); ok {
				unit.Builtins[fn] = prefix + name.String()
			}
		})
	}
	chunk, err := state.Load("test.lua", source)
	if err == nil {
		err = state.Run(t.Context(), chunk, 1)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, numbered(source))
	}
	return &script{lua: state, unit: unit, fn: state.Get(-1).(*lua.LFunction)}
}

// compileActor compiles the function that a script returns, and checks the invariants of its code.
func compileActor(t testing.TB, source string) (*script, ir.Func) {
	t.Helper()
	s := loadScript(t, source)
	fn, err := s.unit.Actor(s.fn)
	if err == nil {
		err = checkInvariants(fn, strings.Count(source, "\n")+1)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, numbered(source))
	}
	return s, fn
}

func numbered(source string) string {
	var listing strings.Builder
	for i, line := range strings.Split(source, "\n") {
		fmt.Fprintf(&listing, "%3d  %s\n", i+1, line)
	}
	return listing.String()
}

// checkInvariants checks what an ir.Func promises to the VM and the model.
func checkInvariants(fn ir.Func, lines int) error {
	inScript := func(line int) bool { return 1 <= line && line <= lines }
	for pc := range fn.Code {
		in := &fn.Code[pc]
		var fault string
		switch {
		case slices.ContainsFunc(fn.Next(pc), func(next int) bool { return next >= len(fn.Code) }):
			fault = "runs off the end"
		case slices.Contains(in.Writes(), ir.ID):
			fault = "writes id"
		case slices.ContainsFunc(slices.Concat(in.Reads(), in.Writes()), func(r ir.Reg) bool { return int(r) >= fn.Regs }):
			fault = "uses a register that the function lacks"
		case in.Op.HasOK() && in.Dst == in.OK:
			fault = "writes one register twice"
		case in.Op.HasCell() && !testFields[in.Field].Array && in.Index != ir.K(1):
			fault = "indexes a field that is no array"
		case !inScript(in.Line) || slices.ContainsFunc(in.Calls, func(call ir.CallSite) bool { return !inScript(call.Line) }):
			fault = "has a line outside the script"
		default:
			continue
		}
		return fmt.Errorf("instruction %d %s: %+v", pc, fault, *in)
	}
	live := fn.Live()
	for reg := ir.ID + 1; int(reg) < fn.Regs; reg++ {
		if live.At(0, reg) {
			return fmt.Errorf("register %d is read before it is written", reg)
		}
	}
	return nil
}

// A memory is a state that records each access to it.
type memory struct {
	cells [][]int64
	trace []string
}

func newMemory() *memory {
	m := &memory{}
	for _, field := range testFields {
		m.cells = append(m.cells, slices.Repeat([]int64{field.Init}, field.Len))
	}
	return m
}

// perform does an operation on a cell. One on a lock is only recorded.
func (m *memory) perform(op ir.Op, field int, index, a, b int64, line int) (int64, error) {
	if index < 1 || index > int64(testFields[field].Len) {
		return 0, testFields[field].BadIndex(index)
	}
	// A local that is given an atomic and never used loads it, which runLua cannot imitate.
	if op != ir.Load || testFields[field].Kind != ir.Atomic {
		m.trace = append(m.trace, fmt.Sprintf("line %d: %v %s %d %d", line, op, testFields[field].CellName(index), a, b))
	}
	if op.Class() != ir.Access {
		return 0, nil
	}
	cell := &m.cells[field][index-1]
	access := primitive.Apply(op, *cell, a, b)
	*cell = access.Value
	return access.Result, nil
}

// An execution is how one call of a function went.
type execution struct {
	trace   []string // its accesses, and then the line at which it failed, if it did
	failure error
	results []int64
}

func (m *memory) failedAt(line int, err error) execution {
	return execution{trace: append(m.trace, fmt.Sprintf("line %d: fails", line)), failure: err}
}

// runIR is the reference interpreter.
func runIR(t testing.TB, fn ir.Func, id int64) execution {
	m := newMemory()
	regs := make([]int64, fn.Regs)
	regs[ir.ID] = id
	read := func(o ir.Operand) int64 {
		if o.IsReg {
			return regs[o.Reg]
		}
		return o.Const
	}
	const maxExecuted = 10_000_000 // far more than any test needs
	pc := 0
	for range maxExecuted {
		in := &fn.Code[pc]
		pc++
		a, b := read(in.A), read(in.B)
		var args []int64
		for _, arg := range in.Args {
			args = append(args, read(arg))
		}
		var result int64
		var err error
		switch {
		case in.Op.Class() == ir.Arithmetic:
			result, err = ir.Eval(in.Op, in.Cond, a, b)
		case in.Op.HasCell():
			result, err = m.perform(in.Op, in.Field, read(in.Index), a, b, in.Line)
		case in.Op.Jumps():
			if in.Op == ir.Jump || in.Cond.Holds(a, b) {
				pc = in.Target
			}
		case in.Op == ir.Fail:
			err = in.Failure(args)
		case in.Op == ir.Return:
			return execution{trace: m.trace, results: args}
		default:
			t.Fatalf("the reference interpreter has no %v", in.Op)
		}
		if err != nil {
			return m.failedAt(in.Line, err)
		}
		if in.Op.HasDst() {
			regs[in.Dst] = result
		}
	}
	t.Fatal("the compiled code does not end")
	return execution{}
}

// runLua interprets the script's function. In it, a field with methods can be used only through those.
func (s *script) runLua(t testing.TB, id int64) execution {
	m := newMemory()
	state := m.proxy(s.lua.LState, func(l *lua.LState) (int, int64) {
		field := slices.IndexFunc(testFields, func(f ir.Field) bool { return f.Name == l.CheckString(2) })
		if testFields[field].Array {
			return field, wholeArray
		}
		return field, 1
	})
	err := s.lua.Run(t.Context(), s.fn, 0, state, lua.LNumber(id))
	if failure, failed := errors.AsType[*lua51.Error](err); failed {
		return m.failedAt(failure.Line, err)
	}
	return execution{trace: m.trace}
}

// wholeArray is the index with which a proxy's key names an array, and not a cell.
const wholeArray = -1 << 63

// proxy returns the state or an array as a Lua value. locate finds the cell that the key of an access names.
func (m *memory) proxy(l *lua.LState, locate func(*lua.LState) (field int, index int64)) lua.LValue {
	get := func(l *lua.LState) int {
		field, index := locate(l)
		switch {
		case index == wholeArray:
			l.Push(m.proxy(l, func(l *lua.LState) (int, int64) { return field, l.CheckInt64(2) }))
		case len(primitive.Of(testFields[field].Kind).Methods) > 0:
			l.Push(m.methods(l, field, index))
		default:
			l.Push(m.performInLua(l, primitive.Method{Op: ir.Load}, field, index))
		}
		return 1
	}
	set := func(l *lua.LState) int {
		field, index := locate(l)
		l.Remove(2) // the value is now where a method has its argument
		m.performInLua(l, primitive.Method{Op: ir.Store, Args: 1}, field, index)
		return 0
	}
	return &lua.LUserData{Metatable: l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"__index": get, "__newindex": set})}
}

// methods returns a cell as a table of its methods.
func (m *memory) methods(l *lua.LState, field int, index int64) lua.LValue {
	cell := l.NewTable()
	for _, method := range primitive.Of(testFields[field].Kind).Methods {
		cell.RawSetString(method.Name, l.NewFunction(func(l *lua.LState) int {
			l.Push(m.performInLua(l, method, field, index))
			return method.Results()
		}))
	}
	return cell
}

// performInLua is perform, with the arguments on Lua's stack after the receiver.
func (m *memory) performInLua(l *lua.LState, method primitive.Method, field int, index int64) lua.LValue {
	var args [2]int64
	for i := range method.Args {
		if testFields[field].Bool {
			args[i] = ir.Bit(l.CheckBool(2 + i))
		} else {
			args[i] = l.CheckInt64(2 + i)
		}
	}
	caller, _ := l.GetStack(1)
	_, err := l.GetInfo("l", caller, lua.LNil)
	if err != nil {
		panic(err)
	}
	result, err := m.perform(method.Op, field, index, args[0], args[1], caller.CurrentLine)
	if err != nil {
		l.RaiseError("%v", err)
	}
	if method.GivesBool(&testFields[field]) {
		return lua.LBool(result != 0)
	}
	return lua.LNumber(result)
}

// wantSameAsLua compiles a script's function, and checks that for each id it makes
// the accesses that Lua makes, on the same lines, and fails where Lua fails.
func wantSameAsLua(t *testing.T, source string, ids ...int64) []execution {
	t.Helper()
	s, fn := compileActor(t, source)
	var executions []execution
	for _, id := range ids {
		compiled := runIR(t, fn, id)
		interpreted := s.runLua(t, id)
		if !slices.Equal(compiled.trace, interpreted.trace) {
			t.Fatalf("with id %d:\n%s\ncompiled (%v):\n%s\n\ninterpreted (%v):\n%s", id, numbered(source),
				compiled.failure, strings.Join(compiled.trace, "\n"), interpreted.failure, strings.Join(interpreted.trace, "\n"))
		}
		executions = append(executions, compiled)
	}
	return executions
}
