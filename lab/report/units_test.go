package report

import (
	"math"
	"testing"
)

func TestUnits(t *testing.T) {
	for _, c := range [][2]string{
		{Count(0), "0"}, {Count(999), "999"}, {Count(1000), "1,000"}, {Count(-123456), "-123,456"},
		{Count(math.MinInt64), "-9,223,372,036,854,775,808"},
		{Duration(0), "0 ns"}, {Duration(0.4321), "0.432 ns"}, {Duration(9.996), "10.0 ns"}, {Duration(999.4), "999 ns"},
		{Duration(999.6), "1.00 µs"}, {Duration(12.345e6), "12.3 ms"}, {Duration(99e9), "99.0 s"},
		{Duration(119.7e9), "2 min 0 s"}, {Duration(86400e9 + 60e9), "24 h 1 min"},
		{Rate(24.44), "24.4"}, {Rate(2.2e8), "220 M"},
		{percent(0, 0), "0.00%"}, {percent(1, 3), "33.33%"}, {percent(5, 5), "100.00%"},
		{percent(3, 200_000), "0.0015%"}, {percent(1, 1e9), "<0.0001%"}, {percent(1e9-1, 1e9), ">99.99%"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestEscape(t *testing.T) {
	for _, c := range [][2]string{
		{Escape("naïve 计数 \ufffd"), "naïve 计数 \ufffd"},
		{Escape("a\x1b[2J\tb\r\n\x00\x7f"), `a\x1b[2J\tb\r\n\x00\x7f`},
		{Escape("\u009b\u202e\u2028\xff"), `\u009b\u202e\u2028\xff`},
		{EscapeLines("a\tb\r\nc\rd\a"), "a\tb\nc\\rd\\a"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
