package timeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// contextLines is how many lines an excerpt has on each side of a step's own.
const contextLines = 5

// excerpts returns the source around each line that the story has quoted. Those that touch are joined.
func (t *teller) excerpts() []runs.Excerpt {
	quoted := slices.SortedFunc(maps.Keys(t.quoted), func(a, b place) int {
		return cmp.Or(strings.Compare(a.file, b.file), a.line-b.line)
	})
	var excerpts []runs.Excerpt
	var taken place // the last line that they have
	for _, at := range quoted {
		if t.sources.text(at) == "" { // The file is missing, or has changed.
			continue
		}
		lines := t.sources.file(at.file).lines
		first := max(at.line-contextLines, 1)
		last := min(at.line+contextLines, len(lines))
		if at.file == taken.file && first <= taken.line+1 {
			first = taken.line + 1
		} else {
			excerpts = append(excerpts, runs.Excerpt{File: t.fileName(at.file), FirstLine: first})
		}
		excerpt := &excerpts[len(excerpts)-1]
		for _, line := range lines[first-1 : last] {
			excerpt.Lines = append(excerpt.Lines, display.Shorten(strings.TrimSuffix(line, "\r"), longestLine))
		}
		taken = place{at.file, last}
	}
	return excerpts
}
