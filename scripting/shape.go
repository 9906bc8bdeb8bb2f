package scripting

import (
	"regexp"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// This file reads from an expression's text which values it can give. The text
// s.a .. "_" .. s.b, for example, gives two numbers joined by an underscore. It
// follows locals that are never assigned, and the helpers and outer strings that
// no hook can replace. Whatever the text does not show stands for any value.

// A shape is a set that holds all the strings, numbers and booleans which an
// expression can give. Other values are errors for lab.count, so they are left out.
type shape struct {
	texts                 []string // regular expressions for strings, and for numbers as Lua writes them
	mayBeTrue, mayBeFalse bool
}

const anyText = `.*`

var (
	anyShape     = shape{texts: []string{anyText}, mayBeTrue: true, mayBeFalse: true}
	booleanShape = shape{mayBeTrue: true, mayBeFalse: true}
	numberShape  = shape{texts: []string{`-?(?:(?:0|[1-9]\d*)(?:\.\d*[1-9])?(?:e[-+]\d+)?|nan|inf)`}}
)

func textShape(pattern string) shape { return shape{texts: []string{pattern}} }

// add makes s hold all that other does.
func (s *shape) add(other shape) {
	s.texts = append(s.texts, other.texts...)
	s.mayBeTrue = s.mayBeTrue || other.mayBeTrue
	s.mayBeFalse = s.mayBeFalse || other.mayBeFalse
}

// spelt returns the shape with its booleans turned into the given texts.
func (s shape) spelt(trueText, falseText string) shape {
	result := shape{texts: slices.Clone(s.texts)}
	if s.mayBeTrue {
		result.texts = append(result.texts, trueText)
	}
	if s.mayBeFalse {
		result.texts = append(result.texts, falseText)
	}
	return result
}

// pattern returns one regular expression for the shape's texts.
func (s shape) pattern() string {
	if len(s.texts) == 0 {
		return `[^\s\S]` // matches nothing
	}
	return "(?:" + strings.Join(s.texts, "|") + ")"
}

// maxShapeSteps bounds the work on one expression. Helpers can be recursive, and
// locals can double a pattern with each line, as in b = a .. a; c = b .. b.
const maxShapeSteps = 200

// A shapeReader finds the shapes of expressions in a workload's hooks and their helpers.
type shapeReader struct {
	script    *script
	def       *definition
	functions map[*lua.LFunction]*functionText
	stepsLeft int
	literals  []string // the strings that it has met
}

// A functionText is what a shapeReader knows of a function that the script defines.
type functionText struct {
	closure *lua.LFunction
	names   *localNames
	returns []ast.Expr // the first value of each return statement
	state   string     // the name of s, if the function is a hook
}

// read returns the shape of an expression in a function.
func (r *shapeReader) read(function *lua.LFunction, expr ast.Expr) shape {
	r.stepsLeft = maxShapeSteps
	return r.shapeOf(r.textOf(function), expr)
}

// textOf returns nil for a function that has no text, such as a builtin.
func (r *shapeReader) textOf(function *lua.LFunction) *functionText {
	tree, ok := r.script.lua.Source(function)
	if !ok || r.functions[function] != nil {
		return r.functions[function]
	}
	text := &functionText{closure: function, names: localNamesOf(tree), returns: firstResults(tree)}
	if slices.Contains(r.def.hooks[:], function) && len(tree.ParList.Names) > 0 {
		text.state = tree.ParList.Names[0]
	}
	r.functions[function] = text
	return text
}

// plainInteger matches the numerals that Lua writes just as they are typed.
var plainInteger = regexp.MustCompile(`^(0|[1-9]\d{0,13})$`)

func (r *shapeReader) shapeOf(in *functionText, expr ast.Expr) shape {
	r.stepsLeft--
	if r.stepsLeft < 0 {
		return anyShape
	}
	if text, ok := r.outerValue(in, expr).(lua.LString); ok {
		return r.literal(string(text))
	}
	switch e := expr.(type) {
	case *ast.StringExpr:
		return r.literal(e.Value)
	case *ast.NumberExpr:
		if plainInteger.MatchString(e.Value) {
			return textShape(e.Value)
		}
		return numberShape
	case *ast.ArithmeticOpExpr, *ast.UnaryMinusOpExpr, *ast.UnaryLenOpExpr:
		return numberShape
	case *ast.TrueExpr:
		return shape{mayBeTrue: true}
	case *ast.FalseExpr:
		return shape{mayBeFalse: true}
	case *ast.RelationalOpExpr, *ast.UnaryNotOpExpr:
		return booleanShape
	case *ast.StringConcatOpExpr:
		return textShape(r.shapeOf(in, e.Lhs).pattern() + r.shapeOf(in, e.Rhs).pattern())
	case *ast.LogicalOpExpr:
		return r.shapeOfLogical(in, e)
	case *ast.AttrGetExpr:
		return r.shapeOfField(in, e)
	case *ast.FuncCallExpr:
		return r.shapeOfCall(in, e)
	case *ast.IdentExpr:
		if value, ok := in.names.onlyValue(e); ok {
			return r.shapeOf(in, value)
		}
	}
	return anyShape
}

func (r *shapeReader) literal(text string) shape {
	r.literals = append(r.literals, text)
	return textShape(regexp.QuoteMeta(text))
}

// outerValue returns the value of an outer name, or of name.key, if no hook can
// change it. Otherwise it returns nil.
func (r *shapeReader) outerValue(in *functionText, expr ast.Expr) lua.LValue {
	var keys []string
	if _, key, ok := lua51.FieldOfVariable(expr); ok {
		keys = []string{key}
		expr = expr.(*ast.AttrGetExpr).Object
	}
	name, ok := expr.(*ast.IdentExpr)
	if !ok || !in.names.free[name] {
		return nil
	}
	value, _ := r.def.reach.Fixed(in.closure, name.Value, keys...)
	return value
}

// shapeOfLogical follows Lua: "a and b" gives a if a is false, and "a or b" gives a unless it is.
func (r *shapeReader) shapeOfLogical(in *functionText, e *ast.LogicalOpExpr) shape {
	left := r.shapeOf(in, e.Lhs)
	var result shape
	if e.Operator == "and" {
		result.mayBeFalse = left.mayBeFalse
	} else {
		result.add(left)
		result.mayBeFalse = false
	}
	result.add(r.shapeOf(in, e.Rhs))
	return result
}

// shapeOfField knows s.x, s.a[i], s.q.head and the like.
func (r *shapeReader) shapeOfField(in *functionText, e *ast.AttrGetExpr) shape {
	node := r.nodeOf(in, e)
	switch {
	case node == nil || !node.IsCell():
		return anyShape
	case r.def.fields.List[node.Field].Bool:
		return booleanShape
	default:
		return numberShape
	}
}

// nodeOf returns the part of the state that an expression names, or nil if its text does not show one.
func (r *shapeReader) nodeOf(in *functionText, expr ast.Expr) *ir.Node {
	switch e := expr.(type) {
	case *ast.IdentExpr:
		if e.Value == in.state && in.names.isFixed(e) {
			return r.def.fields.State
		}
	case *ast.AttrGetExpr:
		outer := r.nodeOf(in, e.Object)
		if outer == nil {
			return nil
		}
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return outer.Member(key.Value)
		}
		return outer.Element
	}
	return nil
}

