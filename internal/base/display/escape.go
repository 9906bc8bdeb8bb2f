package display

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape makes text safe for one line of a terminal. Control characters, marks
// that reorder text and bytes that are not UTF-8 become Go escapes, such as \x1b.
func Escape(text string) string { return escapeExcept(text, "") }

// EscapeLines is like Escape, but keeps line ends and tabs.
func EscapeLines(text string) string {
	return escapeExcept(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

func escapeExcept(text, kept string) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		text = text[size:]

		invalid := r == utf8.RuneError && size == 1
		if (invalid || controlsTerminal(r)) && !strings.ContainsRune(kept, r) {
			quoted := strconv.QuoteToASCII(character)
			character = quoted[1 : len(quoted)-1]
		}
		out.WriteString(character)
	}
	return out.String()
}

// controlsTerminal reports whether a character can move the cursor, break the
// line or change the direction of the text around it.
func controlsTerminal(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Shorten cuts text to at most so many characters, the last of which is then "…".
func Shorten(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	return string(runes[:most-1]) + "…"
}
