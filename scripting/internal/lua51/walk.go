package lua51

import (
	"cmp"

	"github.com/yuin/gopher-lua/ast"
)

// Inspect calls visit on a statement or expression and, if it returns true, on
// everything within it, in the order of the text.
func Inspect(node ast.PositionHolder, visit func(ast.PositionHolder) bool) {
	if visit(node) {
		children(func(child ast.PositionHolder, _ bool) { Inspect(child, visit) }).of(node)
	}
}

// children is called for each child of a node. A child is nested unless it is
// the earlier part of a chain, such as a + b + c, a.b.c or elseif.
type children func(child ast.PositionHolder, nested bool)

func (each children) block(stmts []ast.Stmt) {
	for _, stmt := range stmts {
		each(stmt, true)
	}
}

func (each children) list(exprs ...ast.Expr) {
	for _, e := range exprs {
		if e != nil {
			each(e, true)
		}
	}
}

func (each children) chain(left ast.Expr, rest ...ast.Expr) {
	each(left, false)
	each.list(rest...)
}

func (each children) of(node ast.PositionHolder) {
	switch n := node.(type) {
	case ast.Expr:
		each.ofExpr(n)
	case *ast.AssignStmt:
		each.list(n.Lhs...)
		each.list(n.Rhs...)
	case *ast.LocalAssignStmt:
		each.list(n.Exprs...)
	case *ast.FuncCallStmt:
		each(n.Expr, false)
	case *ast.DoBlockStmt:
		each.block(n.Stmts)
	case *ast.WhileStmt:
		each.list(n.Condition)
		each.block(n.Stmts)
	case *ast.RepeatStmt:
		each.block(n.Stmts)
		each.list(n.Condition)
	case *ast.IfStmt:
		each.list(n.Condition)
		each.block(n.Then)
		for _, stmt := range n.Else {
			_, isIf := stmt.(*ast.IfStmt)
			each(stmt, !isIf || stmt.LastLine() != 0) // an elseif has no end of its own
		}
	case *ast.NumberForStmt:
		each.list(n.Init, n.Limit, n.Step)
		each.block(n.Stmts)
	case *ast.GenericForStmt:
		each.list(n.Exprs...)
		each.block(n.Stmts)
	case *ast.FuncDefStmt:
		each.list(n.Name.Func, n.Name.Receiver)
		each(n.Func, false)
	case *ast.ReturnStmt:
		each.list(n.Exprs...)
	}
}

func (each children) ofExpr(expr ast.Expr) {
	switch e := expr.(type) {
	case *ast.AttrGetExpr:
		each.chain(e.Object, e.Key)
	case *ast.TableExpr:
		for _, f := range e.Fields {
			each.list(f.Key, f.Value)
		}
	case *ast.FuncCallExpr:
		each.chain(cmp.Or(e.Func, e.Receiver), e.Args...)
	case *ast.LogicalOpExpr:
		each.chain(e.Lhs, e.Rhs)
	case *ast.RelationalOpExpr:
		each.chain(e.Lhs, e.Rhs)
	case *ast.StringConcatOpExpr:
		each.chain(e.Lhs, e.Rhs)
	case *ast.ArithmeticOpExpr:
		each.chain(e.Lhs, e.Rhs)
	case *ast.UnaryMinusOpExpr:
		each.list(e.Expr)
	case *ast.UnaryNotOpExpr:
		each.list(e.Expr)
	case *ast.UnaryLenOpExpr:
		each.list(e.Expr)
	case *ast.FunctionExpr:
		for _, stmt := range e.Stmts {
			each(stmt, false) // the function is the level
		}
	}
}
