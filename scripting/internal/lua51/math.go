package lua51

import (
	"math"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/luamath"
)

// radiansPerDegree is computed from the rounded pi, as in C.
const radiansPerDegree = float64(math.Pi) / 180

func (s *State) openMath() {
	library := s.openLibrary("math", builtins{
		"abs":        unary(math.Abs),
		"acos":       unary(math.Acos),
		"asin":       unary(math.Asin),
		"atan":       unary(math.Atan),
		"atan2":      binary(math.Atan2),
		"ceil":       unary(math.Ceil),
		"cos":        unary(math.Cos),
		"cosh":       unary(math.Cosh),
		"deg":        unary(func(x float64) float64 { return x / radiansPerDegree }),
		"exp":        unary(math.Exp),
		"floor":      unary(math.Floor),
		"fmod":       binary(math.Mod),
		"frexp":      mathFrexp,
		"ldexp":      mathLdexp,
		"log":        unary(math.Log),
		"log10":      unary(luamath.Log10),
		"max":        extreme(func(a, b float64) bool { return a > b }),
		"min":        extreme(func(a, b float64) bool { return a < b }),
		"mod":        binary(math.Mod), // the old name of fmod, and not the operator %
		"modf":       mathModf,
		"pow":        binary(luamath.Pow),
		"rad":        unary(func(x float64) float64 { return x * radiansPerDegree }),
		"random":     s.mathRandom,
		"randomseed": s.mathRandomSeed,
		"sin":        unary(math.Sin),
		"sinh":       unary(math.Sinh),
		"sqrt":       unary(math.Sqrt),
		"tan":        unary(math.Tan),
		"tanh":       unary(math.Tanh),
	})
	library.RawSetString("pi", lua.LNumber(math.Pi))
	// Trap: gopher-lua's math.huge is finite.
	//
	//	return math.huge == 1/0  --> false
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
}

func unary(f func(float64) float64) lua.LGFunction {
	return func(l *lua.LState) int { return push(l, Number(f(numberArg(l, 1)))) }
}

func binary(f func(a, b float64) float64) lua.LGFunction {
	return func(l *lua.LState) int { return push(l, Number(f(numberArg(l, 1), numberArg(l, 2)))) }
}

// extreme returns math.min or math.max. Go's own treat NaN and -0 differently.
func extreme(better func(a, b float64) bool) lua.LGFunction {
	return func(l *lua.LState) int {
		best := numberArg(l, 1)
		for i := 2; i <= l.GetTop(); i++ {
			n := numberArg(l, i)
			if better(n, best) {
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

func mathLdexp(l *lua.LState) int { return push(l, Number(math.Ldexp(numberArg(l, 1), intArg(l, 2)))) }

func mathModf(l *lua.LState) int {
	x := numberArg(l, 1)
	whole, fraction := math.Modf(x)
	if math.IsInf(x, 0) { // Go's fraction is NaN here, and C's is zero.
		fraction = math.Copysign(0, x)
	}
	return push(l, Number(whole), Number(fraction))
}

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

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

// mathRandomSeed replaces the sandbox's own generator.
//
// Trap: gopher-lua seeds Go's global generator, which has ignored that since Go 1.24.
//
//	math.randomseed(7) local a = math.random() math.randomseed(7) return a == math.random()  --> false
func (s *State) mathRandomSeed(l *lua.LState) int {
	s.random = newRandom(uint64(intArg(l, 1)))
	return 0
}
