package outer

import (
	lua "github.com/yuin/gopher-lua"
)

// Changes are all that some functions, which have run, may have changed. They
// tell whether other functions would still find the state as it was before.
// The zero value is no changes.
type Changes struct {
	unbounded bool
	assigned  map[variable]bool
	tables    map[*lua.LTable]bool // changed in any way
	globals   map[*lua.LTable]bool // environments in which a name was assigned
}

// Add notes that the functions with the given reach have run.
func (c *Changes) Add(reach *Reach) {
	if c.assigned == nil {
		c.assigned = map[variable]bool{}
		c.tables = map[*lua.LTable]bool{}
		c.globals = map[*lua.LTable]bool{}
	}
	c.unbounded = c.unbounded || reach.unbounded
	for v := range reach.assigned {
		c.assigned[v] = true
		if v.table != nil {
			c.globals[v.table] = true
		}
	}
	for table := range reach.tables {
		c.tables[table] = true
	}
}

// VisibleTo reports whether the functions with the given reach could notice any
// of the changes. The reach must be from before the changes.
func (c *Changes) VisibleTo(reach *Reach) bool {
	if c.unbounded {
		return true
	}
	if reach.unbounded {
		return len(c.assigned)+len(c.tables) > 0
	}
	for v := range reach.namedVariables {
		if c.assigned[v] || c.tables[v.table] {
			return true
		}
	}
	for table := range reach.readTables {
		if c.tables[table] || c.globals[table] {
			return true
		}
	}
	return false
}
