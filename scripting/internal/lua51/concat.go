package lua51

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Record is the Value of a userdata whose numbers `..` can read without going
// through __index. Number must have no effect, and must return what __index
// would, or else false.
type Record interface {
	Number(field string) (float64, bool)
}

// concat replaces a whole chain of `..` by one call. The interpreter's own
// writes numbers in Go's way, slowly, and has no limit on size.
func (m *mender) concat(e *ast.StringConcatOpExpr) ast.Expr {
	var parts []ast.Expr
	var rest ast.Expr
	for link, ok := e, true; ok; link, ok = rest.(*ast.StringConcatOpExpr) {
		parts, rest = append(parts, link.Lhs), link.Rhs
	}
	parts = append(parts, rest)
	line := e.Line()
	t, variable := newTemplate(parts)
	general := m.operator(line, m.ops.concat, parts...)
	if t == nil || m.kindOf(variable) == "global" {
		return general
	}
	m.branch(line)
	quick := m.apply(line, newOperator(t.fill), nil, name(line, variable))
	return at(line, &ast.LogicalOpExpr{Operator: "or", Lhs: quick, Rhs: general})
}

// template is a chain of strings and fields of one variable, which is how a
// hook spells an outcome's key in every cycle: s.a .. "_" .. s.b.
type template []templatePart

type templatePart struct {
	text    string
	isField bool // text is the field's name
}

// newTemplate returns nil if the parts are not such a chain.
func newTemplate(parts []ast.Expr) (t template, variable string) {
	for _, part := range parts {
		get, isField := part.(*ast.AttrGetExpr)
		if isField {
			object, ok := get.Object.(*ast.IdentExpr)
			if !ok || (variable != "" && object.Value != variable) {
				return nil, ""
			}
			variable, part = object.Value, get.Key
		}
		text, ok := part.(*ast.StringExpr)
		if !ok {
			return nil, ""
		}
		t = append(t, templatePart{text.Value, isField})
	}
	return t, variable
}

// fill returns the chain's value, or nothing unless its argument is a Record that has every field.
func (t template) fill(l *lua.LState) int {
	box, ok := l.Get(1).(*lua.LUserData)
	if !ok {
		return 0
	}
	record, ok := box.Value.(Record)
	if !ok {
		return 0
	}
	text := make([]byte, 0, 64)
	for _, part := range t {
		if !part.isField {
			text = append(text, part.text...)
		} else if n, ok := record.Number(part.text); ok {
			text = appendNumber(text, n)
		} else {
			return 0
		}
	}
	return push(l, lua.LString(text))
}

// concat is a whole chain of `..`, which groups to the right.
func concat(l *lua.LState) int {
	if joined, ok := joinShort(l); ok {
		return push(l, joined)
	}
	for top := l.GetTop(); top > 1; top = l.GetTop() {
		first := top + 1
		for first > 1 && lua.LVCanConvToString(l.Get(first-1)) {
			first--
		}
		if first < top {
			l.Replace(first, join(top-first+1, "", func(i int) string { return ToString(l.Get(first + i)) }))
		} else {
			first = top - 1
			l.Replace(first, concatEvent(l, first))
		}
		l.SetTop(first)
	}
	return 1
}

// joinShort joins the arguments if they are all numbers and short strings.
func joinShort(l *lua.LState) (lua.LValue, bool) {
	const short = 256
	text := make([]byte, 0, 64)
	for i, top := 1, l.GetTop(); i <= top; i++ {
		switch v := l.Get(i).(type) {
		case lua.LNumber:
			text = appendNumber(text, float64(v))
		case lua.LString:
			if len(v) > short {
				return nil, false
			}
			text = append(text, v...)
		default:
			return nil, false
		}
	}
	return lua.LString(text), true
}

// concatEvent joins arguments i and i+1 by a metamethod.
func concatEvent(l *lua.LState, i int) lua.LValue {
	a, b := l.Get(i), l.Get(i+1)
	for _, v := range []lua.LValue{a, b} {
		if handler := l.GetMetaField(v, "__concat"); handler != lua.LNil {
			return invoke(l, handler, a, b)
		}
	}
	if lua.LVCanConvToString(a) {
		i++
	}
	failOperand(l, "concatenate", l.Get(i), i-1)
	return nil
}
