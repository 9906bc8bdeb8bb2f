package lua51

import (
	"fmt"

	"github.com/yuin/gopher-lua/ast"
)

// A Use is an expression, with what its surroundings say about it.
type Use struct {
	Node ast.Expr

	// Assigned is set if Node is the target of an assignment.
	Assigned bool

	// Within is the innermost function around Node, among the statements that are
	// resolved. It is nil at their top level.
	Within *ast.FunctionExpr

	// Free is set if Node is a name that the statements do not declare.
	Free bool

	// Owner is the function that declares Node, if that is a name. It is nil for
	// a free name, and for one that the top level of the statements declares.
	Owner *ast.FunctionExpr
}

// Resolve visits every expression of some statements, each before its parts.
func Resolve(stmts []ast.Stmt, visit func(Use)) {
	r := resolver{visit: visit}
	r.block(stmts)
}

// IsLocalFunction tells "local function f", whose body can see f, from
// "local f = function". The parser makes the same node of both, but gives a last
// line only to the first.
func IsLocalFunction(s *ast.LocalAssignStmt) bool { return s.LastLine() != 0 }

type resolver struct {
	scopes[*ast.FunctionExpr]
	visit func(Use)
}

// block resolves statements in a scope of their own, which starts with locals.
func (r *resolver) block(stmts []ast.Stmt, locals ...string) {
	mark := r.openScope()
	r.declare(locals...)
	r.stmts(stmts)
	r.closeScope(mark)
}

func (r *resolver) stmts(stmts []ast.Stmt) {
	for _, stmt := range stmts {
		r.stmt(stmt)
	}
}

func (r *resolver) stmt(stmt ast.Stmt) {
	switch s := stmt.(type) {
	case *ast.LocalAssignStmt:
		if IsLocalFunction(s) {
			r.declare(s.Names...)
		}
		r.read(s.Exprs...)
		r.declare(s.Names...)
	case *ast.AssignStmt:
		r.assign(s.Lhs...)
		r.read(s.Rhs...)
	case *ast.FuncDefStmt:
		r.assign(s.Name.Func)
		r.read(s.Name.Receiver, s.Func)
	case *ast.FuncCallStmt:
		r.read(s.Expr)
	case *ast.ReturnStmt:
		r.read(s.Exprs...)
	case *ast.DoBlockStmt:
		r.block(s.Stmts)
	case *ast.IfStmt:
		r.read(s.Condition)
		r.block(s.Then)
		r.block(s.Else)
	case *ast.WhileStmt:
		r.read(s.Condition)
		r.block(s.Stmts)
	case *ast.RepeatStmt:
		// The condition can see the body's locals.
		mark := r.openScope()
		r.stmts(s.Stmts)
		r.read(s.Condition)
		r.closeScope(mark)
	case *ast.NumberForStmt:
		r.read(s.Init, s.Limit, s.Step)
		r.block(s.Stmts, s.Name)
	case *ast.GenericForStmt:
		r.read(s.Exprs...)
		r.block(s.Stmts, s.Names...)
	case *ast.BreakStmt:
	default:
		panic(fmt.Sprintf("lua51: unknown statement %T", stmt))
	}
}

func (r *resolver) read(exprs ...ast.Expr) {
	for _, expr := range exprs {
		r.expr(Use{Node: expr})
	}
}

func (r *resolver) assign(targets ...ast.Expr) {
	for _, target := range targets {
		r.expr(Use{Node: target, Assigned: true})
	}
}

// expr completes a use and visits it, and then its parts, which are only read.
func (r *resolver) expr(use Use) {
	if use.Node == nil { // An optional part is absent.
		return
	}
	use.Within = r.function
	if name, ok := use.Node.(*ast.IdentExpr); ok {
		owner, declared := r.owner(name.Value)
		use.Owner = owner
		use.Free = !declared
	}
	r.visit(use)

	if fn, ok := use.Node.(*ast.FunctionExpr); ok {
		r.function = fn
		r.block(fn.Stmts, fn.ParList.Names...)
		r.function = use.Within
		return
	}
	// Only a function has statements among its children.
	forEachChild(use.Node, func(child ast.PositionHolder, _ bool) { r.read(child.(ast.Expr)) })
}
