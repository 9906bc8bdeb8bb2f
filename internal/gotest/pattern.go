package gotest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Pattern selects tests as that of `go test -run` does. The zero Pattern selects all.
type Pattern struct {
	text         string
	alternatives []alternative
}

// An alternative is what lies between two of a pattern's unbracketed bars.
type alternative struct {
	test     *regexp.Regexp
	subtests string // what follows its first slash
}

// ParsePattern reads a pattern, and checks the expression for each level of subtests.
func ParsePattern(text string) (Pattern, error) {
	pattern := Pattern{text: text}
	for _, part := range splitOutsideBrackets(text, '|') {
		var expressions []*regexp.Regexp
		levels := splitOutsideBrackets(part, '/')
		for _, level := range levels {
			expression, err := regexp.Compile(strings.Map(spaceToUnderscore, level))
			if err != nil {
				return Pattern{}, err
			}
			expressions = append(expressions, expression)
		}
		pattern.alternatives = append(pattern.alternatives, alternative{test: expressions[0], subtests: strings.Join(levels[1:], "/")})
	}
	return pattern, nil
}

// spaceToUnderscore changes a pattern as package testing changes the names of tests.
func spaceToUnderscore(r rune) rune {
	if unicode.IsSpace(r) {
		return '_'
	}
	return r
}

// match reports whether the pattern selects a top-level test. If it selects only some
// of its subtests, then subtests is a pattern for them when it follows "^NAME$/".
func (p Pattern) match(name string) (subtests string, ok bool) {
	if p.text == "" {
		return "", true
	}
	var choices []string
	for _, alternative := range p.alternatives {
		if !alternative.test.MatchString(name) {
			continue
		}
		if alternative.subtests == "" {
			return "", true
		}
		choices = append(choices, alternative.subtests)
	}
	return strings.Join(choices, fmt.Sprintf("|^%s$/", name)), len(choices) > 0
}

// filter returns the top-level tests that the pattern selects.
func (p Pattern) filter(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, selected := p.match(name)
		return !selected
	})
}

// restrict returns a pattern for go test -run, that selects what this one does of some top-level tests.
func (p Pattern) restrict(names []string) string {
	var parts []string
	for _, name := range p.filter(names) {
		subtests, _ := p.match(name)
		part := "^" + name + "$"
		if subtests != "" {
			part += "/" + subtests
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "|")
}

// splitOutsideBrackets splits a pattern at each separator that is not escaped, in a class or in a group.
func splitOutsideBrackets(text string, separator byte) []string {
	var parts []string
	var start, classes, groups int
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case char == '\\':
			i++
		case char == '[':
			classes++
		case char == ']':
			classes = max(0, classes-1)
		case classes > 0:
		case char == '(':
			groups++
		case char == ')':
			groups--
		case char == separator && groups == 0:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	return append(parts, text[start:])
}
