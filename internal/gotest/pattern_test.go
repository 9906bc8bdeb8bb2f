package gotest

import "testing"

func TestAPatternSelectsAsGoTestDoes(t *testing.T) {
	const leftOut = "left out"
	for text, want := range map[string]string{
		"":                         "",
		"Sto":                      "",
		"^Stop":                    leftOut,
		"Start|Stop":               "",
		"Start/a|Stop":             "",
		"Start/a|b":                leftOut,
		"Stop/a|Start/b":           "a",
		"Stop/a|Stop":              "",
		"Stop/a b/c|Test/d":        "a b/c|^TestStop$/d",
		"/a":                       "a",
		"Stop/":                    "",
		"(Start|Stop)/(a|b)":       "(a|b)",
		`St[o/|(]p/a\|b`:           `a\|b`,
		`Stop(/x)?/[)]|NoSuchTest`: "[)]",
	} {
		pattern, err := ParsePattern(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		got, ok := pattern.match("TestStop")
		if !ok {
			got = leftOut
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"(", "Stop/*"} {
		if _, err := ParsePattern(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
