package scripting

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/results"
)

// This file makes the tables that end_of_set and after get as their second argument.

// runTable returns a result as after sees it.
func runTable(l *lua.LState, result lab.Result) *lua.LTable {
	sets := l.CreateTable(0, 0)
	for _, set := range result.Sets {
		sets.Append(setTable(l, set))
	}
	outcomes := l.CreateTable(0, 0)
	counts := result.Counts()
	for _, key := range slices.SortedFunc(maps.Keys(counts), results.CompareKeys) {
		outcomes.RawSetString(key, lua.LNumber(counts[key]))
	}

	table := l.CreateTable(0, 0)
	table.RawSetString("name", lua.LString(result.Name))
	table.RawSetString("mode", lua.LString(result.Mode))
	table.RawSetString("cycles", lua.LNumber(result.Cycles()))
	table.RawSetString("sets", sets)
	table.RawSetString("outcomes", outcomes)
	refuseUnknownKeys(l, table, "run", nil)
	return table
}

// setTable returns a set as end_of_set sees it. The docs promise the fields of
// its JSON, so it is made from that, except that outcomes maps keys to counts.
func setTable(l *lua.LState, set lab.Set) *lua.LTable {
	outcomes := l.CreateTable(0, 0)
	for _, outcome := range set.Outcomes {
		outcomes.RawSetString(outcome.Key, lua.LNumber(outcome.Count))
	}
	set.Outcomes = nil

	// A set holds only finite numbers and strings, so neither step can fail.
	var fields map[string]any
	text, _ := json.Marshal(set)
	_ = json.Unmarshal(text, &fields)

	table := fromJSON(l, fields).(*lua.LTable)
	table.RawSetString("outcomes", outcomes)
	// A field that the JSON leaves out when it is empty reads as nil, and is no typo.
	refuseUnknownKeys(l, table, "set", jsonNamesOfSet())
	return table
}

func jsonNamesOfSet() []string {
	var names []string
	for field := range reflect.TypeFor[lab.Set]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

// fromJSON converts what encoding/json decodes into an empty interface.
func fromJSON(l *lua.LState, value any) lua.LValue {
	switch v := value.(type) {
	case bool:
		return lua.LBool(v)
	case float64:
		return lua.LNumber(v)
	case string:
		return lua.LString(v)
	case []any:
		table := l.CreateTable(len(v), 0)
		for _, item := range v {
			table.Append(fromJSON(l, item))
		}
		return table
	case map[string]any:
		table := l.CreateTable(0, len(v))
		// Sorted, so that pairs has the same order in every run.
		for _, key := range slices.Sorted(maps.Keys(v)) {
			table.RawSetString(key, fromJSON(l, v[key]))
		}
		return table
	default:
		return lua.LNil
	}
}
