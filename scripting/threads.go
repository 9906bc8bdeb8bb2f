package scripting

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/lab"
)

// maxSets leaves room for a set at every thread count.
const maxSets = lab.MaxThreads

// ParseThreads reads a list of counts and ranges, such as "1,2,4" or "1-8".
// Each count is the number of copies of each actor in one set.
func ParseThreads(text string) ([]int, error) {
	return appendParsedCounts(nil, text)
}

// threads reads the key of that name.
func (p *spec) threads() []int {
	const what = `a count, a list of counts, or a string such as "1,2,4" or "1-8"`
	if !p.has("threads") {
		return nil
	}
	items := []lua.LValue{p.get("threads")}
	if table, ok := p.get("threads").(*lua.LTable); ok {
		items, _ = listItems(table)
	}
	if len(items) == 0 {
		p.want("threads", what)
	}

	var counts []int
	for _, item := range items {
		var err error
		if text, ok := item.(lua.LString); ok {
			counts, err = appendParsedCounts(counts, string(text))
		} else if count, ok := whole(item); ok && count >= 0 {
			counts, err = appendCounts(counts, count, count)
		} else {
			err = fmt.Errorf("threads must be %s; %s is no count from 1 to 4,096", what, describe(item))
		}
		if err != nil {
			p.fail("threads", "%v", err)
			return nil
		}
	}
	return counts
}

func appendParsedCounts(counts []int, text string) ([]int, error) {
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 63)
		last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 63)
		err := errors.Join(firstErr, lastErr)
		if errors.Is(err, strconv.ErrSyntax) {
			return nil, fmt.Errorf(`%.40q is not a list of thread counts; write it like "4", "1,2,4" or "1-8"`, text)
		}
		if err != nil {
			return nil, fmt.Errorf("%.40s copies of each actor are past the limit of 4,096 threads in a set", strings.TrimSpace(to))
		}
		counts, err = appendCounts(counts, int64(first), int64(last))
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// appendCounts appends the counts from first to last.
func appendCounts(counts []int, first, last int64) ([]int, error) {
	switch {
	case first < 1:
		return nil, fmt.Errorf("threads must be at least 1, not %d", first)
	case last > lab.MaxThreads:
		return nil, fmt.Errorf("%d copies of each actor are past the limit of 4,096 threads in a set", last)
	case first > last:
		return nil, fmt.Errorf("the range of threads %d-%d is empty; put the smaller count first", first, last)
	case len(counts)+int(last-first+1) > maxSets:
		return nil, errors.New("threads is past the limit of 4,096 sets in a run")
	}
	for count := first; count <= last; count++ {
		counts = append(counts, int(count))
	}
	return counts, nil
}
