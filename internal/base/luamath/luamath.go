// Package luamath has the operations on numbers for which Go's obvious
// expression does not give Lua's answer. The sandbox, the compiler of actors and
// poll conditions all call it, so that they agree.
package luamath

import (
	"math"
	"math/big"
)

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

// Pow returns Lua's x ^ y. For a fractional y it may differ in the last bits.
//
// Those bits matter when a script rounds the result down or uses it as a size.
// math.Pow makes 64^1.5 slightly less than 512, so a result that is within its
// error of a whole number becomes that number.
func Pow(x, y float64) float64 {
	result := math.Pow(x, y)
	switch {
	case y == 0, y == 2, y == 0.5, result == 0, math.IsInf(result, 0), math.IsNaN(result), math.Abs(x) == 1:
		return result // these have been rounded at most once
	case y == math.Trunc(y) && x == math.Trunc(x) && y > 0 && math.Abs(result) < 1<<53:
		return result // every product on the way was exact
	case y == math.Trunc(y) && math.Abs(y) < 1<<62:
		return wholePower(x, int64(y))
	}
	whole := math.Round(result)
	if math.Abs(result-whole) <= powTolerance*whole {
		return whole
	}
	return result
}

// wholePower returns x^n, rounded once. math.Pow rounds each product, so that
// 10^33 is not 1e33 and 1.05^40 prints another last digit than in Lua.
func wholePower(x float64, n int64) float64 {
	const precision = 128 // bits, of which each squaring spoils about one
	result := big.NewFloat(1).SetPrec(precision)
	square := big.NewFloat(x).SetPrec(precision)
	if n < 0 {
		square.Quo(result, square)
		n = -n
	}
	for ; n > 0; n /= 2 {
		if n%2 == 1 {
			result.Mul(result, square)
		}
		square.Mul(square, square)
	}
	rounded, _ := result.Float64()
	return rounded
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
