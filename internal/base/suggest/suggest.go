// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/xrash/smetrics"
)

// maxLength keeps the quadratic distance away from text that is no name.
const maxLength = 64

// Nearest returns the name most like word, or "" if none is close.
func Nearest(word string, names []string) string {
	if len(word) > maxLength {
		return ""
	}
	// A swap of two letters costs 2, as does a wrong letter.
	best, least := "", min(max(len(word)/2+2, 3), 5)
	for _, name := range names {
		d := smetrics.WagnerFischer(strings.ToLower(word), strings.ToLower(name), 1, 1, 2)
		if d < least && d < len(word)+len(name) {
			best, least = name, d
		}
	}
	return best
}

// Hint ends a message about an unknown word: with the nearest name, or else
// with the first of the names there are. Each is written after prefix.
func Hint(word, prefix string, names []string) string {
	const most = 20
	if near := Nearest(word, names); near != "" {
		return fmt.Sprintf("did you mean %s%s?", prefix, near)
	}
	if len(names) == 0 {
		return "there are none"
	}
	list := prefix + strings.Join(names[:min(len(names), most)], ", "+prefix)
	if len(names) > most {
		list += ", ..."
	}
	return "choose from " + list
}
