package lua51

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// smallIntegers saves the allocation that putting a number in an interface takes.
// Most counts, indexes and bytes are among them.
var smallIntegers = func() (values [1024]lua.LValue) {
	for i := range values {
		values[i] = lua.LNumber(i)
	}
	return values
}()

// Number returns f as a Lua value, without allocating if it is a small whole number.
func Number(f float64) lua.LValue {
	i, whole := asInteger(f)
	if whole && 0 <= i && i < int64(len(smallIntegers)) {
		return smallIntegers[i]
	}
	return lua.LNumber(f)
}

func integer(n int) lua.LValue { return Number(float64(n)) }

// asInteger converts f, and reports whether nothing was lost. It compares bits so
// that -0 does not pass for 0.
func asInteger(f float64) (int64, bool) {
	i := int64(f)
	return i, math.Float64bits(float64(i)) == math.Float64bits(f)
}

// Lua writes a number as C's %.14g does.
const significantDigits = 14

// asPrintedInteger is asInteger for the numbers that Lua writes without an exponent.
func asPrintedInteger(f float64) (int64, bool) {
	const limit = 1e14 // the first number with more than significantDigits digits
	i, whole := asInteger(f)
	return i, whole && -limit < i && i < limit
}

// ToString returns Lua 5.1's text of v, without regard to __tostring.
func ToString(v lua.LValue) string {
	n, isNumber := v.(lua.LNumber)
	if !isNumber {
		return v.String()
	}
	if i, ok := asPrintedInteger(float64(n)); ok {
		return strconv.FormatInt(i, 10) // It does not allocate for a small number.
	}
	return string(appendNumber(make([]byte, 0, shortTextBytes), float64(n)))
}

// appendNumber appends Lua 5.1's text of f.
func appendNumber(text []byte, f float64) []byte {
	if i, ok := asPrintedInteger(f); ok {
		if 0 <= i && i <= 9 { // Most fields in an outcome's key are one digit.
			return append(text, byte('0'+i))
		}
		return strconv.AppendInt(text, i, 10)
	}
	if name, ok := nonFiniteName(f); ok {
		if math.Signbit(f) {
			text = append(text, '-')
		}
		return append(text, name...)
	}
	return strconv.AppendFloat(text, f, 'g', significantDigits, 64)
}

// nonFiniteName returns C's name for f, without its sign, or false if f is finite.
func nonFiniteName(f float64) (string, bool) {
	if math.IsNaN(f) {
		return "nan", true
	}
	return "inf", math.IsInf(f, 0)
}

// parseNumber reads text as C's strtod does, with nothing but spaces around it.
func parseNumber(text string) (float64, bool) {
	text = strings.Trim(text, spaces)
	// In hexadecimal, Go allows underscores and requires an exponent. C does neither.
	if strings.Contains(text, "_") {
		return 0, false
	}
	if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") {
		text += "p0"
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange) // Out of range, f is infinite, as in C.
}

// asNumber returns a number, or the value of a numeral in a string.
func asNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return parseNumber(string(v))
	}
	return 0, false
}

// asString returns a string, or the text of a number.
func asString(v lua.LValue) (string, bool) {
	if !lua.LVCanConvToString(v) {
		return "", false
	}
	return ToString(v), true
}

// truncate drops f's fraction. Go leaves the result open when f is out of range,
// so this gives that of x86-64 on every machine.
func truncate(f float64) int64 {
	if math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}
