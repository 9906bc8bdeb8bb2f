package luamath_test

import (
	"math"
	"testing"

	"github.com/contentionlab/contentionlab/internal/base/luamath"
)

func TestMod(t *testing.T) {
	for _, c := range []struct{ a, b, want float64 }{
		{7, 3, 1},
		{-7, 3, 2},
		{7, -3, -2},
		{5.5, 2, 1.5},
		{2.5, 0.1, 0}, // A fused multiply and subtract gives -1.4e-16.
	} {
		if got := luamath.Mod(c.a, c.b); got != c.want {
			t.Errorf("%v %% %v = %v, want %v", c.a, c.b, got, c.want)
		}
	}
}

func TestWholePowersAreExact(t *testing.T) {
	for n := 1.0; n <= 5000; n++ {
		square := n * n
		cube := square * n
		for _, c := range []struct{ x, y, want float64 }{
			{n, 3, cube},
			{square, 0.5, n},
			{square, 1.5, cube},
			{cube, 1.0 / 3, n},
			{square * square, 0.25, n},
		} {
			if got := luamath.Pow(c.x, c.y); got != c.want {
				t.Fatalf("%v ^ %v = %v, want %v", c.x, c.y, got, c.want)
			}
		}
	}
}

func TestWholeExponentsAreRoundedOnce(t *testing.T) {
	for _, c := range []struct{ x, y, want float64 }{
		{10, 33, 1e33},
		{10, -300, 1e-300},
		{-10, 35, -1e35},
		{2, -1074, math.SmallestNonzeroFloat64},
		{0.5, 0, 1},
		{math.Inf(1), 0, 1},
		{math.NaN(), 0, 1},
		{0, -3, math.Inf(1)},
	} {
		if got := luamath.Pow(c.x, c.y); got != c.want {
			t.Errorf("%v ^ %v = %v, want %v", c.x, c.y, got, c.want)
		}
	}
}

func TestOtherPowersAreNotRounded(t *testing.T) {
	for _, c := range []struct{ x, y float64 }{
		{math.Sqrt2, 2},
		{math.Nextafter(1, 2), 1},
		{1e15 - 1, 0.5},
		{(1<<25)*(1<<25) - 1, 0.5},
		{1e12 - 1, 1.0 / 3},
		{1e-300, 0.9},
	} {
		if got := luamath.Pow(c.x, c.y); got == math.Round(got) {
			t.Errorf("%v ^ %v = %v, which is whole", c.x, c.y, got)
		}
	}
}

func TestLog10(t *testing.T) {
	for n := -22; n <= 22; n++ {
		if got := luamath.Log10(math.Pow10(n)); got != float64(n) {
			t.Errorf("log10(1e%d) = %v", n, got)
		}
	}
	if got := luamath.Log10(1e12 - 1); got >= 12 {
		t.Errorf("log10(1e12 - 1) = %v, want less than 12", got)
	}
}
