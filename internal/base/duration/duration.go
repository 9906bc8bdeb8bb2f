// Package duration reads lengths of time, in the one syntax that flags, the
// HTTP API and scripts share.
package duration

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

// termPattern matches a number and its unit, in either case. It leaves out a
// lone capital M, which could be meant as months.
const termPattern = `(\d+\.?\d*|\.\d+)\s*((?i:ns|us|µs|ms|s|h|d)|m)\s*`

var (
	term     = regexp.MustCompile(termPattern)
	allTerms = regexp.MustCompile(`^(` + termPattern + `)+$`)
)

const hoursPerDay = 24

// Parse reads a sum of numbers with units, such as "500ms", "1.5 h" or "1d12h".
// The units are ns, us, ms, s, m, h and d. Only "0" needs none. The result is
// never negative.
func Parse(text string) (time.Duration, error) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "0" {
		return 0, nil
	}
	if !allTerms.MatchString(trimmed) {
		return 0, fmt.Errorf(`%q is not a duration; write a number with a unit (ns, us, ms, s, m, h or d), such as "10ms"`, text)
	}
	var sum time.Duration
	for _, match := range term.FindAllStringSubmatch(trimmed, -1) {
		length, fits := parseTerm(match[1], strings.ToLower(match[2]))
		if !fits || length > math.MaxInt64-sum {
			return 0, fmt.Errorf("%q is too long a duration; the most is about 292 years", text)
		}
		sum += length
	}
	return sum, nil
}

// parseTerm converts one well-formed term, and reports whether it fits a Duration.
func parseTerm(number, unit string) (length time.Duration, fits bool) {
	if unit == "d" { // time.ParseDuration has no days
		hours, fits := parseTerm(number, "h")
		return hours * hoursPerDay, fits && hours <= math.MaxInt64/hoursPerDay
	}
	length, err := time.ParseDuration(number + unit)
	return length, err == nil
}
