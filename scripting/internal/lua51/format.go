package lua51

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Lua's string.format is C's printf, which this file implements.
//
// Trap: gopher-lua's is Go's Sprintf. That pads by runes, gives a sign to what C
// takes as unsigned, and has other verbs and default precisions.
//
//	return string.format("%x %g", -1, 1/3)  --> "-1 0.3333333333333333"

// directive is one conversion in a format, such as %-8.3f.
type directive struct {
	flags     string
	width     int
	precision int // or noPrecision
	verb      byte
}

const noPrecision = -1

func stringFormat(l *lua.LState) int {
	var text limitedBuilder
	format := stringArg(l, 1)
	arg := 2
	for {
		plain, rest, found := strings.Cut(format, "%")
		text.add(plain)
		if !found {
			return push(l, text.result())
		}
		if strings.HasPrefix(rest, "%") {
			text.add("%")
			format = rest[1:]
			continue
		}
		if arg > l.GetTop() {
			failArg(l, arg, "no value")
		}
		if strings.HasPrefix(rest, "d") {
			// A bare %d is by far the commonest, and hooks use it in every cycle.
			text.add(strconv.FormatInt(truncate(numberArg(l, arg)), 10))
			format = rest[1:]
		} else {
			var d directive
			d, format = cutDirective(l, rest)
			text.add(d.format(l, arg))
		}
		arg++
	}
}

// cutDirective reads what follows a %, and returns the rest of the format.
func cutDirective(l *lua.LState, format string) (d directive, rest string) {
	const allFlags = "-+ #0"
	rest = strings.TrimLeft(format, allFlags)
	d.flags = format[:len(format)-len(rest)]
	if len(d.flags) > len(allFlags) {
		fail(l, "invalid format (repeated flags)")
	}
	d.width, rest = cutDigits(l, rest)
	d.precision = noPrecision
	if strings.HasPrefix(rest, ".") {
		d.precision, rest = cutDigits(l, rest[1:])
	}
	if rest == "" {
		fail(l, "invalid option '%%' to 'format'")
	}
	d.verb = rest[0]
	return d, rest[1:]
}

// cutDigits reads a width or a precision, which is 0 if it has no digits.
func cutDigits(l *lua.LState, format string) (n int, rest string) {
	const largest = 99 // Lua allows two digits.
	for format != "" && isDigit(format[0]) {
		n = n*10 + int(format[0]-'0')
		if n > largest {
			fail(l, "invalid format (width or precision too long)")
		}
		format = format[1:]
	}
	return n, format
}

// format returns the text of an argument.
func (d directive) format(l *lua.LState, arg int) string {
	switch d.verb {
	case 'd', 'i':
		return d.formatSigned(truncate(numberArg(l, arg)))
	case 'u', 'o', 'x', 'X':
		return d.formatUnsigned(truncateUnsigned(numberArg(l, arg)))
	case 'e', 'E', 'f', 'g', 'G':
		return d.formatFloat(numberArg(l, arg))
	case 'c':
		char := string([]byte{byte(intArg(l, arg))})
		return beforeZeroByte(d.padWithSpaces(char))
	case 'q':
		return quote(stringArg(l, arg))
	case 's':
		return d.formatString(stringArg(l, arg))
	}
	fail(l, "invalid option '%%%s' to 'format'", []byte{d.verb})
	return ""
}

var quoteEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

// quote returns text as a Lua literal.
func quote(text string) string {
	const longestEscape = len(`\000`)
	checkSize(longestEscape * len(text))
	return `"` + quoteEscapes.Replace(text) + `"`
}

func (d directive) formatString(text string) string {
	if d.precision != noPrecision {
		text = text[:min(len(text), d.precision)]
	}
	// Lua copies a long string itself, zero bytes and all, and gives only a short
	// one to printf.
	const longString = 100
	if len(text) >= longString {
		return text
	}
	return d.padWithSpaces(beforeZeroByte(text))
}

