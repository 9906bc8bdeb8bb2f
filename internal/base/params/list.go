package params

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
)

// wholeRange matches a range as --threads writes it. A number with a leading zero, as in 2024-01, is in no range.
var wholeRange = regexp.MustCompile(`^(0|[1-9]\d{0,17})-([1-9]\d{0,17})$`)

// ParseList reads an assignment of several values, such as reads=50,90,99 or
// shards=1-8. It refuses one of more than most values before it makes them.
func ParseList(assignment string, most int) (name string, values []string, err error) {
	name, list, hasList := strings.Cut(assignment, "=")
	name = strings.TrimSpace(name)
	if !hasList || name == "" {
		return "", nil, fmt.Errorf("%q needs a name and a list of values, as in reads=50,90,99", assignment)
	}
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		first, last, isRange := parseRange(item)
		switch {
		case item == "":
			return "", nil, fmt.Errorf("%s has an empty value; write its list as in %[1]s=1,2,4, with no spaces unless it is in quotes", name)
		case item == "000":
			return "", nil, fmt.Errorf("%s has the value 000; commas separate the values, so write 1000 and not 1,000", name)
		case last < first:
			return "", nil, fmt.Errorf("%s has the range %s, which goes downwards; write %d-%d", name, item, last, first)
		case int64(len(values))+last-first >= int64(most):
			return "", nil, fmt.Errorf("%s is past the limit of %s combinations; try fewer values", name, display.Count(most))
		case isRange:
			for n := first; n <= last; n++ {
				values = append(values, strconv.FormatInt(n, 10))
			}
		default:
			values = append(values, item)
		}
	}
	return name, values, nil
}

// parseRange returns the ends of a range, or zeros if the text is not one.
func parseRange(text string) (first, last int64, ok bool) {
	match := wholeRange.FindStringSubmatch(text)
	if match == nil {
		return 0, 0, false
	}
	// The pattern allows no number that is too large.
	first, _ = strconv.ParseInt(match[1], 10, 64)
	last, _ = strconv.ParseInt(match[2], 10, 64)
	return first, last, true
}
