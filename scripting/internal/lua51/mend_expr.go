package lua51

import (
	"math"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// The compiler searches a function's constants one by one, so it is given only
// the first few; patch adds the others. Names of methods cannot be kept from it.
const (
	compiledConstants = 200
	maxMethodNames    = 1000
)

type constantExpr struct {
	ast.ExprBase
	value lua.LValue
}

// Constant returns an expression whose value is v, for [Options.Rewrite]. With
// it a script can be made to call a Go function that it cannot name or replace.
func Constant(line int, v lua.LValue) ast.Expr { return at(line, &constantExpr{value: v}) }

func (m *mender) exprs(list []ast.Expr) []ast.Expr {
	mended := make([]ast.Expr, len(list))
	for i, e := range list {
		mended[i] = m.expr(e)
	}
	return mended
}

func (m *mender) expr(expr ast.Expr) ast.Expr {
	m.fn.nodes++
	m.depth++
	defer func() { m.depth-- }()
	line := expr.Line()
	switch e := expr.(type) {
	case *ast.NumberExpr:
		n, _ := parseNumber(e.Value)
		return m.literal(line, lua.LNumber(n))
	case *ast.StringExpr:
		return m.literal(line, lua.LString(e.Value))
	case *constantExpr:
		return m.constant(line, e.value)
	case *ast.Comma3Expr:
		return at(line, &ast.Comma3Expr{AdjustRet: e.AdjustRet})
	case *ast.IdentExpr:
		if key := lua.LString(e.Value); m.kindOf(e.Value) == "global" && !m.admit(key) {
			return at(line, &ast.AttrGetExpr{Object: m.apply(line, m.ops.environment, nil), Key: m.constant(line, key)})
		}
	case *ast.AttrGetExpr:
		return at(m.blame(line, m.describe(e.Object)), &ast.AttrGetExpr{Object: m.expr(e.Object), Key: m.expr(e.Key)})
	case *ast.FuncCallExpr:
		return m.call(e)
	case *ast.FunctionExpr:
		return m.function(e)
	case *ast.TableExpr:
		return m.table(e)
	case *ast.LogicalOpExpr:
		m.branch(line)
		return at(line, &ast.LogicalOpExpr{Operator: e.Operator, Lhs: m.expr(e.Lhs), Rhs: m.expr(e.Rhs)})
	case *ast.RelationalOpExpr:
		m.branch(line)
		return at(line, &ast.RelationalOpExpr{Operator: e.Operator, Lhs: m.expr(e.Lhs), Rhs: m.expr(e.Rhs)})
	case *ast.ArithmeticOpExpr:
		return m.arithmetic(e)
	case *ast.StringConcatOpExpr:
		return m.concat(e)
	case *ast.UnaryMinusOpExpr:
		return at(m.blame(line, m.describe(e.Expr)), &ast.UnaryMinusOpExpr{Expr: m.expr(e.Expr)})
	case *ast.UnaryNotOpExpr:
		return at(line, &ast.UnaryNotOpExpr{Expr: m.expr(e.Expr)})
	case *ast.UnaryLenOpExpr:
		return m.operator(line, m.ops.length, e.Expr)
	}
	return expr // a leaf, which the compiler does not change
}

// admit reports whether the compiler may have v as a constant of the current function.
func (m *mender) admit(v lua.LValue) bool {
	if len(m.fn.constants) < compiledConstants {
		m.fn.constants[v] = true
	}
	return m.fn.constants[v]
}

func (m *mender) literal(line int, v lua.LValue) ast.Expr {
	n, isNumber := v.(lua.LNumber)
	switch {
	case math.IsInf(float64(n), 0) || !m.admit(v):
		return m.constant(line, v)
	case isNumber:
		return at(line, &ast.NumberExpr{Value: strconv.FormatFloat(float64(n), 'g', -1, 64)})
	}
	return at(line, &ast.StringExpr{Value: v.String()})
}

// constant returns an expression for any value at all.
func (m *mender) constant(line int, v lua.LValue) ast.Expr {
	return name(m.sites.add(site{line: line, constant: v}), "(constant)")
}

// blame returns the line for a node whose errors name these operands.
func (m *mender) blame(line int, operands ...operand) int {
	return m.sites.add(site{line: line, operands: operands})
}

func (m *mender) describe(e ast.Expr) operand {
	switch e := e.(type) {
	case *ast.IdentExpr:
		return operand{kind: m.kindOf(e.Value), name: e.Value}
	case *ast.AttrGetExpr:
		field := operand{kind: "field", name: "?"}
		if key, ok := e.Key.(*ast.StringExpr); ok {
			field.name = key.Value
		}
		if owner, ok := e.Object.(*ast.IdentExpr); ok {
			field.owner = owner.Value
		}
		return field
	}
	return operand{}
}

// apply calls a Go function on mended arguments, for one result.
func (m *mender) apply(line int, fn *lua.LFunction, operands []operand, args ...ast.Expr) ast.Expr {
	return at(m.blame(line, operands...), &ast.FuncCallExpr{Func: m.constant(line, fn), Args: args, AdjustRet: true})
}

// operator replaces an operator by a Go function.
func (m *mender) operator(line int, fn *lua.LFunction, args ...ast.Expr) ast.Expr {
	m.operators++
	defer func() { m.operators-- }()
	operands := make([]operand, len(args))
	for i, arg := range args {
		operands[i], args[i] = m.describe(arg), single(m.expr(arg))
	}
	return m.apply(line, fn, operands, args...)
}

// single cuts a mended expression down to one value.
func single(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return e
}

// arithmetic leaves only + and - to the interpreter, whose products and
// quotients lose the sign of zero, and whose % and ^ round differently.
func (m *mender) arithmetic(e *ast.ArithmeticOpExpr) ast.Expr {
	const (
		// At each link of a chain the compiler tries to fold all of the rest. A call now and then stops it.
		longestRun = 64
		// Each call holds up to two of a function's 200 registers while its operands are worked out.
		mostCalls = 40
	)
	if (e.Operator != "+" && e.Operator != "-" && m.operators < mostCalls) || m.depth%longestRun == 0 {
		return m.operator(e.Line(), m.ops.arithmetic[e.Operator], e.Lhs, e.Rhs)
	}
	line := m.blame(e.Line(), m.describe(e.Lhs), m.describe(e.Rhs))
	return at(line, &ast.ArithmeticOpExpr{Operator: e.Operator, Lhs: m.expr(e.Lhs), Rhs: m.expr(e.Rhs)})
}

func (m *mender) call(e *ast.FuncCallExpr) ast.Expr {
	if m.rewrite != nil {
		e = m.rewrite(e)
	}
	call := &ast.FuncCallExpr{Method: e.Method, AdjustRet: e.AdjustRet}
	if e.Func != nil {
		call.SetLine(m.blame(e.Line(), m.describe(e.Func)))
		call.Func = m.expr(e.Func)
	} else {
		if m.fn.constants[lua.LString(e.Method)] = true; len(m.fn.constants) > compiledConstants+maxMethodNames {
			refuse(e.Line(), "the function calls more than %d different methods, which is the limit; split it", maxMethodNames)
		}
		call.SetLine(m.blame(e.Line(), operand{kind: "method", name: e.Method}, m.describe(e.Receiver)))
		call.Receiver = m.expr(e.Receiver)
	}
	call.Args = m.exprs(e.Args)
	return call
}

func (m *mender) function(e *ast.FunctionExpr) ast.Expr {
	if m.functions++; m.functions > maxFunctions {
		refuse(e.Line(), "the script has more than %d functions, which is the limit; make them in a loop", maxFunctions)
	}
	outer, params := m.fn, e.ParList.Names
	if e.ParList.HasVargs {
		params = append(slices.Clip(params), "arg")
	}
	m.fn = newFunction()
	mended := &ast.FunctionExpr{ParList: e.ParList, Stmts: m.block(e.Stmts, params...)}
	m.fn = outer
	mended.SetLastLine(e.LastLine())
	return at(m.sites.add(site{line: e.Line(), source: e}), mended)
}

// table mends a constructor. The compiler stores list items in batches, and
// goes wrong in several ways once there is a full one.
func (m *mender) table(e *ast.TableExpr) ast.Expr {
	fields, items := make([]*ast.Field, len(e.Fields)), 0
	for i, f := range e.Fields {
		if f.Key == nil {
			fields[i] = &ast.Field{Value: m.expr(f.Value)}
			items++
		} else {
			fields[i] = &ast.Field{Key: m.expr(f.Key), Value: single(m.expr(f.Value))}
		}
	}
	if items < lua.FieldsPerFlush {
		return at(e.Line(), &ast.TableExpr{Fields: fields})
	}
	// See newBuilder. A chain of calls, unlike nested ones, needs few registers.
	const batch = 20
	built := m.apply(e.Line(), m.ops.builder, nil)
	for part := range slices.Chunk(fields, batch) {
		keyed, args := 0, []ast.Expr{nil}
		for i, f := range part {
			if f.Key != nil {
				keyed, args = keyed|1<<i, append(args, f.Key)
			}
			args = append(args, f.Value)
		}
		if args[0] = m.literal(e.Line(), lua.LNumber(keyed)); &part[len(part)-1] != &fields[len(fields)-1] {
			single(args[len(args)-1])
		}
		built = at(e.Line(), &ast.FuncCallExpr{Func: built, Args: args})
	}
	return at(e.Line(), &ast.FuncCallExpr{Func: built, AdjustRet: true})
}
