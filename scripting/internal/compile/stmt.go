package compile

import (
	"fmt"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// scopedStatements compiles a block of statements in a scope of its own.
func (c *compiler) scopedStatements(stmts []ast.Stmt) {
	c.inScope(func() { c.statements(stmts) })
}

func (c *compiler) statements(stmts []ast.Stmt) {
	for _, s := range stmts {
		c.spend(1)
		if c.block == nil {
			return
		}
		before := c.goToLine(s)
		c.statement(s)
		c.line = before
	}
}

func (c *compiler) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.LocalAssignStmt:
		c.localStatement(s)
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
		c.scopedStatements(s.Stmts)
	case *ast.IfStmt:
		c.ifStatement(s)
	case *ast.WhileStmt:
		c.whileLoop(s)
	case *ast.RepeatStmt:
		c.repeatLoop(s)
	case *ast.NumberForStmt:
		c.forLoop(s)
	case *ast.GenericForStmt:
		c.ipairsLoop(s)
	case *ast.ReturnStmt:
		c.jump(c.frame.done, c.exprList(s.Exprs)...)
	case *ast.BreakStmt:
		if c.frame.loopExit == nil {
			c.refuse("there is no loop to break")
			return
		}
		c.jump(c.frame.loopExit)
	default:
		// gopher-lua also knows goto and labels, but lua51 does not parse them.
		panic(fmt.Sprintf("compile: unknown statement %T", s))
	}
}

func (c *compiler) localStatement(s *ast.LocalAssignStmt) {
	if lua51.IsLocalFunction(s) { // its body can see its own name
		v := c.declare(s.Names[0], nilValue)
		v.value = c.expr(s.Exprs[0])
		return
	}
	values := c.exprList(s.Exprs)
	for i, name := range s.Names {
		c.declare(name, nth(values, i))
	}
}

// ifStatement compiles a whole chain of elseif, so that its arms join only once.
func (c *compiler) ifStatement(s *ast.IfStmt) {
	done := c.newLabel()
	var otherwise []ast.Stmt
	for arm := s; arm != nil; arm = elseIf(arm) {
		ifTrue, ifFalse := c.newLabel(), c.newLabel()
		c.test(arm.Condition, ifTrue, ifFalse)
		c.join(ifTrue)
		c.scopedStatements(arm.Then)
		c.jump(done)
		c.join(ifFalse)
		otherwise = arm.Else
	}
	c.scopedStatements(otherwise)
	c.join(done)
}

// elseIf returns the next arm of a chain, which the parser gives as an else that holds only an if.
func elseIf(s *ast.IfStmt) *ast.IfStmt {
	if len(s.Else) != 1 {
		return nil
	}
	next, _ := s.Else[0].(*ast.IfStmt)
	return next
}

// assign compiles an assignment. As in Lua, the objects and keys on the left are
// evaluated first, and then the right. Unlike Lua, it stores from left to right,
// because a script's author reads the order of its stores from the text.
func (c *compiler) assign(targets, sources []ast.Expr) {
	hold := c.heldOperand
	if len(targets) > 1 { // one target must not change another: i, s.a[i] = 1, 2 uses the old i
		hold = c.copiedOperand
	}
	objects := make([]*variable, len(targets))
	keys := make([]*variable, len(targets))
	for i, target := range targets {
		if element, ok := target.(*ast.AttrGetExpr); ok {
			objects[i] = hold(element.Object)
			keys[i] = hold(element.Key)
		}
	}
	values := c.exprList(sources)
	for i, target := range targets {
		c.goToLine(target)
		if name, ok := target.(*ast.IdentExpr); ok {
			c.assignName(name.Value, nth(values, i))
			continue
		}
		c.eachPair(objects[i].value, keys[i].value, func(object, key *value) *value {
			c.store(object, key, nth(values, i))
			return nilValue
		})
	}
}
