package compile

import (
	"fmt"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// arguments are the values of a call, and how many expressions gave them.
type arguments struct {
	values  []*value
	written int
}

func (c *compiler) arguments(e *ast.FuncCallExpr) arguments {
	return arguments{c.list(e.Args), len(e.Args)}
}

// takes refuses a call with too few or too many arguments. As in Lua, the
// spare results of a call among them are dropped.
func (c *compiler) takes(args arguments, least, most int, usage string) {
	if len(args.values) < least || args.written > most {
		c.refuse("wrong number of arguments; write %s", usage)
	}
}

func (c *compiler) call(e *ast.FuncCallExpr) []*value {
	before := c.at(e)
	defer func() { c.line = before }()
	if e.Receiver != nil {
		return c.callMethod(c.cell(c.expr(e.Receiver)), e.Method, c.arguments(e))
	}
	callee := c.expr(e.Func)
	if callee.kind == kindBuiltin {
		if callee.text == "math.floor" && len(e.Args) == 1 {
			if q, ok := e.Args[0].(*ast.ArithmeticOpExpr); ok && q.Operator == "/" {
				return []*value{c.binary(q.Lhs, q.Rhs, c.floorDivide)}
			}
		}
		// The function is the mistake to name, not the table or string that it is given.
		c.builtin(callee.text)
	}
	return c.apply(callee, c.arguments(e))
}

func (c *compiler) floorDivide(a, b *value) *value {
	if a.kind == kindFraction || b.kind == kindFraction {
		return c.floor(c.arithmetic("/", a, b))
	}
	return integer(c.compute(ir.Div, c.integer(a, "an operand of /"), c.integer(b, "an operand of /")))
}

func (c *compiler) apply(callee *value, args arguments) []*value {
	return c.eachList(callee, func(callee *value) []*value {
		if callee.kind == kindBuiltin {
			return c.builtin(callee.text)(args)
		}
		return c.inline(callee, args.values)
	})
}

// inline compiles the body of a Lua function in place of a call.
func (c *compiler) inline(callee *value, args []*value) []*value {
	if callee.kind == kindBuiltin {
		c.refuse("%s must be a function written in this script, not %s", c.subject, callee.text)
	}
	if callee.kind != kindFunc {
		c.mistyped(callee, "what is called", "a function")
		return nil
	}
	fn := callee.fn
	f := &frame{fn: fn, assigned: c.assignedBy(fn.tree), done: c.label(), caller: c.frame, callLine: c.line}
	for outer := c.frame; outer != nil; outer = outer.caller {
		// A helper that takes a function can be entered again without recursing,
		// as in with_lock(a, function() with_lock(b, f) end). The limit on depth
		// catches those that do recurse.
		if f.depth++; *outer.fn == *fn && !passesFunction(args) {
			c.refuse("a helper cannot be recursive, since each call is inlined; write a loop")
		}
	}
	if f.depth > maxDepth {
		c.refuse("helper calls are nested past the limit of 200, or are recursive; write a loop")
	}
	if !c.spend(f.depth) {
		return nil
	}
	scope := c.scope
	c.frame, c.scope = f, fn.scope
	c.scoped(func() {
		for i, name := range fn.tree.ParList.Names {
			c.declare(name, nth(args, i))
		}
		c.statements(fn.tree.Stmts)
	})
	c.frame, c.scope = f.caller, scope
	return c.join(f.done)
}

func passesFunction(args []*value) bool {
	for _, arg := range args {
		if arg.kind == kindFunc {
			return true
		}
	}
	return false
}

func (c *compiler) callMethod(receiver *value, name string, args arguments) []*value {
	return c.eachList(receiver, func(v *value) []*value {
		return c.eachList(c.cell(v), func(v *value) []*value {
			switch v.kind {
			case kindCell:
				return c.operate(v, name, args)
			case kindTable:
				return c.apply(c.element(v, text(name)), arguments{append([]*value{v}, args.values...), args.written + 1})
			case kindString, kindMessage:
				c.refuse("%s cannot call string.%s; join a message with .. instead", c.subject, name)
			default:
				c.mistyped(v, "what :"+name+" is called on", "an atomic, a lock or a channel of the state")
			}
			return nil
		})
	})
}

// operate compiles a method of an atomic, a lock or a channel.
func (c *compiler) operate(cell *value, name string, args arguments) []*value {
	f := &c.Fields.List[cell.field]
	m, err := FindMethod(f, name)
	if err != nil {
		c.refuse("%v", err)
		return nil
	}
	c.takes(args, m.Args, m.Args, m.Usage(f))
	in := ir.Instr{Op: m.Op, Order: m.Order, Field: cell.field, Index: cell.operand}
	role := fmt.Sprintf("an argument of s.%s:%s", f.Name, name)
	for i, operand := range []*ir.Operand{&in.A, &in.B}[:m.Args] {
		*operand = c.scalar(nth(args.values, i), f.Bool, role)
	}
	if m.Op.HasOK() {
		in.OK = c.register()
	}
	return []*value{scalar(c.emit(in), m.GivesBool(f)), boolean(ir.R(in.OK))}[:m.Results()]
}
