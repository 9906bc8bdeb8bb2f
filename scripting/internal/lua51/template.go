package lua51

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// A hook that counts outcomes spells a key in every cycle, nearly always like this:
//
//	lab.count(s.a .. "_" .. s.b)
//
// Each s.a is a call of a userdata's __index, and the stress run waits for the
// hook. A template does the whole chain in one call from Lua to Go.

// Record is the Value of a userdata whose numbers the operator .. can read
// without going through __index. Number must have no effect, and must return what
// __index would, or else false.
type Record interface {
	Number(field string) (float64, bool)
}

// template is a chain of .. whose operands are strings and fields of one variable.
type template []templatePart

type templatePart struct {
	text    string
	isField bool // If so, text is the field's name.
}

// newTemplate returns the template for the operands of a chain, and the variable
// whose fields it reads. It returns false if they are not such a chain.
func newTemplate(operands []ast.Expr) (parts template, variable string, ok bool) {
	for _, expr := range operands {
		if literal, isString := expr.(*ast.StringExpr); isString {
			parts = append(parts, templatePart{text: literal.Value})
			continue
		}
		owner, field, isField := FieldOfVariable(expr)
		if !isField || (variable != "" && owner != variable) {
			return nil, "", false
		}
		variable = owner
		parts = append(parts, templatePart{text: field, isField: true})
	}
	return parts, variable, variable != ""
}

// FieldOfVariable matches an expression of the form variable.field.
func FieldOfVariable(expr ast.Expr) (variable, field string, ok bool) {
	index, ok := expr.(*ast.AttrGetExpr)
	if !ok {
		return "", "", false
	}
	object, isName := index.Object.(*ast.IdentExpr)
	key, isString := index.Key.(*ast.StringExpr)
	if !isName || !isString {
		return "", "", false
	}
	return object.Value, key.Value, true
}

// fill is an operator that takes the variable's value and returns the chain's. It
// returns nothing unless the variable is a Record that has every field, and the
// chain is then evaluated in the ordinary way.
func (t template) fill(l *lua.LState) int {
	record, ok := userDataValue[Record](l.Get(1))
	if !ok {
		return 0
	}
	text := make([]byte, 0, shortTextBytes)
	for _, part := range t {
		if !part.isField {
			text = append(text, part.text...)
			continue
		}
		n, ok := record.Number(part.text)
		if !ok {
			return 0
		}
		text = appendNumber(text, n)
	}
	return push(l, lua.LString(text))
}
