package main

import "testing"

func TestParseWhole(t *testing.T) {
	for text, want := range map[string]int64{
		"0":                   0,
		"010":                 10,
		"1,000,000":           1_000_000,
		"1_000":               1000,
		"2.5e3":               2500,
		"9223372036854775807": 1<<63 - 1,
	} {
		got, err := parseWhole(text)
		if got != want || err != nil {
			t.Errorf("parseWhole(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-1", "1.5", "1,00", "1e19", "NaN", "Inf", "ten"} {
		got, err := parseWhole(text)
		if err == nil {
			t.Errorf("parseWhole(%q) = %d, want an error", text, got)
		}
	}
}
