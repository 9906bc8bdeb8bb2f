package scripting

import (
	"fmt"
	"math"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// This file finds the line that set a key of a table.
//
// Lua values keep no position, and a suite may have the same key on many lines.
// So each table constructor that has the key is scored by how well its literals
// match the table's values, and the best one wins. An assignment, t.key = v,
// wins only if no constructor matches. A wrong guess costs only the line number.

// The scores of an expression against a value.
const (
	mismatch     = -100 // it cannot have made the value, which outweighs any likely number of matches
	assignment   = 0
	couldMatch   = 1 // it is computed, and the value is not nil
	literalMatch = 2
)

// mistakeAtEnd returns a mistake at the script's last statement, which is its return.
func (s *script) mistakeAtEnd(format string, args ...any) *mistake {
	found := &mistake{Message: fmt.Sprintf(format, args...)}
	if chunk := s.lua.Tree(); len(chunk) > 0 {
		found.Line = chunk[len(chunk)-1].Line()
	}
	return found
}

// mistakeAtKey returns a mistake at the line that most likely set a key of a
// table, or at the script's last statement if no line names the key.
func (s *script) mistakeAtKey(table *lua.LTable, key, format string, args ...any) *mistake {
	found := s.mistakeAtEnd(format, args...)
	best := math.MinInt
	lua51.Resolve(s.lua.Tree(), func(use lua51.Use) {
		switch e := use.Node.(type) {
		case *ast.AttrGetExpr:
			// Of several assignments the last one stands, so a tie goes to the later.
			if use.Assigned && isString(e.Key, key) && assignment >= best {
				found.Line = e.Line()
				best = assignment
			}
		case *ast.TableExpr:
			field := fieldWithKey(e, key)
			if field == nil {
				return
			}
			if score := matchScore(e, table); score > best {
				found.Line = field.Key.Line()
				best = score
			}
		}
	})
	return found
}

// matchScore is high for an expression that could have made a value, and low for one that could not.
func matchScore(expr ast.Expr, value lua.LValue) int {
	var matches bool
	switch e := expr.(type) {
	case *ast.StringExpr:
		matches = value == lua.LString(e.Value)
	case *ast.NumberExpr:
		// A numeral that Go cannot read, such as 0x10, gets the benefit of the doubt.
		number, err := strconv.ParseFloat(e.Value, 64)
		matches = err != nil || value == lua.LNumber(number)
	case *ast.TrueExpr:
		matches = value == lua.LTrue
	case *ast.FalseExpr:
		matches = value == lua.LFalse
	case *ast.FunctionExpr:
		function, ok := value.(*lua.LFunction)
		matches = ok && !function.IsG && function.Proto.LineDefined == e.Line()
	case *ast.TableExpr:
		return tableMatchScore(e, value)
	default:
		if value != lua.LNil {
			return couldMatch
		}
	}
	if matches {
		return literalMatch
	}
	return mismatch
}

func tableMatchScore(constructor *ast.TableExpr, value lua.LValue) int {
	table, ok := value.(*lua.LTable)
	if !ok {
		return mismatch
	}
	score := couldMatch
	position := 0
	for _, field := range constructor.Fields {
		if field.Key == nil {
			position++
			score += matchScore(field.Value, table.RawGetInt(position))
		} else if key, ok := field.Key.(*ast.StringExpr); ok {
			score += matchScore(field.Value, table.RawGetString(key.Value))
		}
	}
	return score
}
