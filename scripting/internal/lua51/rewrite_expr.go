package lua51

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Trap: the compiler searches a function's constants one by one, so a long list
// of them takes quadratic time.
//
//	return {1, 2, 3, ..., 70000}
//
// It is shown only the first maxCompiledConstants, few enough for an instruction
// to name directly, and patch adds the others. The name of a method cannot be
// hidden from it, so those are limited instead.
const (
	maxCompiledConstants = 200
	maxMethodNames       = 1000
)

const (
	// maxInlineChain is the longest chain of arithmetic that the compiler sees
	// without a call in it.
	//
	// Trap: at each link of a chain the compiler tries to fold all the rest into
	// a constant, which takes quadratic time. It stops at a call.
	//
	//	return x + x + x + ... + x
	maxInlineChain = 64

	// maxOperatorDepth is how many replaced operators may be around a * or / that is
	// replaced too. Each holds up to two of a function's 200 registers while its
	// operands are computed.
	maxOperatorDepth = 40
)

// constantExpr is the node that [Constant] makes.
type constantExpr struct {
	ast.ExprBase
	value lua.LValue
}

// Constant returns an expression whose value is v, for [Options.Rewrite]. With
// it a script can be made to call a Go function that it cannot name or replace.
func Constant(line int, v lua.LValue) ast.Expr { return atLine(line, &constantExpr{value: v}) }

func (r *rewriter) exprs(exprs []ast.Expr) []ast.Expr {
	rewritten := make([]ast.Expr, len(exprs))
	for i, expr := range exprs {
		rewritten[i] = r.expr(expr)
	}
	return rewritten
}

func (r *rewriter) expr(expr ast.Expr) ast.Expr {
	r.function.nodes++
	r.exprDepth++
	defer func() { r.exprDepth-- }()

	line := expr.Line()
	switch e := expr.(type) {
	case *ast.NilExpr, *ast.TrueExpr, *ast.FalseExpr:
		return e // The compiler does not change a leaf, so the copy can share it.
	case *ast.NumberExpr:
		n, _ := parseNumber(e.Value) // prescan has checked it.
		return r.literal(line, lua.LNumber(n))
	case *ast.StringExpr:
		return r.literal(line, lua.LString(e.Value))
	case *constantExpr:
		return r.patchedConstant(line, e.value)
	case *ast.Comma3Expr:
		return atLine(line, &ast.Comma3Expr{AdjustRet: e.AdjustRet})
	case *ast.IdentExpr:
		return r.variable(e)
	case *ast.AttrGetExpr:
		tag := r.noteOperands(line, e.Object)
		return atLine(tag, &ast.AttrGetExpr{Object: r.expr(e.Object), Key: r.expr(e.Key)})
	case *ast.FuncCallExpr:
		return r.call(e)
	case *ast.FunctionExpr:
		return r.functionExpr(e)
	case *ast.TableExpr:
		return r.table(e)
	case *ast.LogicalOpExpr:
		r.countBranch(line)
		return atLine(line, &ast.LogicalOpExpr{Operator: e.Operator, Lhs: r.expr(e.Lhs), Rhs: r.expr(e.Rhs)})
	case *ast.RelationalOpExpr:
		r.countBranch(line)
		return atLine(line, &ast.RelationalOpExpr{Operator: e.Operator, Lhs: r.expr(e.Lhs), Rhs: r.expr(e.Rhs)})
	case *ast.ArithmeticOpExpr:
		return r.arithmetic(e)
	case *ast.StringConcatOpExpr:
		return r.concat(e)
	case *ast.UnaryMinusOpExpr:
		tag := r.noteOperands(line, e.Expr)
		return atLine(tag, &ast.UnaryMinusOpExpr{Expr: r.expr(e.Expr)})
	case *ast.UnaryNotOpExpr:
		return atLine(line, &ast.UnaryNotOpExpr{Expr: r.expr(e.Expr)})
	case *ast.UnaryLenOpExpr:
		return r.operatorCall(line, r.operators.length, e.Expr)
	default:
		panic(fmt.Sprintf("lua51: unknown expression %T", expr))
	}
}

