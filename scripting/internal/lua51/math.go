package lua51

import (
	"math"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/luamath"
)

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) } //nolint:gosec // it must replay

func (s *State) openMath() {
	const radiansPerDegree = float64(math.Pi) / 180
	library := s.open("math", builtins{
		"abs": unary(math.Abs), "ceil": unary(math.Ceil), "floor": unary(math.Floor), "sqrt": unary(math.Sqrt),
		"sin": unary(math.Sin), "cos": unary(math.Cos), "tan": unary(math.Tan),
		"asin": unary(math.Asin), "acos": unary(math.Acos), "atan": unary(math.Atan),
		"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
		"exp": unary(math.Exp), "log": unary(math.Log), "log10": unary(luamath.Log10),
		"atan2": binary(math.Atan2), "pow": binary(luamath.Pow), "fmod": binary(math.Mod), "mod": binary(math.Mod),
		"frexp": mathFrexp, "modf": mathModf, "random": s.mathRandom, "randomseed": s.mathRandomSeed,

		"deg":   unary(func(x float64) float64 { return x / radiansPerDegree }),
		"rad":   unary(func(x float64) float64 { return x * radiansPerDegree }),
		"min":   extreme(func(a, b float64) bool { return a < b }),
		"max":   extreme(func(a, b float64) bool { return a > b }),
		"ldexp": func(l *lua.LState) int { return push(l, Number(math.Ldexp(numberArg(l, 1), intArg(l, 2)))) },
	})
	library.RawSetString("pi", lua.LNumber(math.Pi))
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
}

func unary(f func(float64) float64) lua.LGFunction {
	return func(l *lua.LState) int { return push(l, Number(f(numberArg(l, 1)))) }
}

func binary(f func(a, b float64) float64) lua.LGFunction {
	return func(l *lua.LState) int { return push(l, Number(f(numberArg(l, 1), numberArg(l, 2)))) }
}

func extreme(beats func(a, b float64) bool) lua.LGFunction {
	return func(l *lua.LState) int {
		best := numberArg(l, 1)
		for i := 2; i <= l.GetTop(); i++ {
			if n := numberArg(l, i); beats(n, best) {
				best = n
			}
		}
		return push(l, Number(best))
	}
}

func mathFrexp(l *lua.LState) int {
	fraction, exponent := math.Frexp(numberArg(l, 1))
	return push(l, Number(fraction), integer(exponent))
}

func mathModf(l *lua.LState) int {
	x := numberArg(l, 1)
	whole, fraction := math.Modf(x)
	if math.IsInf(x, 0) {
		fraction = math.Copysign(0, x)
	}
	return push(l, Number(whole), Number(fraction))
}

func (s *State) mathRandom(l *lua.LState) int {
	var lo, hi int
	switch l.GetTop() {
	case 0:
		return push(l, Number(s.random.Float64()))
	case 1:
		lo, hi = 1, intArg(l, 1)
	case 2:
		lo, hi = intArg(l, 1), intArg(l, 2)
	default:
		fail(l, "wrong number of arguments")
	}
	if lo > hi {
		failArg(l, l.GetTop(), "interval is empty")
	}
	return push(l, integer(lo+s.random.IntN(hi-lo+1)))
}

func (s *State) mathRandomSeed(l *lua.LState) int {
	s.random = newRandom(uint64(intArg(l, 1)))
	return 0
}
