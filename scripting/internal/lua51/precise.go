package lua51

import "math"

// C's pow, exp and log round their result once, in effect, and scripts rely on
// it: 10^30 == 1e30, floor(log10(1000)) == 3, floor(64^(1/3)) is what Lua says.
// Go's are a few bits off, so these work in twice the usual precision.

// wide is the sum of its parts, of which low is too small to change high.
type wide struct{ high, low float64 }

var (
	wideLn2    = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	wideLog10E = wide{math.Log10E, math.Log10E - 0x1.bcb7b1526e50ep-2}
)

func widen(x float64) wide { return wide{high: x} }

func balance(high, low float64) wide {
	sum := high + low
	return wide{sum, low - (sum - high)}
}

func (a wide) plus(b wide) wide {
	sum := a.high + b.high
	part := sum - a.high
	return balance(sum, (a.high-(sum-part))+(b.high-part)+a.low+b.low)
}

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high)
	return balance(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}

func (a wide) inverse() wide {
	high := 1 / a.high
	return balance(high, high*(math.FMA(-high, a.high, 1)-high*a.low))
}

func (a wide) exp() wide {
	const halvings, terms = 6, 10
	twos := math.Round(a.high / math.Ln2)
	small := a.plus(wideLn2.times(widen(-twos))).times(widen(1.0 / (1 << halvings)))
	series := widen(1)
	for n := terms; n > 0; n-- {
		series = series.times(small).times(widen(float64(n)).inverse()).plus(widen(1))
	}
	for range halvings {
		series = series.times(series)
	}
	return series.times(widen(math.Ldexp(1, int(twos))))
}

// wideLog improves Go's logarithm by a step of Newton's method.
func wideLog(x float64) wide {
	fraction, twos := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, twos = fraction*2, twos-1
	}
	rough := math.Log(fraction)
	correction := widen(-rough).exp().times(widen(fraction)).plus(widen(-1))
	return widen(rough).plus(correction).plus(wideLn2.times(widen(float64(twos))))
}

// ordinary reports whether x is positive, and so far within range that a low part is too.
func ordinary(x float64) bool { return 1e-290 < x && x < 1e290 }

func exp(x float64) float64 {
	if rough := math.Exp(x); !ordinary(rough) {
		return rough
	}
	return widen(x).exp().high
}

func log(x float64) float64 {
	if x > 0 && x <= math.MaxFloat64 {
		return wideLog(x).high
	}
	return math.Log(x)
}

func log10(x float64) float64 {
	if x > 0 && x <= math.MaxFloat64 {
		return wideLog(x).times(wideLog10E).high
	}
	return math.Log(x)
}

func power(x, y float64) float64 {
	rough := math.Pow(x, y)
	switch {
	case !ordinary(math.Abs(rough)) || rough == 1 || y == 0.5:
		return rough
	case y != math.Trunc(y) || math.Abs(y) > 1<<10:
		return math.Copysign(wideLog(math.Abs(x)).times(widen(y)).exp().high, rough)
	}
	result, square := widen(1), widen(x)
	for n := int(math.Abs(y)); n > 0; n, square = n>>1, square.times(square) {
		if n&1 != 0 {
			result = result.times(square)
		}
	}
	if y < 0 {
		result = result.inverse()
	}
	return result.high
}
