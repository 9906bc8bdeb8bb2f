package lua51

import (
	"fmt"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// block rewrites statements in a scope of their own, which starts with locals.
func (r *rewriter) block(stmts []ast.Stmt, locals ...string) []ast.Stmt {
	mark := r.openScope()
	r.declare(locals...)
	rewritten := r.stmts(stmts)
	r.closeScope(mark)
	return rewritten
}

func (r *rewriter) stmts(stmts []ast.Stmt) []ast.Stmt {
	rewritten := make([]ast.Stmt, len(stmts))
	for i, stmt := range stmts {
		rewritten[i] = r.stmt(stmt)
	}
	return rewritten
}

func (r *rewriter) stmt(stmt ast.Stmt) ast.Stmt {
	r.function.nodes++
	line := stmt.Line()
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		return r.assignment(line, s.Lhs, s.Rhs)
	case *ast.LocalAssignStmt:
		return r.localStmt(s)
	case *ast.FuncDefStmt:
		return r.functionStmt(s)
	case *ast.FuncCallStmt:
		return atLine(line, &ast.FuncCallStmt{Expr: r.expr(s.Expr)})
	case *ast.ReturnStmt:
		return atLine(line, &ast.ReturnStmt{Exprs: r.exprs(s.Exprs)})
	case *ast.DoBlockStmt:
		return newDo(line, r.block(s.Stmts)...)
	case *ast.IfStmt:
		r.countBranch(line)
		return atLine(line, &ast.IfStmt{Condition: r.expr(s.Condition), Then: r.block(s.Then), Else: r.block(s.Else)})
	case *ast.WhileStmt:
		return r.whileLoop(s)
	case *ast.RepeatStmt:
		return r.repeatLoop(s)
	case *ast.NumberForStmt:
		return r.numericFor(s)
	case *ast.GenericForStmt:
		return r.genericFor(s)
	case *ast.BreakStmt:
		return r.breakStmt(line)
	default:
		panic(fmt.Sprintf("lua51: unknown statement %T", stmt))
	}
}

// localStmt rewrites a declaration of locals.
//
// Trap: the compiler takes any lone function for "local function", whose body
// sees the new name instead of the old one.
//
//	local f = 1 local f = function() return f end return f()  --> the function
//
// A second value, which Lua drops, keeps the compiler from that path.
func (r *rewriter) localStmt(s *ast.LocalAssignStmt) ast.Stmt {
	line := s.Line()
	if IsLocalFunction(s) {
		r.declare(s.Names...)
		return newLocal(line, s.Names, r.exprs(s.Exprs)...)
	}
	values := r.exprs(s.Exprs)
	if len(s.Names) == 1 && len(values) == 1 {
		if _, isFunction := values[0].(*ast.FunctionExpr); isFunction {
			values = append(values, atLine(line, &ast.NilExpr{}))
		}
	}
	r.declare(s.Names...)
	return newLocal(line, s.Names, values...)
}

// functionStmt rewrites "function t:m()" as "t.m = function(self)", and other
// definitions likewise, so that the rules for assignment apply to them.
func (r *rewriter) functionStmt(s *ast.FuncDefStmt) ast.Stmt {
	line := s.Line()
	target := s.Name.Func
	fn := *s.Func
	if isMethod := target == nil; isMethod {
		key := atLine(line, &ast.StringExpr{Value: s.Name.Method})
		target = atLine(line, &ast.AttrGetExpr{Object: s.Name.Receiver, Key: key})
		params := append([]string{"self"}, fn.ParList.Names...)
		fn.ParList = &ast.ParList{HasVargs: fn.ParList.HasVargs, Names: params}
	}
	return r.assignment(line, []ast.Expr{target}, []ast.Expr{&fn})
}

