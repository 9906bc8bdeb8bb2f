package compile

import (
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// A Use is an expression, with what its surroundings say about it.
type Use struct {
	Node     ast.Expr
	Assigned bool
	Within   *ast.FunctionExpr // the innermost function around it, among the statements resolved
	// Free is set for a name that the statements do not declare. Otherwise Owner
	// is the function among them that declares it, if one does.
	Free  bool
	Owner *ast.FunctionExpr
}

// Resolve visits every expression of some statements, each before its parts.
func Resolve(stmts []ast.Stmt, visit func(Use)) {
	r := resolver{visit: visit, owners: map[string][]*ast.FunctionExpr{}}
	r.block(nil, stmts, nil)
}

type resolver struct {
	visit    func(Use)
	within   *ast.FunctionExpr
	owners   map[string][]*ast.FunctionExpr // of each name's declarations in scope
	declared []string
}

// isLocalFunction tells "local function f", whose body can see f, from "local f = function".
func isLocalFunction(s *ast.LocalAssignStmt) bool { return s.LastLine() != 0 }

func (r *resolver) declare(names []string) {
	for _, name := range names {
		r.owners[name] = append(r.owners[name], r.within)
	}
	r.declared = append(r.declared, names...)
}

func (r *resolver) block(names []string, stmts []ast.Stmt, until ast.Expr) {
	n := len(r.declared)
	r.declare(names)
	for _, s := range stmts {
		r.statement(s)
	}
	r.read(until)
	for _, name := range r.declared[n:] {
		r.owners[name] = r.owners[name][:len(r.owners[name])-1]
	}
	r.declared = r.declared[:n]
}

func (r *resolver) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.LocalAssignStmt:
		if isLocalFunction(s) {
			r.declare(s.Names)
		}
		r.read(s.Exprs...)
		r.declare(s.Names)
	case *ast.AssignStmt:
		for _, target := range s.Lhs {
			r.expr(target, true)
		}
		r.read(s.Rhs...)
	case *ast.FuncDefStmt:
		r.expr(s.Name.Func, true)
		r.read(s.Name.Receiver, s.Func)
	case *ast.FuncCallStmt:
		r.read(s.Expr)
	case *ast.ReturnStmt:
		r.read(s.Exprs...)
	case *ast.DoBlockStmt:
		r.block(nil, s.Stmts, nil)
	case *ast.IfStmt:
		r.read(s.Condition)
		r.block(nil, s.Then, nil)
		r.block(nil, s.Else, nil)
	case *ast.WhileStmt:
		r.read(s.Condition)
		r.block(nil, s.Stmts, nil)
	case *ast.RepeatStmt:
		r.block(nil, s.Stmts, s.Condition)
	case *ast.NumberForStmt:
		r.read(s.Init, s.Limit, s.Step)
		r.block([]string{s.Name}, s.Stmts, nil)
	case *ast.GenericForStmt:
		r.read(s.Exprs...)
		r.block(s.Names, s.Stmts, nil)
	}
}

func (r *resolver) read(exprs ...ast.Expr) {
	for _, e := range exprs {
		r.expr(e, false)
	}
}

func (r *resolver) expr(root ast.Expr, assigned bool) {
	if root == nil {
		return
	}
	lua51.Inspect(root, func(node ast.PositionHolder) bool {
		e := node.(ast.Expr) // statements lie only in functions, which Inspect is kept out of
		use := Use{Node: e, Assigned: assigned && e == root, Within: r.within}
		if name, ok := e.(*ast.IdentExpr); ok {
			owners := r.owners[name.Value]
			if use.Free = len(owners) == 0; !use.Free {
				use.Owner = owners[len(owners)-1]
			}
		}
		r.visit(use)
		fn, isFunc := e.(*ast.FunctionExpr)
		if isFunc {
			r.within = fn
			r.block(fn.ParList.Names, fn.Stmts, nil)
			r.within = use.Within
		}
		return !isFunc
	})
}
