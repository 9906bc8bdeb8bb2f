package ir

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Holds reports whether a and b are in one of the comparison's orders.
func (c Cond) Holds(a, b int64) bool { return c>>(Bit(a >= b)+Bit(a > b))&1 != 0 }

// Bit returns a boolean as a value.
func Bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// FloorDiv is Lua's math.floor(a / b), for b other than 0.
func FloorDiv(a, b int64) int64 {
	q := a / b
	if a%b != 0 && a^b < 0 {
		q--
	}
	return q
}

// FloorMod is Lua's a % b, for b other than 0.
func FloorMod(a, b int64) int64 {
	m := a % b
	if m != 0 && m^b < 0 {
		m += b
	}
	return m
}

// ErrZeroDivisor is the failure of Div and Mod.
var ErrZeroDivisor = errors.New("division by zero")

// Eval returns the result of an operation from Move to Compare.
func Eval(op Op, cond Cond, a, b int64) (int64, error) {
	switch op {
	case Add:
		return a + b, nil
	case Sub:
		return a - b, nil
	case Mul:
		return a * b, nil
	case Div, Mod:
		if b == 0 {
			return 0, ErrZeroDivisor
		}
		if op == Div {
			return FloorDiv(a, b), nil
		}
		return FloorMod(a, b), nil
	case Min:
		return min(a, b), nil
	case Max:
		return max(a, b), nil
	case Compare:
		return Bit(cond.Holds(a, b)), nil
	default:
		return a, nil
	}
}

// EmptyRange is the failure of Random.
func EmptyRange(lo, hi int64) error {
	return fmt.Errorf("lab.random(%d, %d): the range is empty", lo, hi)
}

// BadIndex is the failure of an index outside the field.
func (f *Field) BadIndex(index int64) error {
	return fmt.Errorf("index %d is out of range: s.%s has elements 1 to %d", index, f.Name, f.Len)
}

// Misuse is the failure of Unlock, RUnlock, Send, TrySend or Close on a cell of the field.
func (f *Field) Misuse(op Op, index int64) error {
	name := f.CellName(index)
	switch op {
	case Unlock:
		return fmt.Errorf("unlock of %s, which is not locked", name)
	case RUnlock:
		return fmt.Errorf("runlock of %s, which is not locked for reading", name)
	case Close:
		return fmt.Errorf("close of %s, which is already closed", name)
	default:
		return fmt.Errorf("send on %s, which is closed", name)
	}
}

// Awaits says what a thread blocked in Lock, RLock, Send or Recv waits for.
func (f *Field) Awaits(op Op, index int64) string {
	verb := map[Op]string{Lock: "lock", RLock: "read-lock", Send: "send on", Recv: "receive from"}[op]
	return "waits to " + verb + " " + f.CellName(index)
}

// Failure returns the message of a Fail, given the values of its Args.
func (in *Instr) Failure(args []int64) error {
	var text strings.Builder
	for _, part := range in.Message {
		text.WriteString(part.Text)
		if !part.Value {
			continue
		}
		if part.Bool {
			text.WriteString(strconv.FormatBool(args[0] != 0))
		} else {
			text.WriteString(strconv.FormatInt(args[0], 10))
		}
		args = args[1:]
	}
	return errors.New(text.String())
}

// Invoke calls the function. Its error, or its panic, comes back under its name.
func (n *Native) Invoke(args ...int64) (v int64, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%s panicked: %v", n.Name, value)
		}
	}()
	if v, err = n.Call(args...); err != nil {
		err = fmt.Errorf("%s: %w", n.Name, err)
	}
	return v, err
}
