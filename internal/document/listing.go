package document

import (
	"fmt"
	"strconv"
	"strings"
)

// A Listing is some numbered lines of a file.
type Listing struct {
	File  string // as in a Place
	Lines []Line // in the order of their numbers, which may have gaps
}

// A Line is one line of a Listing.
type Line struct {
	Number int
	Text   string
}

// NumberLines gives consecutive lines their numbers.
func NumberLines(first int, texts []string) []Line {
	lines := make([]Line, len(texts))
	for i, text := range texts {
		lines[i] = Line{Number: first + i, Text: strings.TrimRight(text, " \r")}
	}
	return lines
}

// String returns the lines, each after its number.
func (l *Listing) String() string {
	if len(l.Lines) == 0 {
		return ""
	}
	digits := len(strconv.Itoa(l.Lines[len(l.Lines)-1].Number))
	texts := make([]string, len(l.Lines))
	for i, line := range l.Lines {
		texts[i] = strings.TrimRight(fmt.Sprintf("%*d  %s", digits, line.Number, line.Text), " ")
	}
	return strings.Join(texts, "\n")
}
