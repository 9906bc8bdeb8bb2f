package lua51

import (
	"fmt"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// osLibrary has only the clock. The rest of Lua's os reaches outside the sandbox.
func osLibrary() builtins {
	start := time.Now()
	// Lua's clock is processor time, but here that would add up all of a run's threads.
	osClock := func(l *lua.LState) int { return push(l, Number(time.Since(start).Seconds())) }
	return builtins{
		"clock":    osClock,
		"date":     osDate,
		"difftime": osDiffTime,
		"time":     osTime,
	}
}

func osDiffTime(l *lua.LState) int { return push(l, integer(intArg(l, 1)-optional(l, 2, intArg, 0))) }

func osTime(l *lua.LState) int {
	when := time.Now()
	if l.Get(1) != lua.LNil {
		when = timeOfTable(l, tableArg(l, 1))
	}
	return push(l, Number(float64(when.Unix())))
}

func timeOfTable(l *lua.LState, table *lua.LTable) time.Time {
	const required = -1
	field := func(key string, otherwise int) int {
		if n, ok := asNumber(l.GetField(table, key)); ok {
			return int(int32(truncate(n))) // The fields of C's struct tm have 32 bits.
		}
		if otherwise == required {
			fail(l, "field '%s' missing in date table", key)
		}
		return otherwise
	}
	// Of several missing fields, Lua names the first in this order.
	day := field("day", required)
	month := time.Month(field("month", required))
	year := field("year", required)
	return time.Date(year, month, day, field("hour", 12), field("min", 0), field("sec", 0), 0, time.Local)
}

func osDate(l *lua.LState) int {
	format := optional(l, 1, stringArg, "%c")
	when := time.Now()
	if l.Get(2) != lua.LNil {
		when = time.Unix(int64(intArg(l, 2)), 0)
	}
	format, universal := strings.CutPrefix(format, "!")
	if universal {
		when = when.In(time.FixedZone("GMT", 0)) // That is C's name for UTC.
	}
	if format == "*t" {
		return push(l, tableOfTime(l, when))
	}
	return push(l, strftime(format, when))
}

func tableOfTime(l *lua.LState, when time.Time) *lua.LTable {
	table := l.NewTable()
	set := func(key string, n int) { table.RawSetString(key, integer(n)) }
	set("year", when.Year())
	set("month", int(when.Month()))
	set("day", when.Day())
	set("hour", when.Hour())
	set("min", when.Minute())
	set("sec", when.Second())
	set("wday", int(when.Weekday())+1)
	set("yday", when.YearDay())
	table.RawSetString("isdst", lua.LBool(when.IsDST()))
	return table
}

// strftime is C's function of that name, in the C locale.
func strftime(format string, when time.Time) lua.LString {
	var text limitedBuilder
	for {
		plain, rest, _ := strings.Cut(format, "%")
		if rest == "" { // There is no %, or only one at the very end.
			text.add(format)
			return text.result()
		}
		text.add(plain)
		text.add(dateConversion(rest[0], when))
		format = rest[1:]
	}
}

// dateLayouts are the conversions of strftime that package time has layouts for.
var dateLayouts = map[byte]string{
	'a': "Mon", 'A': "Monday",
	'b': "Jan", 'h': "Jan", 'B': "January", 'm': "01",
	'd': "02", 'e': "_2", 'j': "002",
	'y': "06", 'Y': "2006",
	'H': "15", 'I': "03", 'M': "04", 'S': "05", 'p': "PM", 'P': "pm",
	'z': "-0700", 'Z': "MST",
	'c': time.ANSIC, 'D': "01/02/06", 'x': "01/02/06", 'F': time.DateOnly,
	'r': "03:04:05 PM", 'R': "15:04", 'T': time.TimeOnly, 'X': time.TimeOnly,
	'n': "\n", 't': "\t", '%': "%",
}

// dateConversion returns the text for % and a letter. An unknown one stays as it is.
func dateConversion(letter byte, when time.Time) string {
	if layout, ok := dateLayouts[letter]; ok {
		return when.Format(layout)
	}
	sinceSunday := int(when.Weekday())
	sinceMonday := (sinceSunday + 6) % 7
	isoYear, isoWeek := when.ISOWeek()
	switch letter {
	case 'C': // the century
		return fmt.Sprintf("%02d", when.Year()/100)
	case 'G':
		return fmt.Sprint(isoYear)
	case 'g':
		return fmt.Sprintf("%02d", isoYear%100)
	case 'V':
		return fmt.Sprintf("%02d", isoWeek)
	case 'U': // the week, counted from the year's first Sunday
		return fmt.Sprintf("%02d", (when.YearDay()+6-sinceSunday)/7)
	case 'W': // the week, counted from the year's first Monday
		return fmt.Sprintf("%02d", (when.YearDay()+6-sinceMonday)/7)
	case 'k':
		return fmt.Sprintf("%2d", when.Hour())
	case 'l': // the hour, from 1 to 12
		return fmt.Sprintf("%2d", (when.Hour()+11)%12+1)
	case 's':
		return fmt.Sprint(when.Unix())
	case 'u':
		return fmt.Sprint(sinceMonday + 1)
	case 'w':
		return fmt.Sprint(sinceSunday)
	}
	return string([]byte{'%', letter})
}
