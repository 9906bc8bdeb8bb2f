package compile

import (
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// assemble turns the blocks into tight code.
func (c *compiler) assemble() (ir.Func, error) {
	if c.err != nil {
		return ir.Func{}, c.err
	}
	for _, b := range slices.Backward(c.blocks) {
		b.thread()
	}
	code := c.dropUnused(tidy(c.dropUnused(tidy(c.layOut()))))
	for i := range code {
		if line, ok := c.aliases[code[i].Dst]; ok && code[i].Op == ir.Load {
			return ir.Func{}, &Error{Line: line, Message: fmt.Sprintf(
				"this stands for the field s.%s, but is also used as the value that it had on line %d; name the field again here",
				c.Fields.List[code[i].Field].Name, code[i].Line)}
		}
	}
	fn, ok := allocate(code, int(c.regs))
	if !ok {
		return ir.Func{}, &Error{Line: c.line, Message: fmt.Sprintf(tooLarge, c.subject, "16,777,216 compiler steps")}
	}
	return fn, nil
}

// thread takes a block's jump past a branch that its last moves have decided,
// as when a helper returns true to an if.
func (b *block) thread() {
	const reach = 8
	if b.end.Op != ir.Jump {
		return
	}
	for to, hops := b.yes, 0; hops < reach && len(to.code) == 0; hops++ {
		switch known, ok := b.lastMove(to.end.A); {
		case to.end.Op == ir.Jump:
			to = to.yes
		case to.end.Op != ir.Branch || !ok || to.end.B.IsReg:
			return
		case to.end.Cond.Holds(known, to.end.B.Const):
			to = to.yes
		default:
			to = to.no
		}
		b.yes = to
	}
}

// lastMove returns the constant that the moves at the end of a block leave in a register.
func (b *block) lastMove(o ir.Operand) (int64, bool) {
	for i := len(b.code) - 1; i >= 0 && b.code[i].Op == ir.Move; i-- {
		if in := &b.code[i]; ir.R(in.Dst) == o {
			return in.A.Const, !in.A.IsReg
		}
	}
	return 0, false
}

func (c *compiler) layOut() []ir.Instr {
	size := 0
	for _, b := range c.blocks {
		b.pc = size
		size += len(b.code) + 1 + int(ir.Bit(b.no != nil))
	}
	code := make([]ir.Instr, 0, size)
	for _, b := range c.blocks {
		if b.yes != nil {
			b.end.Target = b.yes.pc
		}
		code = append(append(code, b.code...), b.end)
		if b.no != nil {
			code = append(code, ir.Instr{Op: ir.Jump, Target: b.no.pc, Line: b.end.Line})
		}
	}
	return code
}

func jumps(in *ir.Instr) bool { return in.Op == ir.Jump || in.Op == ir.Branch }

// tidy removes jumps that code can do without, and code that nothing reaches.
func tidy(code []ir.Instr) []ir.Instr {
	const rounds = 8 // each finds less, and none is needed for the code to be right
	for range rounds {
		before := len(code)
		shortcut(code)
		code = keep(code, reachable(code))
		if code = keep(code, needed(code)); len(code) == before {
			break
		}
	}
	return code
}

// shortcut points each jump past the jumps that it leads to.
func shortcut(code []ir.Instr) {
	const reach = 16
	for pc := range slices.Backward(code) {
		in := &code[pc]
		for hops := 0; jumps(in) && hops < reach && code[in.Target].Op == ir.Jump; hops++ {
			in.Target = code[in.Target].Target
		}
	}
}

func reachable(code []ir.Instr) []bool {
	fn, seen := ir.Func{Code: code}, make([]bool, len(code))
	for todo := []int{0}; len(todo) > 0; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; !seen[pc] {
			seen[pc], todo = true, append(todo, fn.Next(pc)...)
		}
	}
	return seen
}

// needed marks all but idle moves and jumps. It turns a branch over a jump into one branch.
func needed(code []ir.Instr) []bool {
	kept, entered := slices.Repeat([]bool{true}, len(code)), make([]bool, len(code))
	for pc := range code {
		if jumps(&code[pc]) {
			entered[code[pc].Target] = true
		}
	}
	for pc := range code {
		switch in := &code[pc]; {
		case in.Op == ir.Move && in.A == ir.R(in.Dst), jumps(in) && in.Target == pc+1:
			kept[pc] = false
		case in.Op != ir.Branch || code[pc+1].Op != ir.Jump:
		case in.Target == code[pc+1].Target:
			kept[pc] = false
		case in.Target == pc+2 && !entered[pc+1]:
			in.Cond, in.Target, kept[pc+1] = in.Cond.Not(), code[pc+1].Target, false
		}
	}
	return kept
}

// keep deletes the unmarked instructions. A jump to one goes to the next that stays.
func keep(code []ir.Instr, kept []bool) []ir.Instr {
	moved, n := make([]int, len(code)), 0
	for pc := range code {
		if moved[pc] = n; kept[pc] {
			code[n] = code[pc]
			n++
		}
	}
	for pc := range n {
		if in := &code[pc]; jumps(in) {
			in.Target = moved[in.Target]
		}
	}
	return code[:n]
}

// dropUnused deletes computations whose results nothing needs. No access to the state is one.
func (c *compiler) dropUnused(code []ir.Instr) []ir.Instr {
	kept, writers := make([]bool, len(code)), make([][]int, c.regs)
	var todo []int
	for pc := range code {
		if in := &code[pc]; c.isPure(in) {
			writers[in.Dst] = append(writers[in.Dst], pc)
		} else {
			todo = append(todo, pc)
		}
	}
	for len(todo) > 0 {
		pc := todo[len(todo)-1]
		kept[pc], todo = true, todo[:len(todo)-1]
		for _, r := range code[pc].Reads() {
			todo, writers[r] = append(todo, writers[r]...), nil
		}
	}
	return keep(code, kept)
}

func (c *compiler) isPure(in *ir.Instr) bool {
	switch in.Op {
	case ir.Div, ir.Mod:
		return in.B.Const != 0
	case ir.Load:
		_, alias := c.aliases[in.Dst]
		return alias
	}
	return in.Op <= ir.Compare
}
