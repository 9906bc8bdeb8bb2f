// Package ir is the compiled form of a script's actors. The VM runs it and the
// model enumerates it, so what is observed and what is possible share one meaning.
//
// Every value is an int64, and a boolean is 0 or 1. Helper functions are inlined,
// so there is no stack. Each instruction touches shared state at most once,
// though a Select looks at several channels to do so.
//
// This package says what instructions and fields there are. What an operation
// does to a lock, a channel or an atomic is in package primitive.
package ir

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Program is the state and the compiled functions of one workload.
type Program struct {
	File   string // for messages
	State  *Node  // how the script names Fields
	Fields []Field
	Actors []Func // in the order in which the plan lists them
	// Outcome, if not nil, gives a cycle's key: the Args of the Return that it
	// reaches. Every Return has as many. It only computes, loads and fails.
	Outcome *Func
	Natives []Native
}

// ForThreads returns the program as a set with so many threads runs it, with a
// constant in place of each Threads. Neither the VM nor the model knows that operation.
func (p *Program) ForThreads(threads int) *Program {
	resolve := func(f Func) Func {
		f.Code = slices.Clone(f.Code)
		for pc := range f.Code {
			if in := &f.Code[pc]; in.Op == Threads {
				in.Op, in.A = Move, K(int64(threads))
			}
		}
		return f
	}
	resolved := *p
	resolved.Actors = nil
	for _, actor := range p.Actors {
		resolved.Actors = append(resolved.Actors, resolve(actor))
	}
	if p.Outcome != nil {
		resolved.Outcome = new(resolve(*p.Outcome))
	}
	return &resolved
}

// A Func is one compiled function. It never runs off the end of Code, and reads
// no register but ID before writing it.
type Func struct {
	Code []Instr
	Regs int // how many registers it uses, ID among them
}

// A Reg is one of a thread's private registers.
type Reg int32

// ID holds the thread's id, counted from 1. No instruction writes it.
const ID Reg = 0

// An Operand is a register or a constant. Its zero value is the constant 0.
type Operand struct {
	IsReg bool
	Reg   Reg
	Const int64
}

// R returns a register as an operand.
func R(r Reg) Operand { return Operand{IsReg: true, Reg: r} }

// K returns a constant as an operand.
func K(v int64) Operand { return Operand{Const: v} }

// An Instr is one step of a thread. Operands that its Op does not use are zero.
type Instr struct {
	Op      Op
	Cond    Cond  // of Compare and Branch
	Order   Order // of an access to a value, and of Fence
	Dst, OK Reg
	Chosen  Reg // of Select
	A, B    Operand

	// Field and Index name the cell of an Op that has one. Index counts from 1, and
	// is K(1) unless the field is an array. An index out of range fails the run.
	Field int
	Index Operand

	Target  int // the position in Code of a Jump or Branch; the position in Natives of a Call
	Args    []Operand
	Message []Part // of Fail

	// Cases are those of a Select: at least one Send or Recv, each with the number that
	// the script knows it by as its Target. The Select's own Field and Index repeat the
	// first case's. If its own Target is not 0, it gives up with that number after A
	// nanoseconds. With a default it gives up at once, and its cases are TrySend and TryRecv.
	Cases []Instr

	Line  int
	Local string // the variable that Dst is assigned to, if any, for messages
	// Calls has the inlined calls that led to the instruction, outermost first.
	// It is empty for the function's own code.
	Calls []CallSite
}

// HasDefault reports whether a Select gives up without waiting.
func (in *Instr) HasDefault() bool { return in.Cases[0].Op == TrySend || in.Cases[0].Op == TryRecv }

// Operations yields the cases of a Select, and any other instruction itself.
func (in *Instr) Operations(yield func(*Instr) bool) {
	if in.Op != Select {
		yield(in)
		return
	}
	for i := range in.Cases {
		more := yield(&in.Cases[i])
		if !more {
			return
		}
	}
}

// A CallSite is one inlined call. No two in a Func have the same ID, even on one line.
type CallSite struct{ Line, ID int }

// A Part is a piece of a failure's message: Text, and then the value of the
// next of Args if Value is set. Bool says to spell that value as a boolean.
type Part struct {
	Text        string
	Value, Bool bool
}

// Failure returns the message of a Fail, given the values of its Args.
func (in *Instr) Failure(args []int64) error {
	var text strings.Builder
	for _, part := range in.Message {
		text.WriteString(part.Text)
		if part.Value {
			text.WriteString(Spell(args[0], part.Bool))
			args = args[1:]
		}
	}
	return errors.New(text.String())
}

// Spell writes a value as a script does.
func Spell(v int64, isBool bool) string {
	if isBool {
		return strconv.FormatBool(v != 0)
	}
	return strconv.FormatInt(v, 10)
}

// A Native is a Go function that an embedding program registered. Many threads
// call it at once, and it must not keep args.
type Native struct {
	Name string
	Call func(args ...int64) (int64, error)
}

// Invoke calls the function. Its error, or its panic, comes back under its name.
func (n *Native) Invoke(args ...int64) (v int64, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%s panicked: %v", n.Name, value)
		}
	}()
	v, err = n.Call(args...)
	if err != nil {
		return v, fmt.Errorf("%s: %w", n.Name, err)
	}
	return v, nil
}
