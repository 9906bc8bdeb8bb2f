package suggest

import "testing"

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
