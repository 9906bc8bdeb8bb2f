package compile

// This file turns the graph of blocks into tight code.
//
// Evaluation is careless: it makes a block for every label, and computes booleans
// that only a branch wanted. That matters more here than in most compilers. The VM
// has fast paths for short patterns of instructions, and the model has a state for
// each place at which a thread can stop.
//
// No pass is needed for the code to be right, so each may give up early. Their
// limits keep the time linear in the size of the code.

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

const (
	maxThreadedBlocks = 8  // that threadJump passes
	maxShortcutJumps  = 16 // that shortcutJumps follows; a loop of jumps has no end
	maxTidyRounds     = 8  // each finds less than the one before
)

// layOut returns the code of the blocks, one after another.
func layOut(blocks []*block) []ir.Instr {
	for _, b := range slices.Backward(blocks) {
		b.threadJump()
	}
	size := 0
	for _, b := range blocks {
		b.pc = size
		size += len(b.code) + 1
		if b.otherwise != nil {
			size++
		}
	}
	code := make([]ir.Instr, 0, size)
	for _, b := range blocks {
		if b.target != nil {
			b.end.Target = b.target.pc
		}
		code = append(code, b.code...)
		code = append(code, b.end)
		if b.otherwise != nil {
			code = append(code, ir.Instr{Op: ir.Jump, Target: b.otherwise.pc, Line: b.end.Line, Calls: b.end.Calls})
		}
	}
	return code
}

// threadJump takes a block's jump past the branches that its last moves have
// decided, as when a helper returns true to an if, or a choice is split at once.
func (b *block) threadJump() {
	if b.end.Op != ir.Jump {
		return
	}
	for range maxThreadedBlocks {
		next := b.target
		if len(next.code) > 0 {
			return
		}
		if next.end.Op == ir.Jump {
			b.target = next.target
			continue
		}
		tested, known := b.constantLeftIn(next.end.A)
		if next.end.Op != ir.Branch || !known || next.end.B.IsReg {
			return
		}
		if next.end.Cond.Holds(tested, next.end.B.Const) {
			b.target = next.target
		} else {
			b.target = next.otherwise
		}
	}
}

// constantLeftIn returns the constant, if any, that the moves at the end of a block leave in a register.
func (b *block) constantLeftIn(register ir.Operand) (constant int64, known bool) {
	for i := len(b.code) - 1; i >= 0 && b.code[i].Op == ir.Move; i-- {
		if in := &b.code[i]; ir.R(in.Dst) == register {
			return in.A.Const, !in.A.IsReg
		}
	}
	return 0, false
}

// simplify removes needless jumps and computations. The loads of the registers
// in cellNames count as computations.
func simplify(code []ir.Instr, registers int, cellNames map[ir.Reg]int) []ir.Instr {
	return tidyJumps(dropUnused(tidyJumps(code), registers, cellNames))
}

// tidyJumps removes the jumps that code can do without, and code that nothing reaches.
func tidyJumps(code []ir.Instr) []ir.Instr {
	for range maxTidyRounds {
		before := len(code)
		shortcutJumps(code)
		code = keepOnly(code, reachable(code))
		code = dropIdle(code)
		if len(code) == before {
			break
		}
	}
	return code
}

// shortcutJumps points each jump past the jumps that it leads to.
func shortcutJumps(code []ir.Instr) {
	// Most jumps go forwards, so backwards a chain is already short when it is met.
	for pc := range slices.Backward(code) {
		in := &code[pc]
		if !in.Op.Jumps() {
			continue
		}
		for hops := 0; hops < maxShortcutJumps && code[in.Target].Op == ir.Jump; hops++ {
			in.Target = code[in.Target].Target
		}
	}
}

// reachable marks the instructions that some path reaches.
func reachable(code []ir.Instr) []bool {
	fn := ir.Func{Code: code}
	reached := make([]bool, len(code))
	for todo := []int{0}; len(todo) > 0; {
		pc := pop(&todo)
		if !reached[pc] {
			reached[pc] = true
			todo = append(todo, fn.Next(pc)...)
		}
	}
	return reached
}

// dropIdle deletes the moves and jumps that change nothing, and turns a branch
// over a jump into one branch. A branch stays even if both its ways go to one place,
// because on Arm it keeps later stores after the loads that it tests. The VM skips it.
func dropIdle(code []ir.Instr) []ir.Instr {
	isTarget := make([]bool, len(code))
	for pc := range code {
		if code[pc].Op.Jumps() {
			isTarget[code[pc].Target] = true
		}
	}
	kept := slices.Repeat([]bool{true}, len(code))
	for pc := range code {
		in := &code[pc]
		thenJumps := in.Op == ir.Branch && code[pc+1].Op == ir.Jump
		switch {
		case in.Op == ir.Move && in.A == ir.R(in.Dst):
			kept[pc] = false
		case in.Op == ir.Jump && in.Target == pc+1:
			kept[pc] = false
		case thenJumps && in.Target == code[pc+1].Target: // both ways go to one place
			in.Target = pc + 1
		case thenJumps && in.Target == pc+2 && !isTarget[pc+1]:
			in.Cond = in.Cond.Not()
			in.Target = code[pc+1].Target
			kept[pc+1] = false
		}
	}
	return keepOnly(code, kept)
}

// dropUnused deletes the computations whose results nothing needs. It marks from
// the instructions that have effects, so a counter that only feeds itself goes too.
func dropUnused(code []ir.Instr, registers int, cellNames map[ir.Reg]int) []ir.Instr {
	unmarkedWriters := make([][]int, registers)
	var todo []int
	for pc := range code {
		if in := &code[pc]; onlyComputes(in, cellNames) {
			unmarkedWriters[in.Dst] = append(unmarkedWriters[in.Dst], pc)
		} else {
			todo = append(todo, pc)
		}
	}
	needed := make([]bool, len(code))
	for len(todo) > 0 {
		pc := pop(&todo)
		needed[pc] = true
		for _, reg := range code[pc].Reads() {
			todo = append(todo, unmarkedWriters[reg]...)
			unmarkedWriters[reg] = nil
		}
	}
	return keepOnly(code, needed)
}

// onlyComputes reports whether an instruction matters only for its result.
func onlyComputes(in *ir.Instr, cellNames map[ir.Reg]int) bool {
	switch in.Op {
	case ir.Div, ir.Mod: // a zero divisor fails the run
		return !in.B.IsReg && in.B.Const != 0
	case ir.Threads:
		return true
	case ir.Load:
		_, namesCell := cellNames[in.Dst]
		return namesCell
	default:
		return in.Op.Class() == ir.Arithmetic
	}
}

// keepOnly deletes the unmarked instructions. A jump to one goes to the next that stays.
func keepOnly(code []ir.Instr, kept []bool) []ir.Instr {
	newPosition := make([]int, len(code))
	result := code[:0]
	for pc := range code {
		newPosition[pc] = len(result)
		if kept[pc] {
			result = append(result, code[pc])
		}
	}
	for pc := range result {
		if in := &result[pc]; in.Op.Jumps() {
			in.Target = newPosition[in.Target]
		}
	}
	return result
}

// pop removes the last item of a stack, and returns it.
func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	item := (*stack)[last]
	*stack = (*stack)[:last]
	return item
}
