package scripting

import (
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/internal/engine"
)

// This file works out, before any run, which keys a workload's calls of
// lab.count can give, so that a graded key outside them can be refused.
//
// The argument of each call is read as a regular expression (shape.go). The
// result may hold keys that are never counted, but it never lacks one that is.

// countableKeys is a set that holds every key which a workload can count.
type countableKeys struct {
	topLevel map[string]bool
	pattern  *regexp.Regexp // of the hooks' keys; nil for any key
	literals []string       // the strings in the calls, for suggestions
}

func isCount(builtin string) bool { return builtin == "lab.count" }

func (s *script) countableKeys(def *definition) *countableKeys {
	keys := &countableKeys{topLevel: map[string]bool{}}
	for _, key := range s.topLevel.counts {
		keys.topLevel[key] = true
	}
	calls, complete := def.reach.Calls("lab.count")
	if !complete || s.redefinesOperators() {
		return keys
	}

	var all shape
	reader := &shapeReader{script: s, def: def, functions: map[*lua.LFunction]*functionText{}}
	for _, call := range calls {
		// A call with no argument raises an error, and counts nothing.
		if len(call.Args) > 0 {
			all.add(reader.read(call.Caller, call.Args[0]))
		}
	}
	keys.literals = reader.literals
	// The regexp package refuses a huge pattern, and text that is not UTF-8. The
	// result is then nil, which stands for any key.
	keys.pattern, _ = regexp.Compile(`(?s)^` + all.spelt("1", "0").pattern() + `$`)
	return keys
}

// redefinesOperators reports whether an operator might give something else than it does in plain Lua.
func (s *script) redefinesOperators() bool {
	events := []string{"__concat", "__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm", "__len"}
	return slices.ContainsFunc(events, s.mentions)
}

// expression returns the set as one regular expression, or "" if it may hold any
// key. Every run stores that text, so a long one is given up for "" too.
func (c *countableKeys) expression() string {
	if c.pattern == nil {
		return ""
	}
	choices := []string{c.pattern.String()}
	for _, key := range slices.Sorted(maps.Keys(c.topLevel)) {
		choices = append(choices, "^"+regexp.QuoteMeta(key)+"$")
	}
	text := strings.Join(choices, "|")
	if len(text) > maxText || !utf8.ValidString(text) {
		return ""
	}
	return text
}

// check returns an error, which starts with the key, if the key is never counted.
func (c *countableKeys) check(key string) error {
	if len(key) > maxText {
		return fmt.Errorf("%.80q, which is past the limit of 4,096 bytes for lab.count", key)
	}
	if c.topLevel[key] || c.pattern == nil || c.pattern.MatchString(key) {
		return nil
	}
	if strings.Contains(key, engine.Wildcard) && c.hasMatchFor(key) {
		return nil
	}
	hint := "spell it as the argument of lab.count does, or remove it"
	known := slices.Concat(c.literals, slices.Sorted(maps.Keys(c.topLevel)))
	if isBooleanWord(key) {
		hint = fmt.Sprintf("a boolean is counted as 1 or 0, so write %s without quotes", key)
	} else if near := suggest.Nearest(key, known); near != "" && near != key {
		hint = fmt.Sprintf("did you mean %q?", near)
	}
	return fmt.Errorf("%.80q, which no call of lab.count can give; %s", key, hint)
}

// hasMatchFor reports whether the set may hold a key that a graded key with wildcards stands
// for. It runs the pattern's automaton over the key, and at a wildcard over any text but _.
func (c *countableKeys) hasMatchFor(graded string) bool {
	for key := range c.topLevel {
		if engine.KeyMatches(graded, key) {
			return true
		}
	}
	// Neither step can fail, as the regexp package has taken both.
	tree, _ := syntax.Parse(c.pattern.String(), syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())

	states := automatonStates{}
	states.add(program, uint32(program.Start), false)
	for i, value := range strings.Split(graded, "_") {
		if i > 0 {
			states = states.after(program, "_")
		}
		if value != engine.Wildcard {
			states = states.after(program, value)
			continue
		}
		beyond := automatonStates{}
		for state := range states {
			beyond.add(program, state, true)
		}
		states = beyond
	}
	for state := range states {
		if program.Inst[state].Op == syntax.InstMatch {
			return true
		}
	}
	return false
}

// automatonStates are positions in the program of a regular expression.
type automatonStates map[uint32]bool

// add adds a state, and those that follow it with no text or, if skipsValue is set, with any text but _.
func (s automatonStates) add(program *syntax.Prog, state uint32, skipsValue bool) {
	if s[state] {
		return
	}
	s[state] = true
	switch in := &program.Inst[state]; {
	case in.Op == syntax.InstMatch || in.Op == syntax.InstFail:
	case in.Op == syntax.InstAlt || in.Op == syntax.InstAltMatch:
		s.add(program, in.Out, skipsValue)
		s.add(program, in.Arg, skipsValue)
	case len(in.Rune) == 0 || skipsValue && string(in.Rune) != "_":
		s.add(program, in.Out, skipsValue)
	}
}

// after returns the states that follow some text.
func (s automatonStates) after(program *syntax.Prog, text string) automatonStates {
	for _, letter := range text {
		next := automatonStates{}
		for state := range s {
			if in := &program.Inst[state]; in.MatchRune(letter) {
				next.add(program, in.Out, false)
			}
		}
		s = next
	}
	return s
}
