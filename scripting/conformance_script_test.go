//go:build !race

package scripting

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// This file turns a specimen of the conformance test into a script, in one of two ways.

var cellPattern = regexp.MustCompile(`<(\w+)(?::([^>]+))?>`)

// spell replaces each <name> and <name:index> in some code. index is empty for the first.
func spell(code string, cell func(name, index string) string) string {
	return cellPattern.ReplaceAllStringFunc(code, func(found string) string {
		parts := cellPattern.FindStringSubmatch(found)
		return cell(parts[1], parts[2])
	})
}

// actorsText returns the actors, with some code of their own before each body.
// What a thread has seen is the digits of one number, which it stores last.
func (s *specimen) actorsText(prologue string) string {
	var text strings.Builder
	text.WriteString("actors = {\n")
	for _, lines := range s.actors {
		fmt.Fprintf(&text, "function(s, id) local seen = 0; local function see(v) seen = 10 * seen + v end; %s\n", prologue)
		fmt.Fprintf(&text, "  %s\n<seen:id> = seen end,\n", strings.Join(lines, "\n  "))
	}
	text.WriteString("},\n")
	return text.String()
}

// allFields returns the fields with the array in which threads leave what they have seen,
// and the mutex with which they wait on a condition.
func (s *specimen) allFields() []specimenField {
	common := []specimenField{{name: "seen", constructor: "0", length: s.threads()}, {name: "mu", kind: ir.Mutex, constructor: "lab.mutex()"}}
	return append(common, s.fields...)
}

// cycleScript returns the workload as lockstep mode, stress mode and the model
// take it. Its outcome is all that the threads saw, and every value that they left.
func (s *specimen) cycleScript() string {
	var state, outcome []string
	for _, field := range s.allFields() {
		declaration := field.constructor
		if field.length > 0 {
			declaration = fmt.Sprintf("lab.array(%d, %s)", field.length, field.constructor)
		}
		state = append(state, field.name+" = "+declaration)
		if field.kind.HoldsValue() {
			outcome = append(outcome, strconv.Quote(field.name))
		}
	}
	text := fmt.Sprintf("return { threads = %d, state = { %s },\n", s.copies, strings.Join(state, ", ")) +
		fmt.Sprintf("before = function(s) %s end,\n", s.setup) +
		s.actorsText("") +
		fmt.Sprintf("outcome = { %s } }", strings.Join(outcome, ", "))
	return spell(text, func(name, index string) string {
		if index == "" {
			return "s." + name
		}
		return "s." + name + "[" + index + "]"
	})
}

// roundsScript returns the workload for throughput mode, with every statement on
// the same line as in cycleScript.
//
// That mode has no cycles for a model to describe: threads call their actors over
// and over on one state. So here the state has a copy of every cell for each of
// some rounds, and a thread's k-th call uses the k-th copy. A round is then a cycle,
// whatever the threads' speeds. The after hook counts the outcome of each round
// that every thread finished. Calls beyond the last round do nothing.
func (s *specimen) roundsScript(rounds int) string {
	state := []string{"arrived = lab.atomic(0)", fmt.Sprintf("finished = lab.array(%d, 0, { padded = true })", s.threads())}
	cellsPerRound := map[string]int{}
	var key []string
	for _, field := range s.allFields() {
		cells := max(field.length, 1)
		cellsPerRound[field.name] = cells
		state = append(state, fmt.Sprintf("%s = lab.array(%d, %s)", field.name, rounds*cells, field.constructor))
		for i := 1; i <= cells && field.kind.HoldsValue(); i++ {
			key = append(key, fmt.Sprintf("<%s:%d>", field.name, i))
		}
	}
	// Threads wait for each other before a round, or they would seldom race. They
	// wait only briefly, as the other may have no CPU, or may have stopped.
	prologue := fmt.Sprintf("local k = s.finished[id] + 1; if k > %d then return end; ", rounds) +
		fmt.Sprintf("s.arrived:add(1); for _ = 1, 300 do if s.arrived >= k * %d then break end end; lab.spin(lab.random(0, 40))", s.threads())
	text := fmt.Sprintf("return { mode = 'throughput', threads = %d, state = { %s },\n", s.copies, strings.Join(state, ", ")) +
		fmt.Sprintf("before = function(s) for k = 1, %d do %s end end,\n", rounds, s.setup) +
		strings.ReplaceAll(s.actorsText(prologue), "= seen end", "= seen; s.finished[id] = k end") +
		fmt.Sprintf("after = function(s) for k = 1, math.min(unpack(s.finished)) do lab.count(%s) end end }", strings.Join(key, ` .. "_" .. `))
	return spell(text, func(name, index string) string {
		if index == "" {
			return "s." + name + "[k]"
		}
		return fmt.Sprintf("s.%s[(k - 1) * %d + (%s)]", name, cellsPerRound[name], index)
	})
}
