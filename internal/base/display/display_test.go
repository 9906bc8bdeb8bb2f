package display

import (
	"math"
	"testing"
)

type example struct{ got, want string }

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		if e.got != e.want {
			t.Errorf("got %q, want %q", e.got, e.want)
		}
	}
}

func TestUnits(t *testing.T) {
	check(t, []example{
		{Count(0), "0"},
		{Count(999), "999"},
		{Count(1000), "1,000"},
		{Count(-123456), "-123,456"},
		{Count(int64(math.MinInt64)), "-9,223,372,036,854,775,808"},

		{Plural(1, "thread"), "1 thread"},
		{Plural(1024, "thread"), "1,024 threads"},
		{List([]string{"a", "b"}, 2), "a, b"},
		{List([]string{"a", "b", "c"}, 2), "a, b, and 1 more"},

		{Duration(0), "0 ns"},
		{Duration(0.4321), "0.432 ns"},
		{Duration(9.996), "10.0 ns"},
		{Duration(999.4), "999 ns"},
		{Duration(999.6), "1.00 µs"},
		{Duration(12.345e6), "12.3 ms"},
		{Duration(99e9), "99.0 s"},
		{Duration(119.7e9), "2 min 0 s"},
		{Duration(86400e9 + 60e9), "24 h 1 min"},

		{Rate(24.44), "24.4"},
		{Rate(2.2e8), "220 M"},

		{Percent(0, 0), "0.00%"},
		{Percent(1, 3), "33.33%"},
		{Percent(5, 5), "100.00%"},
		{Percent(3, 200_000), "0.0015%"},
		{Percent(1, 1e9), "<0.0001%"},
		{Percent(1e9-1, 1e9), ">99.99%"},

		{Margin(0.025), "±2.5%"},
		{Margin(0.0999), "±10%"},
	})
}

func TestEscape(t *testing.T) {
	check(t, []example{
		{Escape("naïve 计数 \ufffd"), "naïve 计数 \ufffd"},
		{Escape("a\x1b[2J\tb\r\n\x00\x7f"), `a\x1b[2J\tb\r\n\x00\x7f`},
		{Escape("\u009b\u202e\u2028\xff"), `\u009b\u202e\u2028\xff`},
		{EscapeLines("a\tb\r\nc\rd\a"), "a\tb\nc\\rd\\a"},
		{Shorten("计数器", 3), "计数器"},
		{Shorten("计数器s", 3), "计数…"},
	})
}
