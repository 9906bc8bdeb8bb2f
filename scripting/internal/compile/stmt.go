package compile

import (
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

func (c *compiler) body(stmts []ast.Stmt) { c.scoped(func() { c.statements(stmts) }) }

func (c *compiler) statements(stmts []ast.Stmt) {
	for _, s := range stmts {
		if !c.spend(1) {
			return
		}
		before := c.at(s)
		c.statement(s)
		c.line = before
	}
}

func (c *compiler) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.LocalAssignStmt:
		c.local(s)
	case *ast.AssignStmt:
		c.assign(s.Lhs, s.Rhs)
	case *ast.FuncDefStmt:
		if s.Name.Func == nil {
			c.refuse("%s cannot define a method; define it at the top level", c.subject)
			return
		}
		c.assign([]ast.Expr{s.Name.Func}, []ast.Expr{s.Func})
	case *ast.FuncCallStmt:
		c.expr(s.Expr)
	case *ast.DoBlockStmt:
		c.body(s.Stmts)
	case *ast.IfStmt:
		c.conditional(s)
	case *ast.WhileStmt:
		c.while(s)
	case *ast.RepeatStmt:
		c.repeat(s)
	case *ast.NumberForStmt:
		c.numericFor(s)
	case *ast.ReturnStmt:
		c.jump(c.frame.done, c.list(s.Exprs)...)
	case *ast.BreakStmt:
		if c.frame.exit == nil {
			c.refuse("there is no loop to break")
			return
		}
		c.jump(c.frame.exit)
	case *ast.GenericForStmt:
		c.refuse("%s cannot use for ... in; count instead: for i = 1, #t do", c.subject)
	}
}

func (c *compiler) local(s *ast.LocalAssignStmt) {
	if lua51.IsLocalFunction(s) {
		v := c.declare(s.Names[0], nilValue)
		v.value = c.expr(s.Exprs[0])
		return
	}
	values := c.list(s.Exprs)
	for i, name := range s.Names {
		c.declare(name, nth(values, i))
	}
}

// conditional compiles a whole chain of elseif, so that its arms join once.
func (c *compiler) conditional(s *ast.IfStmt) {
	done := c.label()
	for {
		yes, no := c.label(), c.label()
		c.test(s.Condition, yes, no)
		c.join(yes)
		c.body(s.Then)
		c.jump(done)
		c.join(no)
		if len(s.Else) != 1 {
			break
		}
		next, ok := s.Else[0].(*ast.IfStmt)
		if !ok {
			break
		}
		s = next
	}
	c.body(s.Else)
	c.join(done)
}

func (c *compiler) assign(targets, sources []ast.Expr) {
	type place struct{ object, key func() *value }
	places := make([]place, len(targets))
	for i, target := range targets {
		if t, ok := target.(*ast.AttrGetExpr); ok {
			places[i] = place{c.operand(t.Object, len(targets) == 1), c.operand(t.Key, len(targets) == 1)}
		}
	}
	values := c.list(sources)
	for i, target := range targets {
		c.at(target)
		if name, ok := target.(*ast.IdentExpr); ok {
			c.setVariable(name.Value, nth(values, i))
			continue
		}
		c.each(places[i].object(), func(object *value) *value {
			return c.each(places[i].key(), func(key *value) *value { return c.setIndex(object, key, nth(values, i)) })
		})
	}
}
