package lua51

import (
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Past these limits the compiler takes gigabytes or makes wrong jumps.
const (
	maxFunctions = 10000
	maxBranches  = 30000 // in one function; each takes up to 4 of its 131,071 labels
	maxLoopNodes = 25000 // each makes up to 5 of the 131,071 instructions that a jump spans

	tooLong = "the control structure is past the limit on length; move parts of it into functions"
)

// loopMark is the first local of every loop's body. Like the other names that
// the mender makes up, it is one that no script can spell.
const loopMark = "(loop)"

// mender copies a syntax tree into one that means the same in Lua 5.1, and
// that the library compiles correctly.
type mender struct {
	scopes[*function]
	ops       *operators
	rewrite   func(*ast.FuncCallExpr) *ast.FuncCallExpr
	sites     sites
	functions int
	depth     int // of expressions
	operators int // replaced ones around the current expression
}

// function is the function that is being mended.
type function struct {
	constants map[lua.LValue]bool // those left to the compiler
	branches  int
	nodes     int
	loops     int // around the current statement
}

func newMender(s *State) *mender {
	return &mender{ops: &s.ops, rewrite: s.opts.Rewrite, scopes: scopes[*function]{fn: newFunction()}}
}

func newFunction() *function { return &function{constants: map[lua.LValue]bool{}} }

func at[N ast.PositionHolder](line int, node N) N {
	node.SetLine(line)
	return node
}

func name(line int, value string) ast.Expr { return at(line, &ast.IdentExpr{Value: value}) }

func local(line int, names []string, values ...ast.Expr) ast.Stmt {
	return at(line, &ast.LocalAssignStmt{Names: names, Exprs: values})
}

func do(line int, stmts ...ast.Stmt) ast.Stmt { return at(line, &ast.DoBlockStmt{Stmts: stmts}) }

func (m *mender) kindOf(name string) string {
	switch owner, isLocal := m.owner(name); {
	case !isLocal:
		return "global"
	case owner == m.fn:
		return "local"
	}
	return "upvalue"
}

func (m *mender) branch(line int) {
	if m.fn.branches++; m.fn.branches > maxBranches {
		refuse(line, "the function has more than %d branches, which is the limit; split it", maxBranches)
	}
}

// block mends statements in a scope of their own, which starts with names.
func (m *mender) block(stmts []ast.Stmt, names ...string) []ast.Stmt {
	defer m.forget(len(m.declared))
	m.declare(names...)
	return m.stmts(stmts)
}

func (m *mender) stmts(stmts []ast.Stmt) []ast.Stmt {
	mended := make([]ast.Stmt, len(stmts))
	for i, stmt := range stmts {
		m.fn.nodes++
		mended[i] = m.stmt(stmt)
	}
	return mended
}

func (m *mender) stmt(stmt ast.Stmt) ast.Stmt {
	line := stmt.Line()
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		return m.assign(line, s.Lhs, s.Rhs)
	case *ast.LocalAssignStmt:
		return m.local(s)
	case *ast.FuncDefStmt:
		return m.define(s)
	case *ast.FuncCallStmt:
		return at(line, &ast.FuncCallStmt{Expr: m.expr(s.Expr)})
	case *ast.ReturnStmt:
		return at(line, &ast.ReturnStmt{Exprs: m.exprs(s.Exprs)})
	case *ast.DoBlockStmt:
		return do(line, m.block(s.Stmts)...)
	case *ast.IfStmt:
		m.branch(line)
		return at(line, &ast.IfStmt{Condition: m.expr(s.Condition), Then: m.block(s.Then), Else: m.block(s.Else)})
	case *ast.BreakStmt:
		return m.leave(line)
	}
	return m.loop(stmt)
}

func (m *mender) local(s *ast.LocalAssignStmt) ast.Stmt {
	if IsLocalFunction(s) {
		m.declare(s.Names...)
		return local(s.Line(), s.Names, m.exprs(s.Exprs)...)
	}
	values := m.exprs(s.Exprs)
	if len(s.Names) == 1 && len(values) == 1 {
		if _, ok := values[0].(*ast.FunctionExpr); ok {
			// The compiler would take it for `local function`, whose body sees the new name.
			values = append(values, at(s.Line(), &ast.NilExpr{}))
		}
	}
	m.declare(s.Names...)
	return local(s.Line(), s.Names, values...)
}

func (m *mender) define(s *ast.FuncDefStmt) ast.Stmt {
	target, fn := s.Name.Func, *s.Func
	if target == nil {
		target = at(s.Line(), &ast.AttrGetExpr{Object: s.Name.Receiver, Key: at(s.Line(), &ast.StringExpr{Value: s.Name.Method})})
		fn.ParList = &ast.ParList{HasVargs: fn.ParList.HasVargs, Names: append([]string{"self"}, fn.ParList.Names...)}
	}
	return m.assign(s.Line(), []ast.Expr{target}, []ast.Expr{&fn})
}

