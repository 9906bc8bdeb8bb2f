package scripting

import (
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestOutcomesNameTheirValues(t *testing.T) {
	for outcome, want := range map[string]string{
		`{ "x", "s.a[2]", "#ch", "# s.ch" }`:                                       "x, a[2], #ch, #ch",
		`function(s) return s.x, s.a[2], s.n:load(), #s.ch end`:                    "x, a[2], n, #ch",
		`function(st) local total = st.x + st.y; return total, st.x > 0, st.y end`: "total, value 2, y",
		`function(s) if s.flag then return s.x, s.y end; return s.x, s.n end`:      "x, value 2",
		`function(s) local function f() return s.y, s.n end; return s.x, f() end`:  "x, value 2, value 3",
		`function(s) return s.x + s.y end`:                                         "",
	} {
		script := prelude + "local w = actor(idle); w.outcome = " + outcome + "; return w"
		w := loadOne(t, runs.Request{File: "test.lua", Script: script}, Options{})
		if got := strings.Join(w.Outline().OutcomeFields, ", "); got != want {
			t.Errorf("%s has the names %q, want %q", outcome, got, want)
		}
	}
}
