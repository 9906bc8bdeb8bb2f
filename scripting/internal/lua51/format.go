package lua51

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// directive is a conversion of C's printf. Go's fmt differs from it in too
// many corners to be used: it pads by runes, and signs what C takes as unsigned.
type directive struct {
	flags     string
	width     int
	precision int // -1 if there is none
	verb      byte
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

func stringFormat(l *lua.LState) int {
	var text builder
	format := stringArg(l, 1)
	for arg := 2; ; {
		plain, rest, found := strings.Cut(format, "%")
		if text.add(plain); !found {
			return push(l, lua.LString(text.String()))
		}
		if format, found = strings.CutPrefix(rest, "%"); found {
			text.add("%")
			continue
		}
		if arg > l.GetTop() {
			failArg(l, arg, "no value")
		}
		if n, ok := l.Get(arg).(lua.LNumber); ok && strings.HasPrefix(rest, "d") { // by far the commonest
			text.add(strconv.FormatInt(truncate(float64(n)), 10))
			format = rest[1:]
		} else {
			var d directive
			d, format = scanDirective(l, rest)
			text.add(d.apply(l, arg))
		}
		arg++
	}
}

// scanDirective reads what follows a %, and returns the rest of the format.
func scanDirective(l *lua.LState, format string) (directive, string) {
	const allFlags = "-+ #0"
	rest := strings.TrimLeft(format, allFlags)
	d := directive{flags: format[:len(format)-len(rest)], precision: -1}
	if len(d.flags) > len(allFlags) {
		fail(l, "invalid format (repeated flags)")
	}
	number := func() (n int) {
		for ; rest != "" && isDigit(rest[0]); rest = rest[1:] {
			if n = n*10 + int(rest[0]-'0'); n > 99 {
				fail(l, "invalid format (width or precision too long)")
			}
		}
		return n
	}
	if d.width = number(); strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = number()
	}
	if rest == "" {
		fail(l, "invalid option '%%' to 'format'")
	}
	d.verb = rest[0]
	return d, rest[1:]
}

func (d directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func (d directive) apply(l *lua.LState, arg int) string {
	switch d.verb {
	case 'd', 'i', 'u', 'o', 'x', 'X':
		return d.whole(numberArg(l, arg))
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(numberArg(l, arg))
	case 'c':
		return beforeZero(d.pad("", string([]byte{byte(intArg(l, arg))}), false))
	case 'q':
		text := stringArg(l, arg)
		reserve(len(`\000`) * len(text))
		return `"` + quoter.Replace(text) + `"`
	case 's':
		const long = 100 // Lua passes these by printf, zero bytes and all
		text := stringArg(l, arg)
		if d.precision >= 0 {
			text = text[:min(len(text), d.precision)]
		}
		if len(text) >= long {
			return text
		}
		return d.pad("", beforeZero(text), false)
	}
	fail(l, "invalid option '%%%s' to 'format'", []byte{d.verb})
	return ""
}

// beforeZero returns as much of text as C sees.
func beforeZero(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

// pad fills the width. Zeros, where they are allowed, go between prefix and body.
func (d directive) pad(prefix, body string, zeros bool) string {
	gap := max(d.width-len(prefix)-len(body), 0)
	switch {
	case d.has('-'):
		return prefix + body + strings.Repeat(" ", gap)
	case zeros && d.has('0'):
		return prefix + strings.Repeat("0", gap) + body
	}
	return strings.Repeat(" ", gap) + prefix + body
}

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has('+'):
		return "+"
	case d.has(' '):
		return " "
	}
	return ""
}

// cased applies the verb's letter case.
func (d directive) cased(text string) string {
	if d.verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

func (d directive) whole(f float64) string {
	n, base, prefix := uint64(truncate(f)), 10, ""
	switch d.verb {
	case 'd', 'i':
		if prefix = d.sign(truncate(f) < 0); prefix == "-" {
			n = -n
		}
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	if d.verb != 'd' && d.verb != 'i' && f >= 1<<63 {
		n += uint64(truncate(f - 1<<63)) // the top bit is already set
	}
	digits := strings.TrimPrefix(strconv.FormatUint(n, base), "0")
	least := d.precision
	if least < 0 {
		least = 1
	}
	if d.has('#') && base == 8 {
		least = max(least, len(digits)+1)
	}
	if d.has('#') && base == 16 && n != 0 {
		prefix = "0x"
	}
	digits = strings.Repeat("0", max(least-len(digits), 0)) + digits
	return d.cased(d.pad(prefix, digits, d.precision < 0))
}

func (d directive) float(f float64) string {
	sign := d.sign(math.Signbit(f))
	if name, ok := nonFinite(f); ok {
		return d.cased(d.pad(sign, name, false))
	}
	f = math.Abs(f)
	style, precision := d.verb|0x20, d.precision
	if precision < 0 {
		precision = 6
	}
	general := style == 'g'
	if general {
		style, precision = 'e', max(precision, 1)-1
		_, tail, _ := strings.Cut(strconv.FormatFloat(f, style, precision, 64), "e")
		if exponent, _ := strconv.Atoi(tail); -4 <= exponent && exponent <= precision {
			style, precision = 'f', precision-exponent
		}
	}
	digits, exponent, scaled := strings.Cut(strconv.FormatFloat(f, style, precision, 64), "e")
	switch {
	case d.has('#') && precision == 0:
		digits += "."
	case general && !d.has('#') && precision > 0:
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if scaled {
		digits += "e" + exponent
	}
	return d.cased(d.pad(sign, digits, true))
}