// assign goes through temporaries, except in the simplest cases: the compiler
// stores into a local while the statement has yet to read it.
func (m *mender) assign(line int, lhs, rhs []ast.Expr) ast.Stmt {
	targets, values := m.exprs(lhs), m.exprs(rhs)
	if len(targets) == 1 && len(values) == 1 && m.direct(targets[0], values[0]) {
		return at(line, &ast.AssignStmt{Lhs: targets, Rhs: values})
	}
	var stmts []ast.Stmt
	hold := func(e ast.Expr) ast.Expr {
		temporary := "(place " + strconv.Itoa(len(stmts)) + ")"
		stmts = append(stmts, local(line, []string{temporary}, e))
		return name(line, temporary)
	}
	temporaries := make([]string, len(targets))
	for i, target := range targets {
		temporaries[i] = "(value " + strconv.Itoa(i) + ")"
		if field, ok := target.(*ast.AttrGetExpr); ok {
			if field.Object = hold(field.Object); !isLiteral(field.Key) {
				field.Key = hold(field.Key)
			}
		}
	}
	stmts = append(stmts, local(line, temporaries, values...))
	for i, target := range slices.Backward(targets) {
		stmts = append(stmts, at(line, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{name(line, temporaries[i])}}))
	}
	m.fn.nodes += len(stmts)
	return do(line, stmts...)
}

// direct reports whether the compiler gets `target = value` right.
func (m *mender) direct(target, value ast.Expr) bool {
	switch target := target.(type) {
	case *ast.AttrGetExpr:
		switch target.Object.(type) {
		case *ast.IdentExpr, *ast.AttrGetExpr, *ast.FuncCallExpr:
			return true
		}
	case *ast.IdentExpr:
		switch value.(type) {
		case *ast.FuncCallExpr, *ast.LogicalOpExpr, *ast.Comma3Expr:
			return m.kindOf(target.Value) != "local"
		}
		return true
	}
	return false
}

func isLiteral(e ast.Expr) bool {
	_, ok := e.(ast.ConstExpr)
	return ok
}

// leave makes a break that closes the upvalues of all the blocks that it
// leaves. The compiler looks at the loop's outermost block only.
func (m *mender) leave(line int) ast.Stmt {
	if m.fn.loops == 0 {
		refuse(line, "no loop to break")
	}
	closing := at(m.sites.add(site{line: line, closes: true}), &ast.UnaryNotOpExpr{Expr: name(line, loopMark)})
	return do(line, local(line, []string{"(closed)"}, closing), at(line, &ast.BreakStmt{}))
}

// loop starts each pass with the declaration of loopMark. It tells leave where
// the body's locals start, and keeps the jump back from landing on another
// jump, which the compiler would follow to a wrong place.
func (m *mender) loop(stmt ast.Stmt) ast.Stmt {
	line, start := stmt.Line(), m.fn.nodes
	defer m.forget(len(m.declared))
	m.branch(line)
	m.fn.loops++
	head := []ast.Stmt{local(line, []string{loopMark})}
	var mended ast.Stmt
	switch s := stmt.(type) {
	case *ast.WhileStmt:
		m.branch(line)
		done := at(line, &ast.UnaryNotOpExpr{Expr: m.expr(s.Condition)})
		head = append(head, at(line, &ast.IfStmt{Condition: done, Then: []ast.Stmt{at(line, &ast.BreakStmt{})}}))
		mended = at(line, &ast.WhileStmt{Condition: at(line, &ast.TrueExpr{}), Stmts: slices.Concat(head, m.stmts(s.Stmts))})
	case *ast.RepeatStmt:
		body := slices.Concat(head, m.stmts(s.Stmts))
		mended = at(line, &ast.RepeatStmt{Stmts: body, Condition: m.expr(s.Condition)})
	case *ast.NumberForStmt:
		loop := &ast.NumberForStmt{Name: s.Name, Init: m.bound(s.Init, "initial value"), Limit: m.bound(s.Limit, "limit"), Step: m.bound(s.Step, "step")}
		loop.Stmts = slices.Concat(head, m.block(s.Stmts, s.Name))
		mended = at(line, loop)
	case *ast.GenericForStmt:
		// In place, the compiler neither pads the three values with nil nor keeps calls among them apart.
		names := []string{"(next)", "(state)", "(control)"}
		values := local(line, names, m.exprs(s.Exprs)...)
		start = m.fn.nodes
		loop := &ast.GenericForStmt{Names: s.Names, Exprs: []ast.Expr{name(line, names[0]), name(line, names[1]), name(line, names[2])}}
		loop.Stmts = slices.Concat(head, m.block(s.Stmts, s.Names...))
		mended = do(line, values, at(line, loop))
	}
	if m.fn.loops--; m.fn.nodes-start > maxLoopNodes {
		refuse(line, tooLong)
	}
	return mended
}

// bound mends a bound of a numeric for, which may be a numeral in a string.
func (m *mender) bound(e ast.Expr, role string) ast.Expr {
	switch e.(type) {
	case nil:
		return nil
	case *ast.NumberExpr:
		return m.expr(e)
	}
	return m.apply(e.Line(), m.ops.bound, nil, m.literal(e.Line(), lua.LString(role)), single(m.expr(e)))
}
