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

// setTable returns a set as end_of_set sees it: with the fields of its JSON, and outcomes as key to count.
func setTable(l *lua.LState, set lab.Set) *lua.LTable {
	outcomes := l.CreateTable(0, 0)
	for _, o := range set.Outcomes {
		outcomes.RawSetString(o.Key, lua.LNumber(o.Count))
	}
	set.Outcomes = nil
	var fields map[string]any
	if text, err := json.Marshal(set); err == nil {
		_ = json.Unmarshal(text, &fields) // it has just been written
	}
	t := fromJSON(l, fields).(*lua.LTable)
	t.RawSetString("outcomes", outcomes)
	var names []string
	for field := range reflect.TypeFor[lab.Set]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	strict(l, t, "set", names)
	return t
}

// runTable returns a result as after sees it.
func runTable(l *lua.LState, res lab.Result) *lua.LTable {
	sets, outcomes, counts := l.CreateTable(0, 0), l.CreateTable(0, 0), res.Counts()
	for _, set := range res.Sets {
		sets.Append(setTable(l, set))
	}
	for _, key := range slices.SortedFunc(maps.Keys(counts), results.CompareKeys) {
		outcomes.RawSetString(key, lua.LNumber(counts[key]))
	}
	t := l.CreateTable(0, 0)
	t.RawSetString("name", lua.LString(res.Name))
	t.RawSetString("mode", lua.LString(res.Mode))
	t.RawSetString("cycles", lua.LNumber(res.Cycles()))
	t.RawSetString("sets", sets)
	t.RawSetString("outcomes", outcomes)
	strict(l, t, "run", nil)
	return t
}

// fromJSON converts what encoding/json decodes into an empty interface.
func fromJSON(l *lua.LState, v any) lua.LValue {
	switch v := v.(type) {
	case bool:
		return lua.LBool(v)
	case float64:
		return lua.LNumber(v)
	case string:
		return lua.LString(v)
	case []any:
		t := l.CreateTable(len(v), 0)
		for _, item := range v {
			t.Append(fromJSON(l, item))
		}
		return t
	case map[string]any:
		t := l.CreateTable(0, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			t.RawSetString(key, fromJSON(l, v[key]))
		}
		return t
	}
	return lua.LNil
}
