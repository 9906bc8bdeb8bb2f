package scripting

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// cellViews lets a hook call a method of a field, as an actor can.
//
// In a hook s.count is a plain number, so that it can be compared and joined.
// Yet s.count:add(1) and lab.increment(s.count) need the cell and not its value.
// So before a script is compiled, wherever a call may be one of those two,
// object[key] is rewritten as view(object)[key]. A view of s, or of one of its
// records or arrays, gives references to cells. Any other object is its own view, so the
// rewrite changes nothing where it guessed wrong.
type cellViews struct {
	view *lua.LFunction // view(object)
	// viewForCallee(object, callee) gives a view only if callee is lab.increment.
	viewForCallee *lua.LFunction
}

// open makes the two functions. increment is the function lab.increment.
func (v *cellViews) open(l *lua.LState, increment lua.LValue) {
	meta := l.CreateTable(0, 1)
	meta.RawSetString("__index", l.NewFunction(indexView))
	viewOf := func(object lua.LValue) lua.LValue {
		if data, ok := object.(*lua.LUserData); ok {
			return &lua.LUserData{Value: data, Metatable: meta}
		}
		return object
	}
	v.view = l.NewFunction(func(l *lua.LState) int {
		l.Push(viewOf(l.Get(1)))
		return 1
	})
	v.viewForCallee = l.NewFunction(func(l *lua.LState) int {
		object := l.Get(1)
		if l.Get(2) == increment {
			object = viewOf(object)
		}
		l.Push(object)
		return 1
	})
}

// indexView is view[key].
func indexView(l *lua.LState) int {
	object := l.CheckUserData(1).Value.(*lua.LUserData)
	key := l.Get(2)
	if inner, ok := partAt(l, object, key); ok {
		l.Push(inner.reference())
	} else {
		l.Push(l.GetTable(object, key))
	}
	return 1
}

// rewrite is [lua51.Options.Rewrite]. It changes only copies, since actors are
// compiled from the original tree.
func (v *cellViews) rewrite(call *ast.FuncCallExpr) *ast.FuncCallExpr {
	if receiver, ok := call.Receiver.(*ast.AttrGetExpr); ok {
		if isAtomicMethod(call.Method) || startsAtS(receiver) {
			rewritten := *call
			rewritten.Receiver = indexThrough(v.view, receiver)
			return &rewritten
		}
	}
	if len(call.Args) == 0 {
		return call
	}
	argument, ok := call.Args[0].(*ast.AttrGetExpr)
	if !ok {
		return call
	}
	// A plain name may be an alias: local bump = lab.increment.
	_, calleeIsName := call.Func.(*ast.IdentExpr)
	mayBeAlias := calleeIsName && startsAtS(argument)
	if calleeName(call) != "increment" && !mayBeAlias {
		return call
	}
	rewritten := *call
	rewritten.Args = append([]ast.Expr{indexThrough(v.viewForCallee, argument, call.Func)}, call.Args[1:]...)
	return &rewritten
}

func isAtomicMethod(name string) bool {
	_, ok := compile.MethodOf(ir.Atomic, name)
	return ok
}

// startsAtS reports whether an expression is s.x, s.a[i], s.q.head or the like.
func startsAtS(index *ast.AttrGetExpr) bool {
	if outer, ok := index.Object.(*ast.AttrGetExpr); ok {
		return startsAtS(outer)
	}
	object, _, _ := lua51.FieldOfVariable(index)
	return object == "s"
}

// indexThrough turns object[key] into view(object, moreArgs...)[key].
func indexThrough(view *lua.LFunction, index *ast.AttrGetExpr, moreArgs ...ast.Expr) ast.Expr {
	call := &ast.FuncCallExpr{
		Func:      lua51.Constant(index.Line(), view),
		Args:      append([]ast.Expr{index.Object}, moreArgs...),
		AdjustRet: true,
	}
	call.SetLine(index.Line())
	rewritten := *index
	rewritten.Object = call
	return &rewritten
}
