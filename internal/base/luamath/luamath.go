// Package luamath has the operations on numbers for which Go's obvious
// expression does not give Lua's answer. The sandbox, the compiler of actors and
// poll conditions all call it, so that they agree.
package luamath

import "math"

// Mod returns Lua's a % b, which has the sign of b.
func Mod(a, b float64) float64 {
	// The conversion rounds the product before the subtraction. Without it Go
	// fuses the two on arm64, where 2.5 % 0.1 would then not be 0.
	return a - float64(math.Floor(a/b)*b)
}

// powTolerance bounds the relative error of math.Pow for a fractional exponent.
// Pow takes the exponential of up to half of log(x), and so magnifies the
// logarithm's rounding error, about 2e-16, up to 18 times for an x below 2^53.
const powTolerance = 4e-15

// Pow returns Lua's x ^ y, except perhaps in the last bits.
//
// Those bits matter when a script rounds the result down or uses it as a size.
// math.Pow makes 64^1.5 slightly less than 512, so a result that is within its
// error of a whole number becomes that number.
func Pow(x, y float64) float64 {
	result := math.Pow(x, y)
	if y == math.Trunc(y) || y == 0.5 {
		// math.Pow multiplies, or takes the square root. Both are already exact
		// when the answer is a whole number below 2^53.
		return result
	}
	whole := math.Round(result)
	if math.Abs(result-whole) <= powTolerance*whole {
		return whole
	}
	return result
}

// Log10 returns Lua's math.log10(x), except perhaps in the last bits. It is
// exact for a power of ten, where math.Log10(1e15) is slightly less than 15.
func Log10(x float64) float64 {
	result := math.Log10(x)
	whole := math.Round(result)
	if math.Pow(10, whole) == x {
		return whole
	}
	return result
}