// truncateUnsigned converts f as C does on x86-64, where a negative number wraps around.
func truncateUnsigned(f float64) uint64 {
	const topBit = 1 << 63
	if f >= topBit {
		return topBit + uint64(truncate(f-topBit))
	}
	return uint64(truncate(f))
}

func (d directive) formatSigned(n int64) string {
	magnitude := uint64(n)
	if n < 0 {
		magnitude = -magnitude
	}
	return d.padInteger(d.sign(n < 0), d.digits(magnitude, 10))
}

func (d directive) formatUnsigned(n uint64) string {
	switch d.verb {
	case 'o':
		digits := d.digits(n, 8)
		if d.hasFlag('#') && !strings.HasPrefix(digits, "0") {
			digits = "0" + digits
		}
		return d.padInteger("", digits)
	case 'x', 'X':
		prefix := ""
		if d.hasFlag('#') && n != 0 {
			prefix = "0x"
		}
		return d.inVerbCase(d.padInteger(prefix, d.digits(n, 16)))
	}
	return d.padInteger("", d.digits(n, 10))
}

// digits writes n with at least as many digits as the precision. With a precision
// of 0, the number 0 has none.
func (d directive) digits(n uint64, base int) string {
	if n == 0 && d.precision == 0 {
		return ""
	}
	digits := strconv.FormatUint(n, base)
	return strings.Repeat("0", max(d.precision-len(digits), 0)) + digits
}

func (d directive) formatFloat(f float64) string {
	const defaultPrecision = 6
	sign := d.sign(math.Signbit(f))
	if name, ok := nonFiniteName(f); ok {
		return d.inVerbCase(d.padWithSpaces(sign + name))
	}
	f = math.Abs(f)
	precision := d.precision
	if precision == noPrecision {
		precision = defaultPrecision
	}
	style := toLower(d.verb)
	general := style == 'g'
	if general {
		style, precision = generalStyle(f, precision)
	}

	digits, exponent, hasExponent := strings.Cut(strconv.FormatFloat(f, style, precision, 64), "e")
	// The flag # always keeps the point. Without it, %g drops trailing zeros.
	switch {
	case d.hasFlag('#') && precision == 0:
		digits += "."
	case general && !d.hasFlag('#') && precision > 0:
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if hasExponent {
		digits += "e" + exponent
	}
	return d.inVerbCase(d.padNumber(sign, digits))
}

// generalStyle returns the %e or %f that %g stands for, given its significant
// digits. C chooses by the exponent that f has once it is rounded to them.
func generalStyle(f float64, significant int) (style byte, precision int) {
	const smallestPlainExponent = -4
	precision = max(significant, 1) - 1
	_, exponentText, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision, 64), "e")
	exponent, _ := strconv.Atoi(exponentText) // FormatFloat wrote it.
	if smallestPlainExponent <= exponent && exponent <= precision {
		return 'f', precision - exponent
	}
	return 'e', precision
}

func (d directive) hasFlag(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.hasFlag('+'):
		return "+"
	case d.hasFlag(' '):
		return " "
	}
	return ""
}

func (d directive) inVerbCase(text string) string {
	if isUpper(d.verb) {
		return strings.ToUpper(text)
	}
	return text
}

// padWithSpaces fills the width, on the right if the flag - is set.
func (d directive) padWithSpaces(text string) string {
	padding := strings.Repeat(" ", max(d.width-len(text), 0))
	if d.hasFlag('-') {
		return text + padding
	}
	return padding + text
}

// padNumber fills the width. The flag 0 puts zeros between a prefix, such as a
// sign, and the digits.
func (d directive) padNumber(prefix, digits string) string {
	if !d.hasFlag('0') || d.hasFlag('-') {
		return d.padWithSpaces(prefix + digits)
	}
	return prefix + strings.Repeat("0", max(d.width-len(prefix)-len(digits), 0)) + digits
}

// padInteger is padNumber, except that a precision cancels the flag 0.
func (d directive) padInteger(prefix, digits string) string {
	if d.precision != noPrecision {
		return d.padWithSpaces(prefix + digits)
	}
	return d.padNumber(prefix, digits)
}
