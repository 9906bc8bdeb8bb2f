// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/xrash/smetrics"
)

const (
	// maxWordLength keeps long text, which is no name, from the edit distance and its quadratic time.
	maxWordLength = 64
	// maxListed is how many names a hint lists, so that it stays a line or two long.
	maxListed = 20
)

// The costs of edits. A wrong letter costs as much as a swap of two, which is a deletion and an insertion.
const (
	insertCost  = 1
	deleteCost  = 1
	replaceCost = 2
)

// maxDistance returns how far a name may be from a word to be suggested: one wrong
// letter for a word of up to three, rising to two for a word of six or more.
func maxDistance(word string) int {
	return min(max(len(word)/2+1, replaceCost), 2*replaceCost)
}

// Nearest returns the name most like word, in any letter case, or "" if none is close.
// Of names that are equally close, it returns the first.
func Nearest(word string, names []string) string {
	if len(word) > maxWordLength {
		return ""
	}
	nearest := ""
	limit := maxDistance(word)
	for _, name := range names {
		distance := smetrics.WagnerFischer(strings.ToLower(word), strings.ToLower(name), insertCost, deleteCost, replaceCost)
		sharesALetter := distance < len(word)*deleteCost+len(name)*insertCost
		if distance <= limit && sharesALetter {
			nearest = name
			limit = distance - 1
		}
	}
	return nearest
}

// Hint returns the end of a message about an unknown word. It offers the nearest
// name, or else lists the names that there are. Each is written after prefix.
func Hint(word, prefix string, names []string) string {
	if nearest := Nearest(word, names); nearest != "" {
		return fmt.Sprintf("did you mean %s%s?", prefix, nearest)
	}
	if len(names) == 0 {
		return "there are none"
	}
	list := prefix + strings.Join(names[:min(len(names), maxListed)], ", "+prefix)
	if len(names) > maxListed {
		list += ", ..."
	}
	return "choose from " + list
}
