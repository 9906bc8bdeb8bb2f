package scripting

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// A suite is what a script returned: the tables of one or more workloads.
type suite struct {
	script *script
	tables []*lua.LTable
	isList bool // the script returned a list, and not a lone workload

	// assignments are those of all the workloads' hooks. One workload's hook cannot
	// pass a value to another's actor either, so that is refused in the same way.
	assignments *outer.Assignments
}

func (s *script) newSuite(returned lua.LValue) (*suite, error) {
	top, ok := returned.(*lua.LTable)
	if !ok {
		return nil, s.mistakeAtEnd("the script returns %s; end it with return { actors = { function(s) ... end } }", describe(returned))
	}
	items, _ := listItems(top)
	result := &suite{script: s, isList: len(items) > 0, assignments: outer.NewAssignments(s.lua)}
	if !result.isList {
		items = []lua.LValue{top}
	}
	for i, item := range items {
		table, ok := item.(*lua.LTable)
		if !ok {
			return nil, s.mistakeAtEnd("item %d of the suite is %s, not a workload; a workload is { actors = { function(s) ... end } }",
				i+1, describe(item))
		}
		result.tables = append(result.tables, table)
		for _, name := range hookNames {
			result.assignments.Add(name, table.RawGetString(name))
		}
	}
	return result, nil
}

// choose returns the indexes of the workloads that have one of the names, or of all if there are no names.
func (s *suite) choose(names []string) ([]int, error) {
	var chosen []int
	var known []string
	for i, table := range s.tables {
		name := s.defaultName(i)
		if given, ok := table.RawGetString("name").(lua.LString); ok {
			name = string(given)
		}
		known = append(known, name)
		if len(names) == 0 || slices.Contains(names, name) {
			chosen = append(chosen, i)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("--only: the script has no workload named %q; %s", name, suggest.Hint(name, "", known))
		}
	}
	return chosen, nil
}

// workload checks and compiles the workload with the given index.
func (s *suite) workload(index int) (*Workload, error) {
	reader := &spec{script: s.script, table: s.tables[index]}
	def := reader.read(s.defaultName(index), s.assignments)
	if reader.err != nil {
		return nil, s.blame(reader.err, index)
	}
	plan := reader.plan(def)
	if reader.err != nil {
		return nil, s.blame(reader.err, index)
	}
	workload := newWorkload(s.script, index, def, plan)
	workload.inSuite = len(s.tables) > 1
	return workload, nil
}

// blame says which workload of a list a mistake is in, since several may come from one line.
func (s *suite) blame(err error, index int) error {
	found, ok := errors.AsType[*mistake](err)
	if !ok || !s.isList {
		return err
	}
	which := strconv.Itoa(index + 1)
	if name, ok := s.tables[index].RawGetString("name").(lua.LString); ok {
		which = strconv.Quote(string(name))
	}
	return &mistake{Line: found.Line, Message: fmt.Sprintf("%s (in workload %s)", found.Message, which)}
}

// defaultName is the file's name, less its extension, and numbered if there are several workloads.
func (s *suite) defaultName(index int) string {
	name := filepath.Base(s.script.req.File)
	extension := filepath.Ext(name)
	isScript := strings.EqualFold(extension, ".lua") || strings.EqualFold(extension, ".litmus")
	if isScript && extension != name {
		name = strings.TrimSuffix(name, extension)
	}
	if len(s.tables) > 1 {
		return fmt.Sprintf("%s %d", name, index+1)
	}
	return name
}
