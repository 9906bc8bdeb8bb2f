package ir

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"testing"
)

var samples = []int64{math.MinInt64, math.MinInt64 + 1, -7, -2, -1, 0, 1, 2, 3, 7, math.MaxInt64}

func TestEveryOperationIsInTheTable(t *testing.T) {
	names := map[string]bool{}
	var all OpSet
	for op := range NumOps {
		if op.Class() == 0 || op.String() == "" || names[op.String()] {
			t.Errorf("operation %d has class %d and the name %q", op, op.Class(), op)
		}
		names[op.String()] = true
		if all.Has(op) || !all.With(op).Has(op) {
			t.Errorf("an OpSet has no bit of its own for %v", op)
		}
		all = all.With(op)
	}
}

func TestEvalKnowsAllArithmeticAndNothingElse(t *testing.T) {
	panics := func(op Op) (panicked bool) {
		defer func() { panicked = recover() != nil }()
		_, _ = Eval(op, Eq, 1, 1)
		return false
	}
	for op := range NumOps {
		if panics(op) == (op.Class() == Arithmetic) {
			t.Errorf("Eval of %v panics: %v", op, panics(op))
		}
	}
}

func TestDivisionRoundsDown(t *testing.T) {
	for _, a := range samples {
		for _, b := range samples {
			quotient, errDiv := Eval(Div, 0, a, b)
			remainder, errMod := Eval(Mod, 0, a, b)
			if b == 0 {
				if !errors.Is(errDiv, ErrZeroDivisor) || !errors.Is(errMod, ErrZeroDivisor) {
					t.Errorf("%d / 0 gives %v and %v", a, errDiv, errMod)
				}
				continue
			}
			// A Rat has a positive denominator, for which Int.Div rounds down.
			exact := big.NewRat(a, 1)
			exact.Quo(exact, big.NewRat(b, 1))
			floor := new(big.Int).Div(exact.Num(), exact.Denom())
			if floor.IsInt64() && quotient != floor.Int64() || quotient*b+remainder != a {
				t.Errorf("%d / %d gives %d and %d over; the floor is %v", a, b, quotient, remainder, floor)
			}
		}
	}
}

func TestComparisons(t *testing.T) {
	for _, a := range samples {
		for _, b := range samples {
			for cond, want := range map[Cond]bool{Lt: a < b, Le: a <= b, Eq: a == b, Ne: a != b, Ge: a >= b, Gt: a > b} {
				if cond.Holds(a, b) != want || cond.Not().Holds(a, b) == want {
					t.Errorf("comparison %03b of %d and %d is not %v", cond, a, b, want)
				}
			}
		}
	}
}

func TestLivenessFollowsLoops(t *testing.T) {
	const step, sum, got, ok Reg = 1, 2, 3, 4
	f := Func{Regs: 5, Code: []Instr{
		{Op: Move, Dst: step, A: R(ID)},
		{Op: Move, Dst: sum},
		{Op: Add, Dst: sum, A: R(sum), B: R(step)},
		{Op: Recv, Dst: got, OK: ok, Index: K(1)},
		{Op: Branch, Cond: Ne, A: R(ok), Target: 2},
		{Op: Return, Args: []Operand{R(got)}},
	}}
	want := [][]Reg{{ID}, {step}, {step, sum}, {step, sum}, {step, sum, got, ok}, {got}}
	live := f.Live()
	for pc := range f.Code {
		for r := range Reg(f.Regs) {
			if live.At(pc, r) != slices.Contains(want[pc], r) {
				t.Errorf("at %d, register %d is live: %v", pc, r, live.At(pc, r))
			}
		}
	}
}

func TestFailureSpellsItsValues(t *testing.T) {
	in := Instr{Op: Fail, Message: []Part{{Text: "n is ", Value: true}, {Text: ", done is ", Value: true, Bool: true}, {Text: "!"}}}
	if got := in.Failure([]int64{-3, 1}).Error(); got != "n is -3, done is true!" {
		t.Errorf("got %q", got)
	}
}

func TestANativeFailsUnderItsName(t *testing.T) {
	native := Native{Name: "lab.first", Call: func(args ...int64) (int64, error) {
		if args[0] < 0 {
			return 0, errors.New("negative")
		}
		return args[0], nil
	}}
	if v, err := native.Invoke(5); v != 5 || err != nil {
		t.Errorf("got %d, %v", v, err)
	}
	if _, err := native.Invoke(-1); err == nil || err.Error() != "lab.first: negative" {
		t.Errorf("an error comes back as %v", err)
	}
	if _, err := native.Invoke(); err == nil {
		t.Error("a panic comes back as no error")
	}
}
