// Package litmus translates herd7's X86, X86_64 and AArch64 litmus tests to Lua scripts.
//
// A test becomes a stress workload with an actor per column. Its outcome is the
// registers and locations that the condition and the locations line name, and
// the outcomes that satisfy the condition's proposition are interesting.
package litmus

// Translate has two steps, with the types of syntax.go between them. The parser
// (scan.go, parse.go, x86.go, arm.go, condition.go) reads the text, and sizes.go checks
// that its values can be represented. Then lua.go and arm_lua.go write the script, with
// proposition.go to choose the interesting outcomes.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An Enumerator returns outcomes that a script can have, and whether those are all.
type Enumerator func(lua string) (keys []string, complete bool, err error)

// incompleteWarning is a line of Lua.
const incompleteWarning = `print("warning: the test is too large to enumerate, so outcomes that satisfy its condition may not be marked interesting")`

// Translate returns the Lua for a litmus test. An error names the file and line.
//
// A script lists its interesting outcomes, and a proposition can hold for
// endlessly many. So unless the proposition spells out a single key, Translate
// gives possible a draft of the script, and lists those of its keys that satisfy
// the proposition.
func Translate(file, text string, possible Enumerator) (string, error) {
	t, err := parse(file, text)
	if err != nil {
		return "", err
	}
	if key, ok := t.onlySatisfyingKey(); ok {
		return t.script([]string{key}), nil
	}
	draft := t.script(nil)
	keys, complete, err := possible(draft)
	if err != nil {
		return "", fmt.Errorf("%s: its translation does not load: %w", file, err)
	}
	interesting := slices.DeleteFunc(keys, func(key string) bool { return !t.satisfies(key) })
	if !complete {
		return incompleteWarning + "\n" + t.script(interesting), nil
	}
	return t.script(interesting), nil
}

// originComment starts the comment after each translated instruction, as in
// "-- line 4: MOV [x],$1".
const originComment = "-- line "

// Origin returns the line of the litmus test, and the instruction there, that a
// line of Translate's Lua stands for.
func Origin(lua string) (line int, instruction string, ok bool) {
	_, comment, _ := strings.Cut(lua, originComment)
	number, instruction, _ := strings.Cut(comment, ": ")
	line, err := strconv.Atoi(number)
	return line, instruction, err == nil
}
