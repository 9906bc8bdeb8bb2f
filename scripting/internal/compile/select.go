package compile

// This file compiles lab.select. An argument may be one channel on this path and
// another, or none, on that. Each combination then gets a select of its own.

import (
	"fmt"
	"slices"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

const selectUsage = `lab.select(s.jobs, { s.out, v }, "10ms")`

// maxSelectCases bounds the compiler's own stack, and is far beyond what anyone writes.
const maxSelectCases = 64

// A selectArgument is one argument of lab.select.
type selectArgument struct {
	subject *value // a channel, or how to give up
	sent    *value // nil unless it is { channel, value }
}

// selectCall compiles a call of lab.select. It takes the expressions, since a send
// is the one place where compiled code may write a table.
func (c *compiler) selectCall(exprs []ast.Expr) []*value {
	var args []selectArgument
	for i, e := range exprs {
		table, isSend := e.(*ast.TableExpr)
		switch {
		case isSend:
			args = append(args, c.sendArgument(table))
		case i == len(exprs)-1:
			args = append(args, receiveArguments(c.exprList(exprs[i:]))...)
		default:
			args = append(args, selectArgument{subject: c.expr(e)})
		}
	}
	return c.selectOf(args)
}

func receiveArguments(values []*value) (args []selectArgument) {
	for _, v := range values {
		args = append(args, selectArgument{subject: v})
	}
	return args
}

func (c *compiler) sendArgument(table *ast.TableExpr) selectArgument {
	hasKey := func(field *ast.Field) bool { return field.Key != nil }
	if len(table.Fields) != 2 || slices.ContainsFunc(table.Fields, hasKey) {
		return selectArgument{subject: c.refuse("a case of lab.select that sends is { channel, value }; one that receives is the channel alone")}
	}
	return selectArgument{subject: c.expr(table.Fields[0].Value), sent: c.expr(table.Fields[1].Value)}
}

// selectOf returns the number of the case, the value received, and whether there was one.
func (c *compiler) selectOf(args []selectArgument) []*value {
	switch {
	case len(args) == 0 || len(args) == 1 && isGivingUp(args[0].subject):
		c.refuse("lab.select needs a channel; write %s", selectUsage)
	case len(args) > maxSelectCases:
		c.refuse("lab.select is past the limit of %d cases", maxSelectCases)
	}
	return c.addCases(nil, args, 0)
}

func isGivingUp(v *value) bool { return v.kind == kindString || v.kind == kindMessage }

// addCases compiles the rest of a select, given the cases of the arguments before a position.
func (c *compiler) addCases(cases []ir.Instr, args []selectArgument, position int) []*value {
	if c.block == nil {
		return nil
	}
	if position == len(args) {
		return c.emitSelect(ir.Instr{Cases: cases})
	}
	arg, number := args[position], position+1
	role := fmt.Sprintf("case %d of lab.select", number)
	return c.eachCell(arg.subject, func(subject *value) []*value {
		switch {
		case subject.isLeftOut() || subject.kind == kindBool && subject.operand == ir.K(0): // as a nil channel is in Go
			return c.addCases(cases, args, position+1)
		case isGivingUp(subject) && arg.sent == nil && number == len(args):
			return c.selectThatGivesUp(cases, subject, number)
		case isGivingUp(subject) && arg.sent == nil:
			c.refuse(`a timeout or "default" must be the last argument of lab.select, and there can be only one`)
			return nil
		case subject.kind != kindCell || c.fieldOf(subject).Kind != ir.Chan:
			c.mistyped(subject, role, `a channel, { channel, value }, a duration such as "10ms", or "default"`)
			return nil
		}
		if arg.sent != nil && len(args) == 1 && (isGivingUp(arg.sent) || arg.sent.kind == kindCell) {
			c.refuse("the cases of lab.select are its arguments, and a table is one case that sends; write %s", selectUsage)
			return nil
		}
		added := ir.Instr{Op: ir.Recv, Field: subject.node.Field, Index: subject.operand, Target: number}
		if arg.sent != nil {
			added.Op = ir.Send
			added.A = c.wantSent(arg.sent, "the value that "+role+" sends")
		}
		return c.addCases(append(slices.Clip(cases), c.located(added)), args, position+1)
	})
}

// selectThatGivesUp compiles a select whose last argument is "default" or a duration.
func (c *compiler) selectThatGivesUp(cases []ir.Instr, how *value, number int) []*value {
	in := ir.Instr{Cases: slices.Clone(cases), Target: number}
	if how.text != "default" {
		in.A = c.duration(how, `the last argument of lab.select`, `, or "default"`)
		return c.emitSelect(in)
	}
	tries := map[ir.Op]ir.Op{ir.Send: ir.TrySend, ir.Recv: ir.TryRecv}
	for i := range in.Cases {
		in.Cases[i].Op = tries[in.Cases[i].Op]
	}
	return c.emitSelect(in)
}

func (c *compiler) emitSelect(in ir.Instr) []*value {
	switch {
	case len(in.Cases) == 0 && in.Target == 0:
		c.fail(text("every channel of lab.select is nil, so it would wait for ever"))
		return nil
	case len(in.Cases) == 0:
		if in.A != ir.K(0) {
			c.emit(ir.Instr{Op: ir.Sleep, A: in.A})
		}
		return []*value{integer(ir.K(int64(in.Target))), integer(ir.K(0)), falseValue}
	}
	in.Op = ir.Select
	in.Cases = slices.Clone(in.Cases) // the allocator renumbers their registers in place
	in.Field, in.Index = in.Cases[0].Field, in.Cases[0].Index
	in.OK = c.newRegister()
	in.Chosen = c.newRegister()
	c.instructions += len(in.Cases)
	received := c.emit(in)
	chosen := integer(ir.R(in.Chosen))
	chosen.asCondition = "the first result of lab.select is the position of the case that it took; compare that, as in lab.select(...) == 1"
	return []*value{chosen, integer(received), boolean(ir.R(in.OK))}
}
