package runs

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A KeyFormat describes the outcome keys that a workload can give. It lets a
// mistyped key be refused, where it would otherwise have a count of 0 for ever.
type KeyFormat struct {
	// Booleans has an entry for each value of a key, which is true if the value
	// is a boolean. It is empty if the workload has no outcomes.
	Booleans []bool `json:"booleans,omitempty"`
	// Counted is a regular expression that matches at least every key which the
	// workload's calls of lab.count can add to those. It is empty if there are no calls.
	Counted string `json:"counted,omitempty"`
}

// maxExampleValues keeps the example in a message short.
const maxExampleValues = 20

// Check returns an error if the workload can never give the key. Its text
// starts with the key, so that it can follow words such as "forbid has the key".
func (f KeyFormat) Check(key string) error { return f.check(key, false) }

// CheckGraded is Check, for a key in which * may stand for any value of the workload's outcome.
func (f KeyFormat) CheckGraded(key string) error { return f.check(key, true) }

func (f KeyFormat) check(key string, withWildcards bool) error {
	if f.Counted != "" {
		counted, err := regexp.MatchString(f.Counted, key)
		if err != nil { // an import can bring any text
			return fmt.Errorf("%.80q, but the run's key_format is corrupt: %w", key, err)
		}
		if counted {
			return nil
		}
		if len(f.Booleans) == 0 {
			return fmt.Errorf("%.80q, which no call of lab.count can give; spell it as the argument does, with 1 for true and 0 for false", key)
		}
	}
	if len(f.Booleans) == 0 {
		return fmt.Errorf("%.80q, but the workload has no outcomes", key)
	}
	example := "0" + strings.Repeat("_0", min(len(f.Booleans), maxExampleValues)-1)
	values := strings.Split(key, "_")
	if len(values) != len(f.Booleans) {
		return fmt.Errorf("%.80q, but outcome gives %d value(s), joined by _ as in %q", key, len(f.Booleans), example)
	}
	for i, text := range values {
		if withWildcards && text == "*" {
			continue
		}
		// Keys are compared as text, so "01" and "+1" would never match.
		value, err := strconv.ParseInt(text, 10, 64)
		if err != nil || strconv.FormatInt(value, 10) != text {
			return fmt.Errorf("%.80q, which outcome cannot give: write plain integers, as in %q, with 1 for true and 0 for false", key, example)
		}
		if f.Booleans[i] && value != 0 && value != 1 {
			return fmt.Errorf("%.80q, which outcome cannot give: value %d is a boolean, so 1 or 0", key, i+1)
		}
	}
	return nil
}
