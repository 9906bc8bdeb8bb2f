package lua51

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// table rewrites a table constructor.
func (r *rewriter) table(e *ast.TableExpr) ast.Expr {
	fields := make([]*ast.Field, len(e.Fields))
	listItems := 0
	for i, field := range e.Fields {
		if field.Key == nil {
			fields[i] = &ast.Field{Value: r.expr(field.Value)}
			listItems++
			continue
		}
		// Trap: a call in the last field adds to the list even if the field has a key.
		//
		//	return #{7, x = tostring(1)}  --> 2
		fields[i] = &ast.Field{Key: r.expr(field.Key), Value: oneValue(r.expr(field.Value))}
	}

	// Trap: the compiler stores list items in batches of 50. What follows a full
	// batch can overwrite it.
	//
	//	return #{0, 0, <48 more>, math.modf(1.5)}  --> 50
	if listItems >= lua.FieldsPerFlush {
		return r.longTable(e.Line(), fields)
	}
	return atLine(e.Line(), &ast.TableExpr{Fields: fields})
}

// fieldsPerCall is how many fields longTable passes at once. Each takes up to two
// of a function's 200 registers, and a bit of the mask.
const fieldsPerCall = 20

// longTable returns a chain of calls that builds a table from fields of the copy:
//
//	newTableBuilder()(mask, fields...)(mask, fields...)()
//
// Bit i of a mask is set if field i of that call is a key and a value, and clear
// if it is a list item. A chain, unlike nested calls, needs few registers.
func (r *rewriter) longTable(line int, fields []*ast.Field) ast.Expr {
	chain := r.callGo(line, r.operators.newTableBuilder)
	for len(fields) > 0 {
		batch := fields[:min(len(fields), fieldsPerCall)]
		fields = fields[len(batch):]

		mask := 0
		var values []ast.Expr
		for i, field := range batch {
			if field.Key != nil {
				mask |= 1 << i
				values = append(values, field.Key)
			}
			values = append(values, field.Value)
		}
		if len(fields) > 0 {
			// Only the constructor's last field may stand for several values.
			oneValue(values[len(values)-1])
		}
		args := append([]ast.Expr{r.literal(line, lua.LNumber(mask))}, values...)
		chain = atLine(line, &ast.FuncCallExpr{Func: chain, Args: args})
	}
	return atLine(line, &ast.FuncCallExpr{Func: chain, AdjustRet: true})
}

// newTableBuilder starts the chain of longTable at run time. It returns a function
// that adds its arguments to a new table and returns itself. Called with no
// arguments, that function returns the table.
func newTableBuilder(l *lua.LState) int {
	table := l.CreateTable(0, 0)
	listItems := 0
	var builder *lua.LFunction
	builder = l.NewFunction(func(l *lua.LState) int {
		if l.GetTop() == 0 {
			return push(l, table)
		}
		mask := l.ToInt(1)
		for arg := 2; arg <= l.GetTop(); mask >>= 1 {
			if hasKey := mask&1 != 0; hasKey {
				l.RawSet(table, l.Get(arg), l.Get(arg+1))
				arg += 2
			} else {
				listItems++
				table.RawSetInt(listItems, l.Get(arg))
				arg++
			}
		}
		return push(l, builder)
	})
	return push(l, builder)
}
