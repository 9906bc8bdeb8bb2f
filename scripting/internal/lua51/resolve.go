package lua51

import "github.com/yuin/gopher-lua/ast"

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
	r := resolver{visit: visit}
	r.block(nil, stmts, nil)
}

// IsLocalFunction tells "local function f", whose body can see f, from "local f = function".
func IsLocalFunction(s *ast.LocalAssignStmt) bool { return s.LastLine() != 0 }

// scopes are the locals in scope during a walk of a tree. F stands for a function.
type scopes[F any] struct {
	fn       F              // that the walk is in
	owners   map[string][]F // of each name's declarations, innermost last
	declared []string       // in order
}

func (s *scopes[F]) declare(names ...string) {
	if s.owners == nil {
		s.owners = map[string][]F{}
	}
	for _, name := range names {
		s.owners[name] = append(s.owners[name], s.fn)
	}
	s.declared = append(s.declared, names...)
}

// forget ends the scope of all but the first n locals.
func (s *scopes[F]) forget(n int) {
	for _, name := range s.declared[n:] {
		s.owners[name] = s.owners[name][:len(s.owners[name])-1]
	}
	s.declared = s.declared[:n]
}

// owner returns the function whose local a name is.
func (s *scopes[F]) owner(name string) (fn F, isLocal bool) {
	if owners := s.owners[name]; len(owners) > 0 {
		return owners[len(owners)-1], true
	}
	return fn, false
}

type resolver struct {
	scopes[*ast.FunctionExpr]
	visit func(Use)
}

func (r *resolver) block(names []string, stmts []ast.Stmt, until ast.Expr) {
	defer r.forget(len(r.declared))
	r.declare(names...)
	for _, s := range stmts {
		r.statement(s)
	}
	r.read(until)
}

func (r *resolver) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.LocalAssignStmt:
		if IsLocalFunction(s) {
			r.declare(s.Names...)
		}
		r.read(s.Exprs...)
		r.declare(s.Names...)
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
	Inspect(root, func(node ast.PositionHolder) bool {
		e := node.(ast.Expr) // statements lie only in functions, which Inspect is kept out of
		use := Use{Node: e, Assigned: assigned && e == root, Within: r.fn}
		if name, ok := e.(*ast.IdentExpr); ok {
			owner, isLocal := r.owner(name.Value)
			use.Owner, use.Free = owner, !isLocal
		}
		r.visit(use)
		fn, isFunc := e.(*ast.FunctionExpr)
		if isFunc {
			r.fn = fn
			r.block(fn.ParList.Names, fn.Stmts, nil)
			r.fn = use.Within
		}
		return !isFunc
	})
}