// addCompiledConstant adds v to the constants that the compiler sees in the
// current function, if there is room, and reports whether v is among them.
func (r *rewriter) addCompiledConstant(v lua.LValue) bool {
	if len(r.function.constants) < maxCompiledConstants {
		r.function.constants[v] = true
	}
	return r.function.constants[v]
}

// literal returns an expression for a number or a string.
func (r *rewriter) literal(line int, v lua.LValue) ast.Expr {
	n, isNumber := v.(lua.LNumber)
	// Trap: the compiler reads a numeral that overflows as NaN.
	//
	//	return 1e999  --> NaN
	if isNumber && math.IsInf(float64(n), 0) {
		return r.patchedConstant(line, v)
	}
	compiled := r.addCompiledConstant(v)
	switch {
	case !compiled:
		return r.patchedConstant(line, v)
	case isNumber:
		return atLine(line, &ast.NumberExpr{Value: strconv.FormatFloat(float64(n), 'g', -1, 64)})
	}
	return atLine(line, &ast.StringExpr{Value: v.String()})
}

// patchedConstant returns an expression for any value at all. The placeholder is
// a read of a global, whose one instruction patch turns into a load of v.
func (r *rewriter) patchedConstant(line int, v lua.LValue) ast.Expr {
	tag := r.notes.add(note{line: line, constant: v})
	return newName(tag, "(constant)")
}

// variable rewrites a name. The name of a global is a constant too, so if there
// is no room for it, the global is looked up in the function's environment.
func (r *rewriter) variable(e *ast.IdentExpr) ast.Expr {
	if r.variableKind(e.Value) != globalOperand {
		return e
	}
	key := lua.LString(e.Value)
	compiled := r.addCompiledConstant(key)
	if compiled {
		return e
	}
	line := e.Line()
	environment := r.callGo(line, r.operators.environment)
	return atLine(line, &ast.AttrGetExpr{Object: environment, Key: r.patchedConstant(line, key)})
}

// noteOperands returns the tag for a node whose errors should name these operands.
func (r *rewriter) noteOperands(line int, exprs ...ast.Expr) (tag int) {
	operands := make([]operand, len(exprs))
	for i, expr := range exprs {
		operands[i] = r.operandOf(expr)
	}
	return r.notes.add(note{line: line, operands: operands})
}

// operandOf returns what Lua's messages call an expression.
func (r *rewriter) operandOf(expr ast.Expr) operand {
	switch e := expr.(type) {
	case *ast.IdentExpr:
		return operand{kind: r.variableKind(e.Value), name: e.Value}
	case *ast.AttrGetExpr:
		field := operand{kind: fieldOperand, name: "?"}
		if key, ok := e.Key.(*ast.StringExpr); ok {
			field.name = key.Value
		}
		if table, ok := e.Object.(*ast.IdentExpr); ok {
			field.table = table.Value
		}
		return field
	}
	return operand{kind: unnamed}
}

// callGo returns a call of a Go function, for one result. The arguments are nodes
// of the copy.
func (r *rewriter) callGo(line int, fn *lua.LFunction, args ...ast.Expr) ast.Expr {
	return atLine(line, &ast.FuncCallExpr{Func: r.patchedConstant(line, fn), Args: args, AdjustRet: true})
}

// operatorCall replaces an operator by a call of one of the [operators].
func (r *rewriter) operatorCall(line int, fn *lua.LFunction, operands ...ast.Expr) ast.Expr {
	args := make([]ast.Expr, len(operands))
	r.operatorDepth++
	for i, expr := range operands {
		args[i] = oneValue(r.expr(expr))
	}
	r.operatorDepth--
	return atLine(r.noteOperands(line, operands...), r.callGo(line, fn, args...))
}

// needsOperatorCall reports whether an arithmetic operator at the current place is
// replaced, or left to the interpreter.
func (r *rewriter) needsOperatorCall(operator string) bool {
	if breaksChain := r.exprDepth%maxInlineChain == 0; breaksChain {
		return true
	}
	switch operator {
	case "%", "^":
		// Trap: the interpreter rounds these differently.
		//
		//	local x, y = 2.5, 0.1 return x % y  --> 0.09999999999999987
		return true
	case "*", "/":
		// Trap: the interpreter loses the sign of zero. That matters less than
		// refusing a long product for want of registers.
		//
		//	local zero = 0 return 1 / (zero * -1) < 0  --> false
		return r.operatorDepth < maxOperatorDepth
	}
	return false
}

