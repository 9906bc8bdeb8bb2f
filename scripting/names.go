package scripting

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// A fieldUse is s.field in the text of a function whose first parameter is s.
type fieldUse struct {
	field   string
	line    int
	certain bool // no condition guards it
}

func (s *script) fieldUses(fn *lua.LFunction) (uses []fieldUse) {
	tree, ok := s.lua.Source(fn)
	if !ok || len(tree.ParList.Names) == 0 {
		return nil
	}
	var get *ast.AttrGetExpr // the last one visited, whose object comes next
	replaced, certain := false, unguarded(tree.Stmts)
	lua51.Resolve(tree.Stmts, func(use lua51.Use) {
		switch e := use.Node.(type) {
		case *ast.AttrGetExpr:
			get = e
		case *ast.IdentExpr:
			if !use.Free || e.Value != tree.ParList.Names[0] {
				return
			}
			// A nested function may never be called, or be called under pcall.
			if replaced = replaced || use.Assigned; get != nil && get.Object == e && use.Within == nil && !replaced {
				if _, field, ok := member(get); ok {
					uses = append(uses, fieldUse{field, e.Line(), certain[get]})
				}
			}
		}
	})
	return uses
}

// unguarded returns the nodes that no if, and, or, or earlier return can keep from running.
func unguarded(stmts []ast.Stmt) map[ast.PositionHolder]bool {
	found, mayHaveReturned := map[ast.PositionHolder]bool{}, false
	var visit func(ast.PositionHolder) bool
	visit = func(node ast.PositionHolder) bool {
		found[node] = !mayHaveReturned
		switch n := node.(type) {
		case *ast.LogicalOpExpr:
			lua51.Inspect(n.Lhs, visit)
			return false
		case *ast.IfStmt:
			lua51.Inspect(n.Condition, visit)
			lua51.Inspect(n, func(inner ast.PositionHolder) bool {
				_, returns := inner.(*ast.ReturnStmt)
				mayHaveReturned = mayHaveReturned || returns
				return true
			})
			return false
		}
		return true
	}
	for _, stmt := range stmts {
		lua51.Inspect(stmt, visit)
	}
	return found
}

// checkFields refuses an s.field that the state lacks. Under a condition it
// may be meant for another workload, or other parameters, so it is let be if
// the script has that name anywhere else.
func (p *spec) checkFields(key string, fn *lua.LFunction, fields *compile.Fields) {
	for _, use := range p.fieldUses(fn) {
		if _, ok := fields.Index(use.field); !ok && p.err == nil && (use.certain || !p.spells(use.field)) {
			_, err := fields.Find(use.field)
			p.keep(key, &mistake{Line: use.line, Message: err.Error()})
		}
	}
}

// spells reports whether the script has a name as a string or a key, other than in s.name.
func (s *script) spells(name string) bool {
	if s.spelt == nil {
		s.spelt = map[string]bool{}
		ofState := map[ast.Expr]bool{}
		lua51.Resolve(s.lua.Tree(), func(use lua51.Use) {
			if object, _, ok := member(use.Node); ok && use.Within != nil && slices.Index(use.Within.ParList.Names, object) == 0 {
				ofState[use.Node.(*ast.AttrGetExpr).Key] = true
			} else if text, ok := use.Node.(*ast.StringExpr); ok && !ofState[text] {
				s.spelt[text.Value] = true
			}
		})
	}
	return s.spelt[name]
}

// checkNames refuses an undefined name among the values of a workload or a
// suite. It is nil, which leaves no trace in a table: a misspelt hook or last
// actor would simply not run.
func (s *script) checkNames() error {
	chunk, globals := s.lua.Tree(), s.lua.G.Global
	values := map[ast.Expr]bool{} // the tables to check, and all that is written in them
	if n := len(chunk); n > 0 {
		if last, ok := chunk[n-1].(*ast.ReturnStmt); ok && len(last.Exprs) > 0 {
			values[last.Exprs[0]] = true
		}
	}
	var undefined []*ast.IdentExpr
	assigned := map[string]bool{}
	lua51.Resolve(chunk, func(use lua51.Use) {
		switch e := use.Node.(type) {
		case *ast.TableExpr:
			if values[e] || slices.ContainsFunc(e.Fields, func(f *ast.Field) bool { return isString(f.Key, "actors") }) {
				for _, f := range e.Fields {
					values[f.Value] = true
				}
			}
		case *ast.IdentExpr:
			if use.Free && use.Assigned {
				assigned[e.Value] = true
			} else if use.Free && values[e] && globals.RawGetString(e.Value) == lua.LNil {
				undefined = append(undefined, e)
			}
		}
	})
	for _, name := range undefined {
		if !assigned[name.Value] {
			return &mistake{Line: name.Line(), Message: name.Value + " is not defined" + s.definitionHint(name.Value)}
		}
	}
	return nil
}

func (s *script) definitionHint(global string) string {
	names := slices.DeleteFunc(slices.Concat(s.locals, compile.Keys(s.lua.G.Global)), func(name string) bool { return name == global })
	if near := suggest.Nearest(global, names); near != "" {
		return "; did you mean " + near + "?"
	}
	return "; declare it as a local above its use, or put quotes around text"
}
