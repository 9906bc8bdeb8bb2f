package litmus

// This file writes AArch64's instructions as Lua.
//
// Lua 5.1 has no goto. A jump sets a local, and each instruction that it skips tests that
// local. Those tests depend on no more loads than the jump does.

import (
	"fmt"
	"slices"
	"strings"
)

// flagsLocal has the difference of the operands of the last CMP.
const flagsLocal = "difference"

// skips reports whether the instruction at a position is a jump over some other.
func skips(code []instruction, position int) bool {
	return code[position].op == opJump && code[position].target > position+1
}

func skipLocal(jump int) string { return fmt.Sprint("skip", jump+1) }

// armLocals returns the declarations that a thread needs beyond those of its registers.
func armLocals(code []instruction) (declarations []string) {
	if slices.ContainsFunc(code, func(instr instruction) bool { return instr.op == opCompare || instr.testsFlags }) {
		declarations = append(declarations, flagsLocal+" = 1")
	}
	for position := range code {
		if skips(code, position) {
			declarations = append(declarations, skipLocal(position)+" = false")
		}
	}
	return declarations
}

// armStatement returns the Lua for the instruction at a position.
func (t *test) armStatement(code []instruction, position int) string {
	var skippedBy []string
	for jump := range position {
		if code[jump].op == opJump && code[jump].target > position {
			skippedBy = append(skippedBy, "not "+skipLocal(jump))
		}
	}
	statement := t.unguardedArmStatement(code, position)
	if skippedBy == nil {
		return statement
	}
	return fmt.Sprintf("if %s then %s end", strings.Join(skippedBy, " and "), statement)
}

func (t *test) unguardedArmStatement(code []instruction, position int) string {
	instr := code[position]
	src := instr.src.luaValue()
	second := instr.second.luaValue()
	switch instr.op {
	case opMove:
		return t.assignment(instr, instr.dst.place, src)
	case opCompute:
		if strings.HasPrefix(instr.lua, "lab.") {
			return t.assignment(instr, instr.dst.place, fmt.Sprintf("%s(%s, %s)", instr.lua, src, second))
		}
		return t.assignment(instr, instr.dst.place, src+" "+instr.lua+" "+second)
	case opCompare:
		return flagsLocal + " = " + t.converted(intType{bits: instr.bits, unsigned: true}, src+" - "+second)
	case opLoad:
		return t.assignment(instr, instr.dst.place, t.armCall(instr, "load"))
	case opStore:
		return t.armCall(instr, "store", src)
	case opUpdate:
		update := t.armCall(instr, instr.lua, src)
		if instr.lua == "compare_exchange" {
			update = t.armCall(instr, instr.lua, src, second)
		}
		if instr.discardsResult() {
			return update
		}
		return t.assignment(instr, instr.dst.place, update)
	case opFence:
		return "lab.fence(" + strings.Join(instr.orderArgument(), "") + ")"
	case opJump:
		return t.jumpStatement(code, position)
	case opNothing:
		return ""
	default:
		panic(fmt.Sprintf("litmus: unknown opcode %d", instr.op))
	}
}

// armCall returns a call of a method on an instruction's location, with some values and its order.
func (t *test) armCall(instr instruction, method string, values ...string) string {
	location := instr.address.location
	cell := location.luaField()
	if location.indexed {
		terms := []string{"1"}
		for _, offset := range instr.address.offsets {
			terms = append(terms, offset.luaValue())
		}
		cell += "[" + strings.Join(terms, " + ") + "]"
	}
	var args []string
	for _, value := range values {
		args = append(args, t.stored(instr, location, value))
	}
	return fmt.Sprintf("%s:%s(%s)", cell, method, strings.Join(append(args, instr.orderArgument()...), ", "))
}

// orderArgument returns none for a sequentially consistent access or a full fence.
func (instr *instruction) orderArgument() []string {
	if instr.order == "" {
		return nil
	}
	return []string{luaString(instr.order)}
}

func (t *test) jumpStatement(code []instruction, position int) string {
	instr := code[position]
	taken := ""
	if skips(code, position) {
		taken = skipLocal(position) + " = true "
	}
	if instr.lua == "" {
		return strings.TrimSpace(taken)
	}
	tested := t.converted(intType{bits: instr.bits, unsigned: true}, instr.src.luaValue())
	if instr.testsFlags {
		tested = flagsLocal
	}
	return fmt.Sprintf("if %s %s 0 then %send", tested, instr.lua, taken)
}
