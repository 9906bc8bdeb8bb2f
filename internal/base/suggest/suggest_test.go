package suggest

import (
	"slices"
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	names := []string{"count", "cycles", "x"}
	for word, want := range map[string]string{
		"cuont":  "did you mean s.count?",
		"CYCLES": "did you mean s.cycles?",
		"cycle":  "did you mean s.cycles?",
		"y":      "choose from s.count, s.cycles, s.x",
		"weight": "choose from s.count, s.cycles, s.x",
	} {
		if got := Hint(word, "s.", names); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestNearestPrefersTheClosestAndThenTheFirst(t *testing.T) {
	if got := Nearest("thread", []string{"thrash", "threads", "thready"}); got != "threads" {
		t.Errorf("got %q", got)
	}
}

func TestHintWithNoNamesOrVeryMany(t *testing.T) {
	if got := Hint("x", "", nil); got != "there are none" {
		t.Errorf("got %q", got)
	}
	got := Hint("x", "", slices.Repeat([]string{"name"}, 2*maxListed))
	if want := "choose from " + strings.Repeat("name, ", maxListed) + "..."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
