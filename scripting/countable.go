package scripting

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// This file works out, before any run, which keys a workload's calls of
// lab.count can give, so that a graded key outside them can be refused.
//
// The argument of each call is read as a regular expression: the text
// s.a .. "_" .. s.b gives two numbers joined by an underscore. Whatever the
// text does not show stands for any key. So the result may hold keys that are
// never counted, but it never lacks one that is.

// countableKeys is a set that holds every key which a workload can count.
type countableKeys struct {
	topLevel map[string]bool
	pattern  *regexp.Regexp // of the hooks' keys; nil for any key
	literals []string       // the strings in the calls, for suggestions
}

// mayCount reports whether the top level, or any of some hooks, may call lab.count.
func (s *script) mayCount(hooks hookFunctions) bool {
	isCount := func(builtin string) bool { return builtin == "lab.count" }
	return len(s.topLevel.counts) > 0 || s.scanner.Reach(hooks[:]...).MayCall(isCount)
}

func (s *script) countableKeys(def *definition) *countableKeys {
	keys := &countableKeys{topLevel: map[string]bool{}}
	for _, key := range s.topLevel.counts {
		keys.topLevel[key] = true
	}
	calls, complete := s.scanner.Reach(def.hooks[:]...).Calls("lab.count")
	if !complete || s.redefinesOperators() {
		return keys
	}

	var all shape
	readers := map[*lua.LFunction]*shapeReader{}
	for _, call := range calls {
		if len(call.Args) == 0 {
			continue // it raises an error, and counts nothing
		}
		if readers[call.Caller] == nil {
			readers[call.Caller] = s.newShapeReader(call.Caller, def)
		}
		reader := readers[call.Caller]
		reader.stepsLeft = maxShapeSteps
		all = all.or(reader.shapeOf(call.Args[0]))
		keys.literals = append(keys.literals, reader.literals...)
		reader.literals = nil
	}
	// The regexp package refuses a huge pattern, and text that is not UTF-8. The
	// result is then nil, which stands for any key.
	keys.pattern, _ = regexp.Compile(`(?s)^` + all.spelt("1", "0").pattern() + `$`)
	return keys
}

// redefinesOperators reports whether an operator might give something else than it does in plain Lua.
func (s *script) redefinesOperators() bool {
	events := []string{"__concat", "__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm", "__len"}
	return slices.ContainsFunc(events, s.mentions)
}

// check returns an error, which starts with the key, if the key is never counted.
func (c *countableKeys) check(key string) error {
	if len(key) > maxText {
		return fmt.Errorf("%.80q, which is past the limit of 4,096 bytes for lab.count", key)
	}
	if c.topLevel[key] || c.pattern == nil || c.pattern.MatchString(key) {
		return nil
	}
	hint := "spell it as the argument of lab.count does, or remove it"
	known := slices.Concat(c.literals, slices.Sorted(maps.Keys(c.topLevel)))
	if isBooleanWord(key) {
		hint = fmt.Sprintf("a boolean is counted as 1 or 0, so write %s without quotes", key)
	} else if near := suggest.Nearest(key, known); near != "" && near != key {
		hint = fmt.Sprintf("did you mean %q?", near)
	}
	return fmt.Errorf("%.80q, which no call of lab.count can give; %s", key, hint)
}

// A shape is a set that holds all the strings, numbers and booleans which an
// expression can give. Other values are errors for lab.count, so they are left out.
type shape struct {
	texts                 []string // regular expressions for strings, and for numbers as Lua writes them
	mayBeTrue, mayBeFalse bool
}

var (
	anyShape     = shape{texts: []string{`.*`}, mayBeTrue: true, mayBeFalse: true}
	booleanShape = shape{mayBeTrue: true, mayBeFalse: true}
	numberShape  = shape{texts: []string{`-?(?:(?:0|[1-9]\d*)(?:\.\d*[1-9])?(?:e[-+]\d+)?|nan|inf)`}}
)

func textShape(pattern string) shape { return shape{texts: []string{pattern}} }