// assignment rewrites "lhs = rhs".
//
// Trap: multiple assignment overwrites its own sources, because the compiler
// stores into a local while the statement has yet to read it.
//
//	local a, b = 1, 2 a, b = b, a return a, b  --> 2, 2
//
// So all but the simplest assignments first evaluate everything into temporaries:
//
//	t[k], a = x, y   becomes   do local p0 = t; local p1 = k; local v0, v1 = x, y; a = v1; p0[p1] = v0 end
func (r *rewriter) assignment(line int, lhs, rhs []ast.Expr) ast.Stmt {
	targets := r.exprs(lhs)
	values := r.exprs(rhs)
	if len(targets) == 1 && len(values) == 1 && r.isSafeAssignment(targets[0], values[0]) {
		return newAssign(line, targets[0], values[0])
	}

	var stmts []ast.Stmt
	evaluateFirst := func(expr ast.Expr) ast.Expr {
		temporary := "(place " + strconv.Itoa(len(stmts)) + ")"
		stmts = append(stmts, newLocal(line, []string{temporary}, expr))
		return newName(line, temporary)
	}
	for _, target := range targets {
		field, ok := target.(*ast.AttrGetExpr)
		if !ok {
			continue
		}
		field.Object = evaluateFirst(field.Object)
		if _, isLiteral := field.Key.(ast.ConstExpr); !isLiteral {
			field.Key = evaluateFirst(field.Key)
		}
	}

	temporaries := make([]string, len(targets))
	for i := range temporaries {
		temporaries[i] = "(value " + strconv.Itoa(i) + ")"
	}
	stmts = append(stmts, newLocal(line, temporaries, values...))
	// Lua 5.1 stores from right to left, which shows when a target is repeated.
	for i, target := range slices.Backward(targets) {
		stmts = append(stmts, newAssign(line, target, newName(line, temporaries[i])))
	}
	r.function.nodes += len(stmts)
	return newDo(line, stmts...)
}

// isSafeAssignment reports whether the compiler gets "target = value" right. Both
// are nodes of the copy.
func (r *rewriter) isSafeAssignment(target, value ast.Expr) bool {
	if field, ok := target.(*ast.AttrGetExpr); ok {
		// Trap: the compiler takes the index of a constant for a register.
		//
		//	local t = {}; ("x").y = 1 return t.y  --> 1
		switch field.Object.(type) {
		case *ast.IdentExpr, *ast.AttrGetExpr, *ast.FuncCallExpr:
			return true
		}
		return false
	}
	// Trap: for these values, the compiler uses the register of a local target, or
	// the ones after it, as scratch space.
	//
	//	local a = 1 a = (tostring(7) or 0) and a return a  --> "7"
	//	local function f(n) n = (math.max(n, 2)) return n end return f(5)  --> an error
	switch value.(type) {
	case *ast.FuncCallExpr, *ast.LogicalOpExpr, *ast.Comma3Expr:
		return r.variableKind(target.(*ast.IdentExpr).Value) != localOperand
	}
	return true
}

// loopMarker is a local that the rewriter declares first in every loop's body.
// Its register tells breakStmt where the body's locals start.
//
// Trap: when a jump back lands on another jump, the compiler follows that one to
// a wrong place. The declaration puts an instruction that is no jump in between.
//
//	for _, v in pairs({5}) do if false then local x end return v end  --> not 5
const loopMarker = "(loop)"

func declareLoopMarker(line int) ast.Stmt { return newLocal(line, []string{loopMarker}) }

// loopBody rewrites the statements of a loop, and puts head before them.
func (r *rewriter) loopBody(stmts []ast.Stmt, head ...ast.Stmt) []ast.Stmt {
	r.function.loopDepth++
	body := r.stmts(stmts)
	r.function.loopDepth--
	return slices.Concat(head, body)
}

// openLoop is a loop that is being rewritten.
type openLoop struct {
	line      int
	firstNode int // the function's count of nodes when the loop began
	scopeMark int
}

// beginLoop opens a scope, which lasts until endLoop.
func (r *rewriter) beginLoop(line int) openLoop {
	r.countBranch(line)
	return openLoop{line: line, firstNode: r.function.nodes, scopeMark: r.openScope()}
}

func (r *rewriter) endLoop(loop openLoop) {
	r.closeScope(loop.scopeMark)
	if r.function.nodes-loop.firstNode > maxLoopNodes {
		refuse(loop.line, tooLongMessage)
	}
}

