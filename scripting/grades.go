package scripting

import (
	"fmt"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A graded key that no cycle can give is the worst kind of typo: in forbid it
// makes every run pass. So a key must fit the format of outcome or, where there
// is none, be one that a call of lab.count can give (countable.go).

// A gradeList is one of the four lists of keys that a workload may have.
type gradeList int

const (
	allowList gradeList = iota
	interestingList
	forbidList
	expectList
)

var gradeListNames = [...]string{allowList: "allow", interestingList: "interesting", forbidList: "forbid", expectList: "expect"}

// grades are a workload's lists of keys.
type grades struct {
	// A list is nil only if the workload lacks it. An empty allow forbids everything.
	lists [len(gradeListNames)][]string

	// The name of a list that has true or false, and of one that has "true" or
	// "false", or else "". See checkSpelling.
	withBoolean, withWord string
}

// grades reads the four lists.
func (p *spec) grades() grades {
	const what = `a list of keys, such as { "0_1", "1_0" }`
	var all grades
	for list, name := range gradeListNames {
		table, ok := optional[*lua.LTable](p, name, what)
		if !ok {
			continue
		}
		items, ok := listItems(table)
		if !ok {
			p.want(name, what)
		}
		keys := []string{}
		for _, item := range items {
			key, ok := keyOf(item)
			switch {
			case !ok:
				p.fail(name, "%s must be %s, but holds %s", name, what, describe(item))
			case item.Type() == lua.LTBool:
				all.withBoolean = name
			case isBooleanWord(key):
				all.withWord = name
			}
			keys = append(keys, key)
		}
		all.lists[list] = keys
	}
	return all
}

// keyOf returns the key that a value stands for, in a list of grades or in lab.count.
func keyOf(value lua.LValue) (string, bool) {
	switch v := value.(type) {
	case lua.LString:
		return string(v), true
	case lua.LBool:
		return strconv.FormatInt(ir.Bit(bool(v)), 10), true
	default:
		n, ok := whole(v)
		return strconv.FormatInt(n, 10), ok
	}
}

func isBooleanWord(key string) bool { return key == "true" || key == "false" }

// namesFault reports whether a graded key is a word for a fault. Where the text
// shows that lab.count gives that very word, it is an outcome like any other.
func (def *definition) namesFault(key string) bool {
	counted := def.mayCount && def.countable.expression() != "" && def.countable.check(key) == nil
	return engine.IsFaultWord(key) && !counted
}

// faultWords returns the graded keys that name faults.
func (def *definition) faultWords() []string {
	keys := slices.Concat(def.grades.lists[:]...)
	return slices.DeleteFunc(keys, func(key string) bool { return !def.namesFault(key) })
}

// checkGrades refuses a graded key that can never show.
func (p *spec) checkGrades(def *definition) {
	checkKey := func(key string) error {
		if def.outcome != nil {
			return def.outcome.format.CheckGraded(key)
		}
		return def.countable.check(key)
	}

	givesKeys := def.outcome != nil || def.mayCount
	for list, keys := range def.grades.lists {
		name := gradeListNames[list]
		forbidsAll := gradeList(list) == allowList && keys != nil && len(keys) == 0
		keys = slices.DeleteFunc(slices.Clone(keys), def.namesFault)
		hasEffect := len(keys) > 0 || forbidsAll
		if hasEffect && !givesKeys {
			p.fail(name, "%s has nothing to grade, as the workload has no outcome and never calls lab.count; "+
				`add one, as in outcome = { "a", "b" }%s`, name, faultWordHint(keys...))
			return
		}
		for _, key := range keys {
			if err := checkKey(key); err != nil {
				p.fail(name, "%s has the key %v%s", name, err, faultWordHint(key))
				return
			}
		}
	}
}

// faultWordHint ends a message about some keys, if one of them may be a misspelt word for a fault.
func faultWordHint(keys ...string) string {
	for _, key := range keys {
		if word := suggest.Nearest(key, []string{engine.DeadlockWord, engine.FailureWord, engine.RaceWord}); word != "" {
			return fmt.Sprintf("; or did you mean %q?", word)
		}
	}
	return ""
}

// checkSpelling refuses to count a boolean where the grades spell it as a word,
// or the other way round. It is for the calls of lab.count whose argument could
// not be told from the text.
func (g *grades) checkSpelling(counted lua.LValue, key string) error {
	if g.withWord != "" && counted.Type() == lua.LTBool {
		return fmt.Errorf(`lab.count(%v) counts the key %q, so %s can never match "true" or "false"; write them without quotes there`,
			counted, key, g.withWord)
	}
	if g.withBoolean != "" && isBooleanWord(key) {
		return fmt.Errorf(`lab.count(%q) can never match the boolean in %s, which stands for "1" or "0"; put quotes around it there`,
			key, g.withBoolean)
	}
	return nil
}