// or returns the union of two shapes.
func (s shape) or(other shape) shape {
	return shape{
		texts:      slices.Concat(s.texts, other.texts),
		mayBeTrue:  s.mayBeTrue || other.mayBeTrue,
		mayBeFalse: s.mayBeFalse || other.mayBeFalse,
	}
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

// maxShapeSteps bounds the work on one argument. Locals can double a pattern
// with each line, as in b = a .. a; c = b .. b. No key that a person writes
// comes near it.
const maxShapeSteps = 200

// A shapeReader finds the shapes of the expressions in one function.
type shapeReader struct {
	script   *script
	function *lua.LFunction
	names    *localNames
	state    string // the name of s, if the function is a hook
	fields   *compile.Fields

	stepsLeft int
	literals  []string // the strings that it has met
}

func (s *script) newShapeReader(function *lua.LFunction, def *definition) *shapeReader {
	tree, _ := s.lua.Source(function) // a caller is a function whose text was scanned
	reader := &shapeReader{script: s, function: function, names: localNamesOf(tree), fields: def.fields}
	if slices.Contains(def.hooks[:], function) && len(tree.ParList.Names) > 0 {
		reader.state = tree.ParList.Names[0]
	}
	return reader
}

func (r *shapeReader) shapeOf(expr ast.Expr) shape {
	r.stepsLeft--
	if r.stepsLeft < 0 {
		return anyShape
	}
	switch e := expr.(type) {
	case *ast.StringExpr:
		r.literals = append(r.literals, e.Value)
		return textShape(regexp.QuoteMeta(e.Value))
	case *ast.TrueExpr:
		return shape{mayBeTrue: true}
	case *ast.FalseExpr:
		return shape{mayBeFalse: true}
	case *ast.RelationalOpExpr, *ast.UnaryNotOpExpr:
		return booleanShape
	case *ast.NumberExpr, *ast.ArithmeticOpExpr, *ast.UnaryMinusOpExpr, *ast.UnaryLenOpExpr:
		return numberShape
	case *ast.StringConcatOpExpr:
		return textShape(r.shapeOf(e.Lhs).pattern() + r.shapeOf(e.Rhs).pattern())
	case *ast.LogicalOpExpr:
		return r.shapeOfLogical(e)
	case *ast.AttrGetExpr:
		return r.shapeOfField(e)
	case *ast.FuncCallExpr:
		return r.shapeOfCall(e)
	case *ast.IdentExpr:
		if value, ok := r.names.onlyValue(e); ok {
			return r.shapeOf(value)
		}
	}
	return anyShape
}

// shapeOfLogical follows Lua: "a and b" gives a if a is false, and "a or b" gives a unless it is.
func (r *shapeReader) shapeOfLogical(e *ast.LogicalOpExpr) shape {
	left := r.shapeOf(e.Lhs)
	if e.Operator == "and" {
		left = shape{mayBeFalse: left.mayBeFalse}
	} else {
		left.mayBeFalse = false
	}
	return left.or(r.shapeOf(e.Rhs))
}

// shapeOfField knows s.x and s.a[i].
func (r *shapeReader) shapeOfField(e *ast.AttrGetExpr) shape {
	array, isElement := e.Object.(*ast.AttrGetExpr)
	if isElement {
		e = array
	}
	object, name, ok := member(e)
	if !ok || object != r.state || !r.names.isFixed(e.Object.(*ast.IdentExpr)) {
		return anyShape
	}
	position, ok := r.fields.Index(name)
	if !ok || r.fields.List[position].Array != isElement {
		return anyShape
	}
	if r.fields.List[position].Bool {
		return booleanShape
	}
	return numberShape
}

// shapeOfCall knows tostring(v), string.format("...", ...) and ("..."):format(...).
func (r *shapeReader) shapeOfCall(call *ast.FuncCallExpr) shape {
	if format, ok := call.Receiver.(*ast.StringExpr); ok && call.Method == "format" {
		return shapeOfFormat(format.Value)
	}
	if len(call.Args) == 0 {
		return anyShape
	}
	switch r.builtinNamed(call.Func) {
	case "tostring":
		return r.shapeOf(call.Args[0]).spelt("true", "false").or(textShape("nil"))
	case "string.format":
		if format, ok := call.Args[0].(*ast.StringExpr); ok {
			return shapeOfFormat(format.Value)
		}
	}
	return anyShape
}

// builtinNamed returns the builtin that an outer name, or name.key, stands for, or "".
func (r *shapeReader) builtinNamed(expr ast.Expr) string {
	_, key, isMember := member(expr)
	if isMember {
		expr = expr.(*ast.AttrGetExpr).Object
	}
	name, ok := expr.(*ast.IdentExpr)
	if !ok || !r.names.free[name] {
		return ""
	}
	value := outer.ValueOf(r.function, name.Value)
	if isMember {
		library, ok := value.(*lua.LTable)
		if !ok {
			return ""
		}
		value = library.RawGetString(key)
	}
	function, _ := value.(*lua.LFunction)
	return r.script.scanner.Builtins[function]
}

// formatPart matches one conversion of string.format, or the text between two.
var formatPart = regexp.MustCompile(`(?s)%[-+ #.\d]*.?|[^%]+`)

func shapeOfFormat(format string) shape {
	return textShape(formatPart.ReplaceAllStringFunc(format, func(part string) string {
		switch {
		case part == "%d":
			return numberShape.pattern()
		case strings.HasPrefix(part, "%"):
			return anyShape.pattern()
		default:
			return regexp.QuoteMeta(part)
		}
	}))
}