func (r *rewriter) arithmetic(e *ast.ArithmeticOpExpr) ast.Expr {
	if r.needsOperatorCall(e.Operator) {
		return r.operatorCall(e.Line(), r.operators.arithmetic[e.Operator], e.Lhs, e.Rhs)
	}
	tag := r.noteOperands(e.Line(), e.Lhs, e.Rhs)
	return atLine(tag, &ast.ArithmeticOpExpr{Operator: e.Operator, Lhs: r.expr(e.Lhs), Rhs: r.expr(e.Rhs)})
}

// concat replaces a whole chain of .. by one call.
//
// Trap: the interpreter writes numbers as Go does, and has no limit on size.
//
//	return 1/3 .. ""  --> "0.3333333333333333"
func (r *rewriter) concat(e *ast.StringConcatOpExpr) ast.Expr {
	line := e.Line()
	parts := concatOperands(e)
	general := r.operatorCall(line, r.operators.concat, parts...)

	// A chain of one variable's fields becomes "fill(variable) or general". Reading
	// a global could call __index, so it must not be done twice.
	fields, variable, ok := newTemplate(parts)
	if !ok || r.variableKind(variable) == globalOperand {
		return general
	}
	r.countBranch(line)
	filled := r.callGo(line, newOperator(fields.fill), newName(line, variable))
	return atLine(line, &ast.LogicalOpExpr{Operator: "or", Lhs: filled, Rhs: general})
}

// concatOperands flattens a .. b .. c, which the parser groups to the right.
func concatOperands(link *ast.StringConcatOpExpr) []ast.Expr {
	var operands []ast.Expr
	for {
		operands = append(operands, link.Lhs)
		next, ok := link.Rhs.(*ast.StringConcatOpExpr)
		if !ok {
			return append(operands, link.Rhs)
		}
		link = next
	}
}

func (r *rewriter) call(e *ast.FuncCallExpr) ast.Expr {
	if r.rewriteCall != nil {
		e = r.rewriteCall(e)
	}
	line := e.Line()
	call := &ast.FuncCallExpr{Method: e.Method, AdjustRet: e.AdjustRet}
	if e.Func != nil {
		call.SetLine(r.noteOperands(line, e.Func))
		call.Func = r.expr(e.Func)
	} else {
		r.addMethodName(line, e.Method)
		operands := []operand{{kind: methodOperand, name: e.Method}, r.operandOf(e.Receiver)}
		call.SetLine(r.notes.add(note{line: line, operands: operands}))
		call.Receiver = r.expr(e.Receiver)
	}
	call.Args = r.exprs(e.Args)
	return call
}

// addMethodName counts a constant that the compiler sees whether or not there is room.
func (r *rewriter) addMethodName(line int, method string) {
	r.function.constants[lua.LString(method)] = true
	if len(r.function.constants) > maxCompiledConstants+maxMethodNames {
		refuse(line, "the function calls more than %d different methods, which is the limit; split it", maxMethodNames)
	}
}

// functionExpr rewrites a function, with a note that leads from its bytecode back
// to the original, for [State.Source].
func (r *rewriter) functionExpr(e *ast.FunctionExpr) ast.Expr {
	r.functions++
	if r.functions > maxFunctions {
		refuse(e.Line(), "the script has more than %d functions, which is the limit; make them in a loop", maxFunctions)
	}
	params := e.ParList.Names
	if e.ParList.HasVargs {
		// Lua 5.1 still declares the table "arg" of Lua 5.0.
		params = slices.Concat(params, []string{"arg"})
	}
	outer := r.function
	r.function = newFunctionState()
	rewritten := &ast.FunctionExpr{ParList: e.ParList, Stmts: r.block(e.Stmts, params...)}
	r.function = outer

	rewritten.SetLastLine(e.LastLine())
	tag := r.notes.add(note{line: e.Line(), source: e})
	return atLine(tag, rewritten)
}
