package lua51

import (
	"fmt"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

func osLibrary() builtins {
	start := time.Now()
	return builtins{
		"time": osTime, "date": osDate,
		"clock":    func(l *lua.LState) int { return push(l, Number(time.Since(start).Seconds())) },
		"difftime": func(l *lua.LState) int { return push(l, integer(intArg(l, 1)-optional(l, 2, intArg, 0))) },
	}
}

func osTime(l *lua.LState) int {
	if l.Get(1) == lua.LNil {
		return push(l, Number(float64(time.Now().Unix())))
	}
	const required = -1
	t := tableArg(l, 1)
	field := func(key string, otherwise int) int {
		if n, ok := asNumber(l.GetField(t, key)); ok {
			return int(int32(truncate(n)))
		}
		if otherwise == required {
			fail(l, "field '%s' missing in date table", key)
		}
		return otherwise
	}
	day, month, year := field("day", required), field("month", required), field("year", required)
	when := time.Date(year, time.Month(month), day, field("hour", 12), field("min", 0), field("sec", 0), 0, time.Local)
	return push(l, Number(float64(when.Unix())))
}

func osDate(l *lua.LState) int {
	format, when := optional(l, 1, stringArg, "%c"), time.Now()
	if l.Get(2) != lua.LNil {
		when = time.Unix(int64(intArg(l, 2)), 0)
	}
	format, universal := strings.CutPrefix(format, "!")
	if universal {
		when = when.In(time.FixedZone("GMT", 0))
	}
	if format != "*t" {
		return push(l, lua.LString(strftime(format, when)))
	}
	t := l.CreateTable(0, 9)
	set := func(key string, n int) { t.RawSetString(key, integer(n)) }
	set("year", when.Year())
	set("month", int(when.Month()))
	set("day", when.Day())
	set("hour", when.Hour())
	set("min", when.Minute())
	set("sec", when.Second())
	set("wday", int(when.Weekday())+1)
	set("yday", when.YearDay())
	t.RawSetString("isdst", lua.LBool(when.IsDST()))
	return push(l, t)
}

// dateLayouts are the conversions of C's strftime that Go has layouts for.
var dateLayouts = map[byte]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'c': time.ANSIC, 'd': "02", 'e': "_2",
	'D': "01/02/06", 'x': "01/02/06", 'F': time.DateOnly, 'H': "15", 'I': "03", 'j': "002", 'm': "01", 'M': "04",
	'p': "PM", 'P': "pm", 'r': "03:04:05 PM", 'R': "15:04", 'S': "05", 'T': time.TimeOnly, 'X': time.TimeOnly,
	'y': "06", 'Y': "2006", 'z': "-0700", 'Z': "MST", 'n': "\n", 't': "\t", '%': "%",
}

func strftime(format string, when time.Time) string {
	var text builder
	for {
		plain, rest, _ := strings.Cut(format, "%")
		if rest == "" {
			text.add(format)
			return text.String()
		}
		text.add(plain)
		text.add(dateConversion(rest[0], when))
		format = rest[1:]
	}
}

func dateConversion(c byte, when time.Time) string {
	if layout, ok := dateLayouts[c]; ok {
		return when.Format(layout)
	}
	weekday, sinceMonday := int(when.Weekday()), int(when.Weekday()+6)%7
	isoYear, isoWeek := when.ISOWeek()
	numbers := map[byte]struct {
		format string
		value  int
	}{
		'C': {"%02d", when.Year() / 100}, 'G': {"%d", isoYear}, 'g': {"%02d", isoYear % 100}, 'V': {"%02d", isoWeek},
		'U': {"%02d", (when.YearDay() + 6 - weekday) / 7}, 'W': {"%02d", (when.YearDay() + 6 - sinceMonday) / 7},
		'k': {"%2d", when.Hour()}, 'l': {"%2d", (when.Hour()+11)%12 + 1},
		's': {"%d", int(when.Unix())}, 'u': {"%d", sinceMonday + 1}, 'w': {"%d", weekday},
	}
	if n, ok := numbers[c]; ok {
		return fmt.Sprintf(n.format, n.value)
	}
	return string([]byte{'%', c})
}
