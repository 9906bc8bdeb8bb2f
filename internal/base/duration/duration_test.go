package duration

import (
	"strings"
	"testing"
	"time"
)

const day = 24 * time.Hour

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0":        0,
		"0s":       0,
		"7ns":      7,
		"2us":      2 * time.Microsecond,
		"2µs":      2 * time.Microsecond, // the micro sign
		"2μs":      2 * time.Microsecond, // the Greek letter
		"500ms":    500 * time.Millisecond,
		" 500 MS ": 500 * time.Millisecond,
		".5s":      500 * time.Millisecond,
		"1m1s":     61 * time.Second,
		"1h 30m":   90 * time.Minute,
		"7d":       7 * day,
		"1.5d":     36 * time.Hour,
		"1d12h":    36 * time.Hour,
		"30m1d":    day + 30*time.Minute,
		"106751d":  106751 * day,
	} {
		got, err := Parse(text)
		if got != want || err != nil {
			t.Errorf("Parse(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for message, texts := range map[string][]string{
		"is not a duration": {"", "5", "d", "-1s", "1h30", "1h-5m", "1 0s", "1.2.3", "1.2.3s", "1,5s", "1e3ms", "1w", "1M", "1mo", "1dd"},
		"is too long":       {"106752d", "106751d24h", "9999999999999999999999s"},
	} {
		for _, text := range texts {
			got, err := Parse(text)
			if err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("Parse(%q) = %v, %v; want an error that it %s", text, got, err, message)
			}
		}
	}
}
