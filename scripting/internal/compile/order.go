package compile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// FindOrder returns the memory order with a name, if it makes sense for an operation.
// call is how messages name that operation.
func FindOrder(op ir.Op, name, call string) (ir.Order, error) {
	var names []string
	for _, order := range op.Orders() {
		if order.String() == name {
			return order, nil
		}
		names = append(names, strconv.Quote(order.String()))
	}
	last := len(names) - 1
	return 0, fmt.Errorf("%s cannot have the order %.40q; write %s or %s", call, name, strings.Join(names[:last], ", "), names[last])
}

// eachOrder is eachList, for an operation whose argument at a position may be a memory order.
func (c *compiler) eachOrder(args arguments, position int, op ir.Op, call string, operation func(ir.Order) []*value) []*value {
	// A spare result of a call among the arguments is dropped, unless it is a string.
	isSpare := position >= args.written && args.at(position).kind != kindString
	if isSpare {
		return operation(ir.SeqCst)
	}
	return c.eachList(args.at(position), func(v *value) []*value {
		if v.isLeftOut() {
			return operation(ir.SeqCst)
		}
		if v.kind != kindString {
			c.mistyped(v, "the last argument of "+call, `a memory order, such as "seq_cst"`)
			return nil
		}
		order, err := FindOrder(op, v.text, call)
		if err != nil {
			c.refuse("%v", err)
			return nil
		}
		return operation(order)
	})
}

// fence compiles lab.fence() and lab.fence(order).
func (c *compiler) fence(args arguments) []*value {
	c.checkCount(args, 0, 1, `lab.fence() or lab.fence("acquire")`)
	return c.eachOrder(args, 0, ir.Fence, "lab.fence", func(order ir.Order) []*value {
		c.emit(ir.Instr{Op: ir.Fence, Order: order})
		return nil
	})
}
