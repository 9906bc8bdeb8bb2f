// Package primitive is the home of each kind of field: plain and atomic values,
// locks, channels, conditions, wait groups and semaphores. A primitive's file has
// all that is particular to it:
//
//   - its constructor and methods, as scripts write them ([Primitive], [Method]);
//   - its words in timelines, hang reports and failures;
//   - its meaning, as a pure function that the model enumerates ([Primitive.Step]),
//     with the edges that it adds to happens-before ([Clocks]);
//   - its layout and behaviour where threads may block, which is Go's own ([Runtime]).
//     Where they only poll, in most of stress mode, the meaning itself serves.
//
// The compiler, hooks, the VM and the model know primitives only through these
// tables, apart from the VM's shortcuts for speed. To add one, give it a Kind and
// its operations in ir/op.go, write its file here, and list it in all below. The
// conformance test in package scripting then holds its Runtime to its Step.
package primitive

import (
	"errors"
	"fmt"
	"strings"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

var all = [ir.NumKinds]*Primitive{
	ir.Plain:     &plain,
	ir.Volatile:  &volatile,
	ir.Atomic:    &atomicValue,
	ir.Mutex:     &mutex,
	ir.RWMutex:   &rwMutex,
	ir.Chan:      &channel,
	ir.CondVar:   &cond,
	ir.WaitGroup: &waitGroup,
	ir.Semaphore: &semaphore,
}

// Of returns the primitive of a kind of field.
func Of(kind ir.Kind) *Primitive { return all[kind] }

// A Primitive describes one kind of field.
type Primitive struct {
	// Name is the constructor's, as in lab.mutex(). A plain field has none.
	Name     string
	Argument Argument
	Methods  []Method
	// Unnamed has the words of operations that a script does not call by name.
	Unnamed []Method

	// The rest is for kinds that hold no value. Loads and stores of values are the
	// business of the CPU in the VM, and of the memory model in the model.

	// Step says what a thread's operation would do next.
	Step func(View) Move
	// SeesQueue says that Step needs View.Queue.
	SeesQueue bool
	// MayOnlyRead reports whether Step can give the operation a Move that only
	// reads, given the operations that the field is subject to and whether any of its
	// cells starts in use. The model skips work where it cannot.
	MayOnlyRead func(op ir.Op, used ir.OpSet, startsInUse bool) bool
	Runtime     Runtime
	// Pollable says that a thread can wait by trying again and again, and that one
	// word is all of a cell's state. Such threads can share a goroutine, with
	// [Primitive.TryWord] in place of the Runtime. A channel is not: two threads that
	// only try an unbuffered one would never meet.
	Pollable bool
}

// An Argument is what a constructor takes.
type Argument uint8

// The arguments.
const (
	NoArgument Argument = iota
	StartValue          // an integer or a boolean, for Field.Init
	Capacity            // an optional count, for Field.Capacity
	Permits             // a count, for Field.Capacity
	StartCount          // an optional count, for Field.Init
)

// A Method is an operation that a script calls on a cell.
//
// In its words, {cell} stands for the cell's name, {a} and {b} for the arguments,
// and {result} for the first result.
type Method struct {
	Name   string
	Op     ir.Op
	Order  ir.Order
	Args   int
	Params string // the names of the arguments, for messages
	Bool   bool   // the first result is a boolean, whatever the field holds

	Does   string // what a timeline says of it
	Awaits string // what a thread that is blocked in it does; empty if it never blocks
	Misuse string // the failure, if it can be misused

	// Usual lists the words in which a call most often finds a cell of a Pollable
	// primitive, the likeliest first. Stress mode works out those steps beforehand,
	// because a thread that had to call Step would fall behind the one that it races.
	Usual []int64
}

// Method returns the method that a script calls by this name.
func (p *Primitive) Method(name string) (Method, bool) {
	for _, m := range p.Methods {
		if m.Name == name {
			return m, true
		}
	}
	return Method{}, false
}

// MethodFor returns the method that compiles to an operation.
func (p *Primitive) MethodFor(op ir.Op) *Method {
	for i := range p.Methods {
		if p.Methods[i].Op == op {
			return &p.Methods[i]
		}
	}
	for i := range p.Unnamed {
		if p.Unnamed[i].Op == op {
			return &p.Unnamed[i]
		}
	}
	panic(fmt.Sprintf("primitive: lab.%s has no operation %v", p.Name, op))
}

// Results returns how many values the method gives.
func (m Method) Results() int { return m.Op.Results() }

// TakesOrder reports whether a call may end with a memory order, in place of Order.
func (m Method) TakesOrder() bool { return m.Order == ir.SeqCst }

// MostArgs returns how many arguments a call may have.
func (m Method) MostArgs() int { return m.Args + int(ir.Bit(m.TakesOrder())) }

// GivesBool reports whether the first result of the method on the field is a boolean.
func (m Method) GivesBool(f *ir.Field) bool { return f.Bool || m.Bool }

// Usage shows how the method is called on the field.
func (m Method) Usage(f *ir.Field) string {
	return fmt.Sprintf("s.%s:%s(%s)", f.Name, m.Name, m.Params)
}

// Awaits says what a thread that is blocked in an operation on a cell does:
// "waits to lock s.mu". It is empty for an operation that never blocks.
func Awaits(f *ir.Field, op ir.Op, index int64) string {
	return Say(Of(f.Kind).MethodFor(op).Awaits, f, index, Values{})
}

// Misuse returns the failure of an operation on a cell whose state does not allow it. a is its argument.
func Misuse(f *ir.Field, op ir.Op, index, a int64) error {
	words := Of(f.Kind).MethodFor(op).Misuse
	if op == ir.GroupAdd && a < 0 {
		words = addsBelowZero
	}
	return errors.New(Say(words, f, index, Values{A: a}))
}

// Values are the arguments and the first result of one operation.
type Values struct{ A, B, Result int64 }

// Say fills in the blanks of some words about a cell.
func Say(words string, f *ir.Field, index int64, v Values) string {
	words = strings.Replace(words, "{a}", ir.Spell(v.A, f.Bool), 1)
	words = strings.Replace(words, "{b}", ir.Spell(v.B, f.Bool), 1)
	words = strings.Replace(words, "{result}", ir.Spell(v.Result, f.Bool), 1)
	// The cell goes last, because a field's name may itself look like a blank.
	return strings.Replace(words, "{cell}", f.CellName(index), 1)
}
