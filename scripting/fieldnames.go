package scripting

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// This file finds misspelt fields in the text of hooks and actors, so that a
// typo in after is refused at once and not at the end of a long run.

// checkFieldNames refuses an s.field that the state lacks. Under a condition it
// may be meant for another workload, or for other parameters, so there it is
// let be if the script has that name anywhere else.
func (p *spec) checkFieldNames(key string, function *lua.LFunction, fields *compile.Fields) {
	for _, use := range p.fieldUses(function) {
		if p.err != nil {
			return
		}
		missing, err := findMissing(fields.State, use.keys)
		if err != nil && (use.certain || !p.mentions(missing)) {
			p.failInFunction(key, &mistake{Line: use.line, Message: err.Error()})
		}
	}
}

// findMissing follows some keys from a node, and returns the first name that a record lacks.
func findMissing(node *ir.Node, keys []ast.Expr) (missing string, err error) {
	for _, key := range keys {
		name, isName := key.(*ast.StringExpr)
		switch {
		case node.Element != nil:
			node = node.Element
		case !node.IsRecord() || !isName:
			return "", nil
		default:
			node, err = compile.FindMember(node, name.Value)
			if err != nil {
				return name.Value, err
			}
		}
	}
	return "", nil
}

// pathOf splits name.a[i].b into its variable, which is nil for any other expression, and its keys.
func pathOf(node ast.PositionHolder) (variable *ast.IdentExpr, keys []ast.Expr) {
	index, ok := node.(*ast.AttrGetExpr)
	if !ok {
		variable, _ = node.(*ast.IdentExpr)
		return variable, nil
	}
	variable, keys = pathOf(index.Object)
	return variable, append(keys, index.Key)
}

// A fieldUse is s.field, or a longer path, in the text of a function whose first parameter is s.
type fieldUse struct {
	keys    []ast.Expr
	line    int
	certain bool // no condition guards it
}

// fieldUses leaves out nested functions, which may never be called or be called
// under pcall, and all that follows an assignment to s itself.
func (s *script) fieldUses(function *lua.LFunction) []fieldUse {
	tree, ok := s.lua.Source(function)
	if !ok || len(tree.ParList.Names) == 0 {
		return nil
	}
	stateName := tree.ParList.Names[0]
	certain := unguardedNodes(tree.Stmts)

	var uses []fieldUse
	paths := map[*ast.IdentExpr]*ast.AttrGetExpr{} // the longest from each variable, which Resolve visits first
	reassigned := false
	lua51.Resolve(tree.Stmts, func(use lua51.Use) {
		if index, ok := use.Node.(*ast.AttrGetExpr); ok {
			if variable, _ := pathOf(index); paths[variable] == nil {
				paths[variable] = index
			}
		}
		// The body is resolved without the parameters, so a use of one is free.
		name, isName := use.Node.(*ast.IdentExpr)
		if !isName || !use.Free || name.Value != stateName {
			return
		}
		if use.Assigned {
			reassigned = true
		}
		if path := paths[name]; path != nil && !reassigned && use.Within == nil {
			_, keys := pathOf(path)
			uses = append(uses, fieldUse{keys: keys, line: name.Line(), certain: certain[path]})
		}
	})
	return uses
}

// unguardedNodes returns the nodes that no if, and, or, or earlier return can keep from running.
func unguardedNodes(stmts []ast.Stmt) map[ast.PositionHolder]bool {
	unguarded := map[ast.PositionHolder]bool{}
	mayHaveReturned := false
	var visit func(ast.PositionHolder) bool
	visit = func(node ast.PositionHolder) bool {
		unguarded[node] = !mayHaveReturned
		switch node := node.(type) {
		case *ast.LogicalOpExpr:
			lua51.Inspect(node.Lhs, visit)
			return false
		case *ast.IfStmt:
			lua51.Inspect(node.Condition, visit)
			mayHaveReturned = mayHaveReturned || containsReturn(node)
			return false
		default:
			return true
		}
	}
	for _, stmt := range stmts {
		lua51.Inspect(stmt, visit)
	}
	return unguarded
}

func containsReturn(stmt ast.Stmt) bool {
	found := false
	lua51.Inspect(stmt, func(node ast.PositionHolder) bool {
		if _, ok := node.(*ast.ReturnStmt); ok {
			found = true
		}
		return !found
	})
	return found
}

// mentions reports whether the script has a name as a string or as a key,
// other than in s.name.
func (s *script) mentions(name string) bool {
	if s.mentioned != nil {
		return s.mentioned[name]
	}
	s.mentioned = map[string]bool{}
	keysOfState := map[ast.Expr]bool{}
	lua51.Resolve(s.lua.Tree(), func(use lua51.Use) {
		variable, keys := pathOf(use.Node)
		if variable != nil && use.Within != nil && slices.Index(use.Within.ParList.Names, variable.Value) == 0 {
			for _, key := range keys {
				keysOfState[key] = true
			}
		}
		if text, ok := use.Node.(*ast.StringExpr); ok && !keysOfState[text] {
			s.mentioned[text.Value] = true
		}
	})
	return s.mentioned[name]
}
