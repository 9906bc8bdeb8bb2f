package lua51

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const spaces = " \t\n\v\f\r"

// smallIntegers spare the allocation that a number in an interface takes.
var smallIntegers = func() (boxed [1024]lua.LValue) {
	for i := range boxed {
		boxed[i] = lua.LNumber(i)
	}
	return boxed
}()

// Number returns f as a Lua value, without allocating if it is a small whole number.
func Number(f float64) lua.LValue {
	if i := int(f); uint(i) < uint(len(smallIntegers)) && math.Float64bits(float64(i)) == math.Float64bits(f) {
		return smallIntegers[i]
	}
	return lua.LNumber(f)
}

func integer(n int) lua.LValue { return Number(float64(n)) }

// ToString returns Lua 5.1's text of v, without regard to __tostring.
func ToString(v lua.LValue) string {
	if n, ok := v.(lua.LNumber); ok {
		if i := int(n); 0 < i && i < 1e9 && lua.LNumber(i) == n {
			return strconv.Itoa(i)
		}
		return string(appendNumber(make([]byte, 0, 24), float64(n)))
	}
	return v.String()
}

// appendNumber appends f as C's %.14g does.
func appendNumber(text []byte, f float64) []byte {
	switch i := int64(f); {
	case math.Float64bits(float64(i)) != math.Float64bits(f):
	case 0 <= i && i <= 9:
		return append(text, byte('0'+i))
	case -1e14 < i && i < 1e14:
		return strconv.AppendInt(text, i, 10)
	}
	if name, ok := nonFinite(f); ok {
		if math.Signbit(f) {
			text = append(text, '-')
		}
		return append(text, name...)
	}
	return strconv.AppendFloat(text, f, 'g', 14, 64)
}

// nonFinite returns C's name for f, less its sign.
func nonFinite(f float64) (string, bool) {
	if math.IsNaN(f) {
		return "nan", true
	}
	return "inf", math.IsInf(f, 0)
}

// parseNumber reads text as C's strtod does, with nothing but spaces around it.
func parseNumber(text string) (float64, bool) {
	text = strings.Trim(text, spaces)
	if strings.Contains(text, "_") { // Go allows it in hexadecimal
		return 0, false
	}
	if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") { // and requires an exponent there
		text += "p0"
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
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

// truncate converts f as x86-64 does, on every machine.
func truncate(f float64) int64 {
	if math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlpha(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool { return isDigit(c) || isAlpha(c) }
