package lua51

import (
	"cmp"
	"fmt"

	"github.com/yuin/gopher-lua/ast"
)

// Inspect calls visit on a statement or expression and, if it returns true, on
// everything within it, in the order of the text.
func Inspect(node ast.PositionHolder, visit func(ast.PositionHolder) bool) {
	if !visit(node) {
		return
	}
	forEachChild(node, func(child ast.PositionHolder, _ bool) { Inspect(child, visit) })
}

// A childVisitor is called for each child of a node. Nested is set if Lua counts
// the child as a further level of syntax. It does not count the rest of a chain,
// such as a + b + c, a.b.c or elseif.
type childVisitor func(child ast.PositionHolder, nested bool)

// forEachChild visits the children of a statement or expression, in the order of
// the text.
func forEachChild(node ast.PositionHolder, visit childVisitor) {
	if expr, ok := node.(ast.Expr); ok {
		visit.childrenOfExpr(expr)
	} else {
		visit.childrenOfStmt(node)
	}
}

func (visit childVisitor) childrenOfStmt(stmt ast.PositionHolder) {
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		visit.exprs(s.Lhs...)
		visit.exprs(s.Rhs...)
	case *ast.LocalAssignStmt:
		visit.exprs(s.Exprs...)
	case *ast.FuncCallStmt:
		visit(s.Expr, false)
	case *ast.DoBlockStmt:
		visit.block(s.Stmts)
	case *ast.WhileStmt:
		visit.exprs(s.Condition)
		visit.block(s.Stmts)
	case *ast.RepeatStmt:
		visit.block(s.Stmts)
		visit.exprs(s.Condition)
	case *ast.IfStmt:
		visit.exprs(s.Condition)
		visit.block(s.Then)
		for _, inner := range s.Else {
			visit(inner, !isElseIf(inner))
		}
	case *ast.NumberForStmt:
		visit.exprs(s.Init, s.Limit, s.Step)
		visit.block(s.Stmts)
	case *ast.GenericForStmt:
		visit.exprs(s.Exprs...)
		visit.block(s.Stmts)
	case *ast.FuncDefStmt:
		visit.exprs(s.Name.Func, s.Name.Receiver)
		visit(s.Func, false)
	case *ast.ReturnStmt:
		visit.exprs(s.Exprs...)
	case *ast.BreakStmt:
	default:
		panic(fmt.Sprintf("lua51: unknown statement %T", stmt))
	}
}

func (visit childVisitor) childrenOfExpr(expr ast.Expr) {
	switch e := expr.(type) {
	case *ast.AttrGetExpr:
		visit.chain(e.Object, e.Key)
	case *ast.TableExpr:
		for _, field := range e.Fields {
			visit.exprs(field.Key, field.Value)
		}
	case *ast.FuncCallExpr:
		visit.chain(cmp.Or(e.Func, e.Receiver), e.Args...)
	case *ast.LogicalOpExpr:
		visit.chain(e.Lhs, e.Rhs)
	case *ast.RelationalOpExpr:
		visit.chain(e.Lhs, e.Rhs)
	case *ast.StringConcatOpExpr:
		visit.chain(e.Lhs, e.Rhs)
	case *ast.ArithmeticOpExpr:
		visit.chain(e.Lhs, e.Rhs)
	case *ast.UnaryMinusOpExpr:
		visit.exprs(e.Expr)
	case *ast.UnaryNotOpExpr:
		visit.exprs(e.Expr)
	case *ast.UnaryLenOpExpr:
		visit.exprs(e.Expr)
	case *ast.FunctionExpr:
		// The function itself was counted as the level.
		for _, stmt := range e.Stmts {
			visit(stmt, false)
		}
	case ast.ConstExpr, *ast.IdentExpr, *ast.Comma3Expr, *constantExpr:
	default:
		panic(fmt.Sprintf("lua51: unknown expression %T", expr))
	}
}

func (visit childVisitor) block(stmts []ast.Stmt) {
	for _, stmt := range stmts {
		visit(stmt, true)
	}
}

// exprs skips nil, which stands for an optional part that is absent.
func (visit childVisitor) exprs(exprs ...ast.Expr) {
	for _, expr := range exprs {
		if expr != nil {
			visit(expr, true)
		}
	}
}

// chain visits one link of a chain: all that came before it, then its own operands.
func (visit childVisitor) chain(before ast.Expr, operands ...ast.Expr) {
	visit(before, false)
	visit.exprs(operands...)
}

// isElseIf tells "elseif" from "else if". The parser makes the same node of both,
// but gives a last line only to the one that has its own "end".
func isElseIf(stmt ast.Stmt) bool {
	_, isIf := stmt.(*ast.IfStmt)
	return isIf && stmt.LastLine() == 0
}