// whileLoop moves the condition into the body, after loopMarker, because a
// condition can start with a jump too.
//
//	while c do ... end   becomes   while true do local (loop); if not c then break end; ... end
func (r *rewriter) whileLoop(s *ast.WhileStmt) ast.Stmt {
	line := s.Line()
	loop := r.beginLoop(line)
	r.countBranch(line) // for the new if
	finished := atLine(line, &ast.UnaryNotOpExpr{Expr: r.expr(s.Condition)})
	exit := atLine(line, &ast.IfStmt{Condition: finished, Then: []ast.Stmt{newBreak(line)}})
	body := r.loopBody(s.Stmts, declareLoopMarker(line), exit)
	r.endLoop(loop)
	return atLine(line, &ast.WhileStmt{Condition: atLine(line, &ast.TrueExpr{}), Stmts: body})
}

func (r *rewriter) repeatLoop(s *ast.RepeatStmt) ast.Stmt {
	line := s.Line()
	loop := r.beginLoop(line)
	body := r.loopBody(s.Stmts, declareLoopMarker(line))
	condition := r.expr(s.Condition) // It can see the body's locals.
	r.endLoop(loop)
	return atLine(line, &ast.RepeatStmt{Stmts: body, Condition: condition})
}

func (r *rewriter) numericFor(s *ast.NumberForStmt) ast.Stmt {
	line := s.Line()
	loop := r.beginLoop(line)
	rewritten := &ast.NumberForStmt{
		Name:  s.Name,
		Init:  r.forBound(s.Init, "initial value"),
		Limit: r.forBound(s.Limit, "limit"),
		Step:  r.forBound(s.Step, "step"),
	}
	r.declare(s.Name)
	rewritten.Stmts = r.loopBody(s.Stmts, declareLoopMarker(line))
	r.endLoop(loop)
	return atLine(line, rewritten)
}

// forBound rewrites one of the three values of a numeric for. Role is what an
// error calls it.
//
// Trap: the interpreter does not take a numeral in a string for a number here.
//
//	for i = "1", "2" do end  --> an error
func (r *rewriter) forBound(bound ast.Expr, role string) ast.Expr {
	if bound == nil { // The step is optional.
		return nil
	}
	if _, isNumber := bound.(*ast.NumberExpr); isNumber {
		return r.expr(bound)
	}
	line := bound.Line()
	roleArg := r.literal(line, lua.LString(role))
	return r.callGo(line, r.operators.forBound, roleArg, oneValue(r.expr(bound)))
}

// genericFor evaluates the iterator, its state and the control value into locals
// before the loop.
//
// Trap: in the loop's header the compiler does not pad the three with nil, so the
// iterator gets whatever the registers last held. It also lets calls among them
// overwrite one another.
//
//	do local a, b, c = 1, 2, 3 end for k in next, {5} do return k end  --> not 1
func (r *rewriter) genericFor(s *ast.GenericForStmt) ast.Stmt {
	line := s.Line()
	temporaries := []string{"(next)", "(state)", "(control)"}
	setup := newLocal(line, temporaries, r.exprs(s.Exprs)...)

	loop := r.beginLoop(line)
	rewritten := &ast.GenericForStmt{Names: s.Names}
	for _, temporary := range temporaries {
		rewritten.Exprs = append(rewritten.Exprs, newName(line, temporary))
	}
	r.declare(s.Names...)
	rewritten.Stmts = r.loopBody(s.Stmts, declareLoopMarker(line))
	r.endLoop(loop)
	return newDo(line, setup, atLine(line, rewritten))
}

// breakStmt returns a break that first closes the upvalues of every block that it
// leaves.
//
// Trap: break from an inner block does not close that block's captured locals, so
// a closure goes on reading a register that has been reused.
//
//	local f while true do do local v = 1 f = function() return v end break end end local a, b = 8, 9 return f()  --> 8
//
// The placeholder is "local (closed) = not (loop)". Its one instruction holds the
// register of loopMarker, which is what patch needs to make an OP_CLOSE of it.
func (r *rewriter) breakStmt(line int) ast.Stmt {
	if r.function.loopDepth == 0 {
		refuse(line, "no loop to break")
	}
	tag := r.notes.add(note{line: line, closesUpvalues: true})
	placeholder := atLine(tag, &ast.UnaryNotOpExpr{Expr: newName(line, loopMarker)})
	return newDo(line, newLocal(line, []string{"(closed)"}, placeholder), newBreak(line))
}
