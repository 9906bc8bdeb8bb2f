package scripting

import (
	"fmt"
	"math"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// mistake returns an error about a key of a table, at the line that most likely
// set it. Without one, it is at the script's last statement.
func (s *script) mistake(t *lua.LTable, key, format string, args ...any) error {
	m, best := &mistake{Message: fmt.Sprintf(format, args...)}, math.MinInt
	chunk := s.lua.Tree()
	if len(chunk) > 0 {
		m.Line = chunk[len(chunk)-1].Line()
	}
	if t == nil {
		return m
	}
	// Values keep no position, so the table is matched against each constructor.
	lua51.Resolve(chunk, func(use lua51.Use) {
		if e, ok := use.Node.(*ast.AttrGetExpr); ok && use.Assigned && isString(e.Key, key) && best <= 0 {
			m.Line, best = e.Line(), 0
		}
		e, ok := use.Node.(*ast.TableExpr)
		if !ok {
			return
		}
		for _, f := range e.Fields {
			if !isString(f.Key, key) {
				continue
			}
			if score := likeness(e, t); score > best {
				m.Line, best = f.Key.Line(), score
			}
			break
		}
	})
	return m
}

func isString(e ast.Expr, text string) bool {
	s, ok := e.(*ast.StringExpr)
	return ok && s.Value == text
}

// likeness is high for an expression that could have made a value, and low for one that could not.
func likeness(e ast.Expr, v lua.LValue) int {
	const unlike = -100
	same := v != lua.LNil
	switch e := e.(type) {
	case *ast.StringExpr:
		same = v == lua.LString(e.Value)
	case *ast.NumberExpr:
		n, err := strconv.ParseFloat(e.Value, 64)
		same = err != nil || v == lua.LNumber(n)
	case *ast.TrueExpr:
		same = v == lua.LTrue
	case *ast.FalseExpr:
		same = v == lua.LFalse
	case *ast.TableExpr:
		t, ok := v.(*lua.LTable)
		if !ok {
			return unlike
		}
		score, position := 1, 0
		for _, f := range e.Fields {
			if key, ok := f.Key.(*ast.StringExpr); ok {
				score += likeness(f.Value, t.RawGetString(key.Value))
			} else if f.Key == nil {
				position++
				score += likeness(f.Value, t.RawGetInt(position))
			}
		}
		return score
	case *ast.FunctionExpr:
		fn, ok := v.(*lua.LFunction)
		same = ok && !fn.IsG && fn.Proto.LineDefined == e.Line()
	default:
		if same {
			return 1
		}
	}
	if same {
		return 2
	}
	return unlike
}
