package scripting

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// checkUndefinedNames refuses an undefined name among the values of a workload
// or a suite. Such a name is nil, which leaves no trace in a table: a misspelt
// hook, or a misspelt last actor, would simply not run. So this looks at the text.
func (s *script) checkUndefinedNames() error {
	chunk := s.lua.Tree()
	// What the script returns, what is written in a table with actors, and all inside those.
	inWorkload := map[ast.Expr]bool{}
	if len(chunk) > 0 {
		if last, ok := chunk[len(chunk)-1].(*ast.ReturnStmt); ok && len(last.Exprs) > 0 {
			inWorkload[last.Exprs[0]] = true
		}
	}

	var nilGlobals []*ast.IdentExpr
	assigned := map[string]bool{}
	// Resolve visits a table before its values.
	lua51.Resolve(chunk, func(use lua51.Use) {
		if table, ok := use.Node.(*ast.TableExpr); ok && (inWorkload[table] || fieldWithKey(table, "actors") != nil) {
			for _, field := range table.Fields {
				inWorkload[field.Value] = true
			}
		}
		name, ok := use.Node.(*ast.IdentExpr)
		if !ok || !use.Free {
			return
		}
		if use.Assigned {
			assigned[name.Value] = true
		} else if inWorkload[name] && s.lua.G.Global.RawGetString(name.Value) == lua.LNil {
			nilGlobals = append(nilGlobals, name)
		}
	})

	for _, name := range nilGlobals {
		// A global that the script assigns somewhere may be nil on purpose.
		if !assigned[name.Value] {
			return &mistake{Line: name.Line(), Message: name.Value + " is not defined" + s.globalHint(name.Value)}
		}
	}
	return nil
}
