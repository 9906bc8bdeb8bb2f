package ir

import (
	"errors"
	"fmt"
)

// A Cond compares two values. It has a bit for each of the three ways in which
// they can be ordered, and holds if the bit of their actual order is set.
type Cond uint8

// The comparisons.
const (
	Lt Cond = 1 << iota
	Eq
	Gt
	Le = Lt | Eq
	Ge = Gt | Eq
	Ne = Lt | Gt
)

// Not returns the opposite comparison.
func (c Cond) Not() Cond { return c ^ (Lt | Eq | Gt) }

// Holds reports whether the comparison is true of a and b. It makes no branch,
// since the VM calls it for every jump.
func (c Cond) Holds(a, b int64) bool {
	order := Bit(a >= b) + Bit(a > b) // 0 for less, 1 for equal, 2 for greater
	return c>>order&1 != 0
}

// Bit returns a boolean as a value.
func Bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// FloorDiv is Lua's math.floor(a / b), for b other than 0.
func FloorDiv(a, b int64) int64 {
	quotient := a / b
	signsDiffer := a^b < 0
	if a%b != 0 && signsDiffer { // Go has rounded towards zero, which is up
		quotient--
	}
	return quotient
}

// FloorMod is Lua's a % b, for b other than 0. Its result has the sign of b.
func FloorMod(a, b int64) int64 {
	remainder := a % b
	signsDiffer := remainder^b < 0
	if remainder != 0 && signsDiffer {
		remainder += b
	}
	return remainder
}

// ErrZeroDivisor is the failure of Div and Mod.
var ErrZeroDivisor = errors.New("division by zero")

// Eval returns the result of an operation of the class Arithmetic.
func Eval(op Op, cond Cond, a, b int64) (int64, error) {
	if b == 0 && (op == Div || op == Mod) {
		return 0, ErrZeroDivisor
	}
	switch op {
	case Move, Lookup:
		return a, nil
	case Add:
		return a + b, nil
	case Sub:
		return a - b, nil
	case Mul:
		return a * b, nil
	case Div:
		return FloorDiv(a, b), nil
	case Mod:
		return FloorMod(a, b), nil
	case Min:
		return min(a, b), nil
	case Max:
		return max(a, b), nil
	case And:
		return a & b, nil
	case Or:
		return a | b, nil
	case Xor:
		return a ^ b, nil
	case Shl:
		return a << uint64(b), nil
	case Shr:
		return a >> uint64(b), nil
	case Compare:
		return Bit(cond.Holds(a, b)), nil
	default:
		panic("ir: " + op.String() + " is not arithmetic")
	}
}

// EmptyRange is the failure of Random.
func EmptyRange(lo, hi int64) error {
	return fmt.Errorf("lab.random(%d, %d): the range is empty", lo, hi)
}
