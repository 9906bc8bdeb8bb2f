package compile

// This file compiles accesses to the state. What methods a kind of field has, and
// which operations they are, it leaves to the table of primitives.
//
// One thing here is subtle. For an atomic, s.n is a load in s.n + 1, but names
// the cell in s.n:add(1). With local n = s.n, or with s.n passed to a helper, it
// is not yet known which is meant. So s.n always emits a load, and the value
// remembers its cell in loadedFrom. A use that needs a cell takes it from there,
// and notes the value's register in c.cellNames. Once the function is compiled,
// a load that flows into such a register is dropped. If its value is needed as
// well, the script is refused, since keeping the load would add an access that
// its author may not expect.

import (
	"fmt"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// fieldOf returns the field of a cell.
func (c *compiler) fieldOf(v *value) *ir.Field { return &c.Fields.List[v.node.Field] }

// instanceOf returns the instance of a part of the state that has an index.
func instanceOf(node *ir.Node, index ir.Operand) *value {
	v := &value{kind: kindCell, node: node, operand: index}
	if node.IsRecord() {
		v.kind = kindRecord
	} else if node.Element != nil {
		v.kind = kindArray
	}
	return v
}

// place returns the record, the array or the cell that object[key] names.
func (c *compiler) place(object, key *value) *value {
	switch object.kind {
	case kindRecord:
		return c.member(object, key)
	case kindArray:
		return c.arrayElement(object, key)
	}
	// The script meant the cell, so the message is about that and not about its value.
	if object.loadedFrom != nil {
		object = object.loadedFrom
	}
	return c.each(object, func(object *value) *value {
		if object.kind != kindCell || key.kind != kindString {
			return c.mistyped(object, "what is indexed", "s, a record or an array of the state, or a constant table")
		}
		field := c.fieldOf(object)
		if _, isMethod := MethodOf(field.Kind, key.text); !isMethod && HoldsInteger(field) {
			return c.refuse("%s, has no fields; if it is the index of a record, write s.ARRAY[index].%s", c.describe(object), key.text)
		}
		return c.refuse("%s, has no fields; call a method with a colon, as in s.%s:%s()", c.describe(object), field.Name, key.text)
	})
}

// member returns the part of the state that record[name] names.
func (c *compiler) member(record, name *value) *value {
	if name.kind == kindInt {
		return c.refuse("a field's name must be a constant string, not an integer; to pick a cell by number, declare a lab.array")
	}
	if name.kind != kindString {
		return c.mistyped(name, "a field's name", "a constant string")
	}
	member, err := FindMember(record.node, name.text)
	if err != nil {
		return c.refuse("%v", err)
	}
	return instanceOf(member, record.operand)
}

// arrayElement returns the part of the state that array[key] names.
//
// An access checks its own index. But the indexes of arrays inside one another become
// one, in which a bad index could pass for a cell of another row. So those are checked here.
func (c *compiler) arrayElement(array, key *value) *value {
	node := array.node
	if key.kind == kindString {
		return c.refuse("%v is an array, so it has no field %s; index it from 1, as in %v", node, key.text, node.Element)
	}
	index := c.wantInteger(key, "an index")
	outer := node.Enclosing()
	if outer == nil {
		return instanceOf(node.Element, index)
	}
	if outer.Enclosing() == nil {
		c.checkIndex(outer, array.operand)
	}
	c.checkIndex(node, index)
	length := int64(node.Len)
	rowEnd := c.compute(ir.Mul, array.operand, ir.K(length))
	return instanceOf(node.Element, c.compute(ir.Add, rowEnd, c.compute(ir.Sub, index, ir.K(length))))
}

func (c *compiler) checkIndex(array *ir.Node, index ir.Operand) {
	message := []*value{text("index "), integer(index), text(array.OutOfRange())}
	c.failIf(comparison{ir.Lt, index, ir.K(1)}, message...)
	c.failIf(comparison{ir.Gt, index, ir.K(int64(array.Len))}, message...)
}

// access returns the instruction that reads or assigns a cell, as s.x and s.x = v do.
func (c *compiler) access(op ir.Op, cell *value) ir.Instr {
	return ir.Instr{Op: op, Order: c.fieldOf(cell).Kind.Order(), Field: cell.node.Field, Index: cell.operand}
}

// load reads a place that holds a value. Any other, such as an array or a lock, stands for itself.
func (c *compiler) load(place *value) *value {
	if place.kind != kindCell || !c.fieldOf(place).Kind.HoldsValue() {
		return place
	}
	loaded := scalar(c.emit(c.access(ir.Load, place)), c.fieldOf(place).Bool)
	loaded.loadedFrom = place
	return loaded
}

// store compiles object[key] = v.
func (c *compiler) store(object, key, v *value) {
	if object.kind == kindTable {
		c.refuse("%s cannot change the outer table %s; keep what threads share in state, as a field or a lab.array", c.subject, object.text)
		return
	}
	place := c.place(object, key)
	if c.block == nil {
		return
	}
	if err := c.Fields.CheckAssignable(place.node); err != nil {
		c.refuse("%v", err)
		return
	}
	field := c.fieldOf(place)
	in := c.access(ir.Store, place)
	in.A = c.wantScalar(v, field.Bool, "a value for s."+field.Name)
	c.emit(in)
}

// callCellMethod compiles cell:name(args). All but a wait on a condition are one instruction.
func (c *compiler) callCellMethod(cell *value, name string, args arguments) []*value {
	field := c.fieldOf(cell)
	method, err := FindMethod(field, name)
	if err != nil {
		c.refuse("%v", err)
		return nil
	}
	c.checkCount(args, method.Args, method.MostArgs(), method.Usage(field))
	call := fmt.Sprintf("s.%s:%s", field.Name, name)
	if method.Op == ir.CondWait {
		return c.eachCell(args.at(0), func(lock *value) []*value {
			c.waitOnCondition(cell, lock, "the argument of "+call)
			return nil
		})
	}
	in := ir.Instr{Op: method.Op, Field: cell.node.Field, Index: cell.operand}
	if method.Op.Sends() {
		in.A = c.wantSent(args.at(0), "an argument of "+call)
	} else {
		in.A, in.B = c.operandsAB(args, method.Args, field.Bool, "an argument of "+call)
	}
	emit := func(order ir.Order) []*value {
		in.Order = order
		if in.Op.HasOK() {
			in.OK = c.newRegister()
		}
		results := []*value{scalar(c.emit(in), method.GivesBool(field)), boolean(ir.R(in.OK))}
		if in.Op.HasOK() {
			results[0].asCondition = fmt.Sprintf("the first result of :%s is the value, and the second says whether there was one; "+
				"write local v, ok = %s(), and test ok or compare v", name, call)
		}
		return results[:in.Op.Results()]
	}
	if method.TakesOrder() {
		return c.eachOrder(args, method.Args, method.Op, call, emit)
	}
	return emit(method.Order)
}

// wantSent returns the operand of a value that is sent on a channel. A constant true is sent as 1,
// since Go programs send it as a mere signal. A false would arrive as 0, which is true in Lua, so it is refused.
func (c *compiler) wantSent(v *value, role string) ir.Operand {
	if v.kind == kindBool && v.operand == trueValue.operand {
		return v.operand
	}
	return c.wantInteger(v, role)
}

// waitOnCondition compiles cond:wait(lock), as the four steps that Go takes.
func (c *compiler) waitOnCondition(cond, lock *value, role string) {
	isLock := lock.kind == kindCell && (c.fieldOf(lock).Kind == ir.Mutex || c.fieldOf(lock).Kind == ir.RWMutex)
	if !isLock {
		c.mistyped(lock, role, "the lab.mutex that the thread holds")
		return
	}
	ticket := c.emit(ir.Instr{Op: ir.CondEnter, Field: cond.node.Field, Index: cond.operand})
	c.emit(ir.Instr{Op: ir.Unlock, Field: lock.node.Field, Index: lock.operand})
	c.emit(ir.Instr{Op: ir.CondWait, Field: cond.node.Field, Index: cond.operand, A: ticket})
	c.emit(ir.Instr{Op: ir.Lock, Field: lock.node.Field, Index: lock.operand})
}

// operandsAB returns the first count arguments, at most two, as an instruction's A and B.
func (c *compiler) operandsAB(args arguments, count int, areBools bool, role string) (a, b ir.Operand) {
	var operands [2]ir.Operand
	for i := range count {
		operands[i] = c.wantScalar(args.at(i), areBools, role)
	}
	return operands[0], operands[1]
}

// eachCell is eachList, for an operation that takes a cell. In place of a value
// that was loaded from a cell, the operation is given that cell.
func (c *compiler) eachCell(v *value, operation func(*value) []*value) []*value {
	return c.eachList(v, func(v *value) []*value {
		if v.loadedFrom == nil {
			return operation(v)
		}
		if v.operand.IsReg {
			c.cellNames[v.operand.Reg] = c.line
		}
		return c.eachList(v.loadedFrom, operation)
	})
}

// traceCellNames follows each register that named a cell back through the moves
// of joins and loops, so that c.cellNames has the registers of the loads too.
func (c *compiler) traceCellNames(code []ir.Instr) {
	sources := map[ir.Reg][]ir.Reg{}
	var todo []ir.Reg
	for i := range code {
		in := &code[i]
		if in.Op != ir.Move || !in.A.IsReg {
			continue
		}
		sources[in.Dst] = append(sources[in.Dst], in.A.Reg)
		if _, namesCell := c.cellNames[in.Dst]; namesCell {
			todo = append(todo, in.Dst)
		}
	}
	for len(todo) > 0 {
		reg := pop(&todo)
		for _, source := range sources[reg] {
			if _, seen := c.cellNames[source]; !seen {
				c.cellNames[source] = c.cellNames[reg]
				todo = append(todo, source)
			}
		}
		delete(sources, reg)
	}
}

// checkCellNames refuses a load that named a cell, and that simplify could not drop.
func (c *compiler) checkCellNames(code []ir.Instr) error {
	for i := range code {
		in := &code[i]
		if line, namesCell := c.cellNames[in.Dst]; namesCell && in.Op == ir.Load {
			return &Error{Line: line, Message: fmt.Sprintf(
				"this stands for the field s.%s, but is also used as the value that it had on line %d; name the field again here",
				c.Fields.List[in.Field].Name, in.Line)}
		}
	}
	return nil
}
