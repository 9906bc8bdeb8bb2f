package scripting

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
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
		_, exists := fields.Index(use.field)
		if exists || !use.certain && p.mentions(use.field) {
			continue
		}
		_, err := fields.Find(use.field) // for its suggestion
		p.failInFunction(key, &mistake{Line: use.line, Message: err.Error()})
	}
}

// A fieldUse is s.field in the text of a function whose first parameter is s.
type fieldUse struct {
	field   string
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
	var lastIndex *ast.AttrGetExpr // Resolve visits its object next
	reassigned := false
	lua51.Resolve(tree.Stmts, func(use lua51.Use) {
		if index, ok := use.Node.(*ast.AttrGetExpr); ok {
			lastIndex = index
		}
		// The body is resolved without the parameters, so a use of one is free.
		name, isName := use.Node.(*ast.IdentExpr)
		if !isName || !use.Free || name.Value != stateName {
			return
		}
		if use.Assigned {
			reassigned = true
		}
		isIndexed := lastIndex != nil && lastIndex.Object == name
		if !isIndexed || reassigned || use.Within != nil {
			return
		}
		if _, field, ok := lua51.FieldOfVariable(lastIndex); ok {
			uses = append(uses, fieldUse{field: field, line: name.Line(), certain: certain[lastIndex]})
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
		object, _, isMember := lua51.FieldOfVariable(use.Node)
		if isMember && use.Within != nil && slices.Index(use.Within.ParList.Names, object) == 0 {
			keysOfState[use.Node.(*ast.AttrGetExpr).Key] = true
		}
		if text, ok := use.Node.(*ast.StringExpr); ok && !keysOfState[text] {
			s.mentioned[text.Value] = true
		}
	})
	return s.mentioned[name]
}
