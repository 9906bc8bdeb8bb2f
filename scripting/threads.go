package scripting

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
)

// maxSets leaves room for a set at every thread count.
const maxSets = lab.MaxThreads

// ParseThreads reads a list of thread counts and ranges, such as "1,2,4" or "1-8".
func ParseThreads(text string) ([]int, error) {
	var counts []int
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := parseCount(from)
		last, errLast := parseCount(to)
		switch {
		case errFirst != nil || errLast != nil:
			return nil, fmt.Errorf(`%.40q is not a list of thread counts; write it like "4", "1,2,4" or "1-8"`, text)
		case first < 1:
			return nil, errors.New("threads must be at least 1, not 0")
		case last > lab.MaxThreads:
			return nil, fmt.Errorf("threads = %s is past the limit of 4,096 threads in a set", strings.TrimSpace(item))
		case first > last:
			return nil, fmt.Errorf("the range of threads %s is empty; put the smaller count first", strings.TrimSpace(item))
		case len(counts)+int(last-first) >= maxSets:
			return nil, errors.New("threads is past the limit of 4,096 sets in a run")
		}
		for n := first; n <= last; n++ {
			counts = append(counts, int(n))
		}
	}
	return counts, nil
}

// parseCount gives the largest count for one too large, which is then past the limit.
func parseCount(text string) (uint64, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32)
	if errors.Is(err, strconv.ErrRange) {
		return n, nil
	}
	return n, err
}
