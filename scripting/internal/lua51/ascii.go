package lua51

import "strings"

// A Lua string is bytes, and their classes are those of the C locale. Package
// unicode would take some bytes above 127 for letters or spaces.

const spaces = " \t\n\v\f\r"

func isSpace(c byte) bool    { return strings.IndexByte(spaces, c) >= 0 }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLower(c byte) bool    { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isAlpha(c byte) bool    { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool    { return isDigit(c) || isAlpha(c) }
func isControl(c byte) bool  { return c < ' ' || c == 0x7f }
func isPunct(c byte) bool    { return '!' <= c && c <= '~' && !isAlnum(c) }
func isHexDigit(c byte) bool { return isDigit(c) || ('a' <= toLower(c) && toLower(c) <= 'f') }

func toLower(c byte) byte {
	if isUpper(c) {
		return c - 'A' + 'a'
	}
	return c
}

func toUpper(c byte) byte {
	if isLower(c) {
		return c - 'a' + 'A'
	}
	return c
}

// beforeZeroByte returns as much of text as a C function would see.
func beforeZeroByte(text string) string {
	before, _, _ := strings.Cut(text, "\x00")
	return before
}