func (r *shapeReader) shapeOfCall(in *functionText, call *ast.FuncCallExpr) shape {
	if format, ok := call.Receiver.(*ast.StringExpr); ok && call.Method == "format" {
		return shapeOfFormat(format.Value)
	}
	callee, ok := r.outerValue(in, call.Func).(*lua.LFunction)
	if !ok {
		return anyShape
	}
	helper := r.textOf(callee)
	if helper == nil {
		return r.shapeOfBuiltin(in, r.script.scanner.Builtins[callee], call.Args)
	}
	var result shape
	for _, returned := range helper.returns {
		result.add(r.shapeOf(helper, returned))
	}
	return result
}

// shapeOfBuiltin knows the three builtins with which scripts make keys.
func (r *shapeReader) shapeOfBuiltin(in *functionText, builtin string, args []ast.Expr) shape {
	if len(args) == 0 {
		return anyShape
	}
	switch builtin {
	case "tostring":
		result := r.shapeOf(in, args[0]).spelt("true", "false")
		result.add(textShape("nil"))
		return result
	case "string.format":
		if format, ok := args[0].(*ast.StringExpr); ok {
			return shapeOfFormat(format.Value)
		}
	case "table.concat":
		if list, ok := args[0].(*ast.TableExpr); ok && len(args) == 2 {
			return r.shapeOfJoined(in, list, r.shapeOf(in, args[1]))
		}
	}
	return anyShape
}

// shapeOfJoined knows table.concat({ a, b }, separator).
func (r *shapeReader) shapeOfJoined(in *functionText, list *ast.TableExpr, separator shape) shape {
	var items []string
	for _, field := range list.Fields {
		item := r.shapeOf(in, field.Value)
		_, isCall := field.Value.(*ast.FuncCallExpr)
		// Such a list may have more items than it shows, or fewer, as nil ends it.
		if field.Key != nil || isCall || slices.Contains(item.texts, anyText) {
			return anyShape
		}
		items = append(items, item.pattern())
	}
	return textShape(strings.Join(items, separator.pattern()))
}

// formatPart matches one conversion of string.format, or the text between two.
var formatPart = regexp.MustCompile(`(?s)%[-+ #.\d]*.?|[^%]+`)

func shapeOfFormat(format string) shape {
	return textShape(formatPart.ReplaceAllStringFunc(format, func(part string) string {
		switch {
		case part == "%d":
			return numberShape.pattern()
		case part == "%%":
			return "%"
		case strings.HasPrefix(part, "%"):
			return anyText
		default:
			return regexp.QuoteMeta(part)
		}
	}))
}
