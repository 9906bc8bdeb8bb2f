package scripting

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// In a hook s.count is a number, and yet s.count:add(1) and
// lab.increment(s.count) need its cell. So where a call may be one of those,
// object[key] is rewritten as view(object)[key]. A view of s, or of one of its
// arrays, gives references to cells; any other object is its own view.
type referrer struct {
	view      *lua.LFunction // (object)
	viewFor   *lua.LFunction // (object, callee): a view only for lab.increment
	increment lua.LValue
}

func (r *referrer) open(l *lua.LState) {
	meta := l.CreateTable(0, 1)
	meta.RawSetString("__index", l.NewFunction(func(l *lua.LState) int {
		object := l.CheckUserData(1).Value.(*lua.LUserData)
		if c, ok := cellAt(l, object, l.Get(2)); ok {
			l.Push(c.reference())
		} else {
			l.Push(l.GetTable(object, l.Get(2)))
		}
		return 1
	}))
	view := func(l *lua.LState) int {
		l.SetTop(1)
		if object, ok := l.Get(1).(*lua.LUserData); ok {
			l.Push(&lua.LUserData{Value: object, Metatable: meta})
		}
		return 1
	}
	r.view = l.NewFunction(view)
	r.viewFor = l.NewFunction(func(l *lua.LState) int {
		if l.Get(2) == r.increment {
			return view(l)
		}
		l.SetTop(1)
		return 1
	})
}

func (r *referrer) rewrite(call *ast.FuncCallExpr) *ast.FuncCallExpr {
	changed := *call
	if get, ok := call.Receiver.(*ast.AttrGetExpr); ok {
		if _, atomic := compile.MethodOf(ir.Atomic, call.Method); atomic || startsAtS(get) {
			changed.Receiver = through(r.view, get)
			return &changed
		}
	}
	if len(call.Args) == 0 {
		return call
	}
	// A plain name may be an alias: local bump = lab.increment.
	_, named := call.Func.(*ast.IdentExpr)
	if get, ok := call.Args[0].(*ast.AttrGetExpr); ok && (calleeName(call) == "increment" || named && startsAtS(get)) {
		changed.Args = append([]ast.Expr{through(r.viewFor, get, call.Func)}, call.Args[1:]...)
		return &changed
	}
	return call
}

// startsAtS reports whether an expression is s.x or s.a[i].
func startsAtS(get *ast.AttrGetExpr) bool {
	name, _, _ := member(get)
	array, _, _ := member(get.Object)
	return name == "s" || array == "s"
}

func through(view *lua.LFunction, get *ast.AttrGetExpr, more ...ast.Expr) ast.Expr {
	call := &ast.FuncCallExpr{Func: lua51.Constant(get.Line(), view), Args: append([]ast.Expr{get.Object}, more...), AdjustRet: true}
	call.SetLine(get.Line())
	changed := *get
	changed.Object = call
	return &changed
}
