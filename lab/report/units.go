package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Count writes n with thousands separators: "1,234,567".
func Count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Duration writes nanoseconds to three figures, in the unit that suits them: "1.25 µs".
func Duration(ns float64) string {
	if ns >= 100e9 {
		seconds := int64(math.Round(ns / 1e9))
		if seconds < 3600 {
			return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
		}
		return fmt.Sprintf("%s h %d min", Count(seconds/3600), seconds%3600/60)
	}
	return scaled(ns, " ns", " µs", " ms", " s")
}

// Rate writes a number of events a second to three figures: "24.5 M".
func Rate(perSecond float64) string { return scaled(perSecond, "", " k", " M", " G", " T") }

func scaled(v float64, units ...string) string {
	for len(units) > 1 && v >= 999.5 {
		v, units = v/1000, units[1:]
	}
	return figures(v) + units[0]
}

// figures writes three significant figures, and never an exponent.
func figures(v float64) string {
	decimals := 0
	for limit := 99.95; v > 0 && v < limit && decimals < 12; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// percent never rounds a part to nothing or to the whole: a rare outcome is the point of a run.
func percent(part, whole int64) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case part < whole && share >= 99.995:
		return ">99.99%"
	case part > 0 && share < 0.0001:
		return "<0.0001%"
	case part > 0 && share < 0.01:
		return fmt.Sprintf("%.4f%%", share)
	}
	return fmt.Sprintf("%.2f%%", share)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(int64(n)) + " " + noun + "s"
}

// Escape makes text safe for one line of a terminal. Control characters, marks
// that reorder text and bytes that are not UTF-8 become Go escapes, such as \x1b.
func Escape(text string) string { return escapeExcept(text, "") }

// EscapeLines is like Escape, but keeps line ends and tabs.
func EscapeLines(text string) string {
	return escapeExcept(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

func escapeExcept(text, kept string) string {
	var out strings.Builder
	done := 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if (r == utf8.RuneError && size == 1 || unprintable(r)) && !strings.ContainsRune(kept, r) {
			quoted := strconv.QuoteToASCII(text[i : i+size])
			out.WriteString(text[done:i])
			out.WriteString(quoted[1 : len(quoted)-1])
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func unprintable(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
