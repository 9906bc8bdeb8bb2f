package compile

// This file packs registers.
//
// Evaluation gives every result a new register. But in stress mode a register is a
// whole column of the VM, and in the model a part of every state, so there should
// be few of them, and few moves between them.
//
// The method is graph colouring (Chaitin, "Register allocation and spilling via
// graph coloring", 1982), with no spilling since there is no fixed number of
// registers. Two registers interfere if one is written while the other is live.
// The two sides of a move are coalesced into one register unless they interfere,
// and the move then does nothing. Last, each register gets the lowest number that
// none which it interferes with has.
//
// ir.ID keeps its number, and shares it with no other register.

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

type allocator struct {
	code       []ir.Instr
	interferes [][]ir.Reg // for each register, those that it cannot share a number with
	parent     []ir.Reg   // a union-find forest of the registers that have been coalesced
	// unwritten has the registers that some path seems to read before it writes
	// them. They belong to options of choices, and that path never depends on them.
	unwritten []ir.Reg

	numbers []ir.Reg // for each root of the forest, or 0 until it has one
	// deniedTo has an entry for each number in use: the last register that found
	// it taken. That spares clearing a set for every register.
	deniedTo []ir.Reg
}

// allocate returns the code with its registers packed, unless that is too much work.
func allocate(code []ir.Instr, registers int) (fn ir.Func, ok bool) {
	a := &allocator{
		code:       code,
		interferes: make([][]ir.Reg, registers),
		parent:     make([]ir.Reg, registers),
		numbers:    make([]ir.Reg, registers),
		deniedTo:   []ir.Reg{ir.ID},
	}
	for reg := range a.parent {
		a.parent[reg] = ir.Reg(reg)
	}
	if !a.findInterference() {
		return ir.Func{}, false
	}
	// Later moves go first, as those in a loop matter more than those that lead into it.
	for pc := range slices.Backward(code) {
		if in := &code[pc]; in.Op == ir.Move && in.A.IsReg && in.A.Reg != ir.ID {
			a.coalesce(a.root(in.Dst), a.root(in.A.Reg))
		}
	}
	renumbered := a.renumber()
	return ir.Func{Code: tidyJumps(renumbered), Regs: len(a.deniedTo)}, true
}

// findInterference walks back from the reads of each register to its writes. The
// register is live all along that way, so it interferes with whatever else is
// written there. It reports false if the walks pass maxSteps.
//
// ir.Func.Live would keep a bit for every register at every instruction, which
// is quadratic in code that has a register for each.
func (a *allocator) findInterference() bool {
	fn := ir.Func{Code: a.code}
	predecessors := make([][]int, len(a.code))
	readers := make([][]int, len(a.parent))
	for pc := range a.code {
		in := &a.code[pc]
		for _, next := range fn.Next(pc) {
			predecessors[next] = append(predecessors[next], pc)
		}
		for _, reg := range in.Reads() {
			readers[reg] = append(readers[reg], pc)
		}
		written := in.Writes() // all are, even if none is read
		for i, reg := range written {
			for _, other := range written[:i] {
				a.addInterference(reg, other)
			}
		}
	}

	visitedFor := make([]ir.Reg, len(a.code)) // the last register found live before each instruction
	steps := 0
	for reg := ir.ID + 1; int(reg) < len(readers); reg++ {
		for todo := readers[reg]; len(todo) > 0; steps++ {
			pc := pop(&todo)
			if visitedFor[pc] == reg {
				continue
			}
			visitedFor[pc] = reg
			if pc == 0 {
				a.unwritten = append(a.unwritten, reg)
			}
			for _, previous := range predecessors[pc] {
				in := &a.code[previous]
				a.noteLiveAfter(in, reg)
				if !slices.Contains(in.Writes(), reg) {
					todo = append(todo, previous)
				}
			}
		}
		if steps > maxSteps {
			return false
		}
	}
	return true
}

// noteLiveAfter makes a live register interfere with what an instruction writes.
func (a *allocator) noteLiveAfter(in *ir.Instr, live ir.Reg) {
	if in.Op == ir.Move && in.A == ir.R(live) { // the two hold the same value
		return
	}
	for _, written := range in.Writes() {
		if written != live {
			a.addInterference(live, written)
		}
	}
}

func (a *allocator) addInterference(x, y ir.Reg) {
	a.interferes[x] = append(a.interferes[x], y)
	a.interferes[y] = append(a.interferes[y], x)
}

// root returns the register that stands for all that reg has been coalesced with.
func (a *allocator) root(reg ir.Reg) ir.Reg {
	for a.parent[reg] != reg {
		a.parent[reg] = a.parent[a.parent[reg]] // halves the path
		reg = a.parent[reg]
	}
	return reg
}

// coalesce makes two roots one register, unless they interfere.
func (a *allocator) coalesce(kept, absorbed ir.Reg) {
	if kept == absorbed {
		return
	}
	if len(a.interferes[kept]) < len(a.interferes[absorbed]) { // the shorter list is searched and copied
		kept, absorbed = absorbed, kept
	}
	if slices.ContainsFunc(a.interferes[absorbed], func(other ir.Reg) bool { return a.root(other) == kept }) {
		return
	}
	a.parent[absorbed] = kept
	a.interferes[kept] = append(a.interferes[kept], a.interferes[absorbed]...)
	a.interferes[absorbed] = nil
}

// numberOf returns a register's final number, and chooses it on the first call.
func (a *allocator) numberOf(reg ir.Reg) ir.Reg {
	reg = a.root(reg)
	if reg == ir.ID || a.numbers[reg] != 0 {
		return a.numbers[reg]
	}
	for _, other := range a.interferes[reg] {
		a.deniedTo[a.numbers[a.root(other)]] = reg
	}
	free := ir.ID + 1
	for int(free) < len(a.deniedTo) && a.deniedTo[free] == reg {
		free++
	}
	if int(free) == len(a.deniedTo) {
		a.deniedTo = append(a.deniedTo, reg)
	}
	a.numbers[reg] = free
	return free
}

// renumber returns the code with each register's final number.
func (a *allocator) renumber() []ir.Instr {
	// An ir.Func promises to read no register before it writes it.
	var code []ir.Instr
	for _, reg := range a.unwritten {
		code = append(code, ir.Instr{Op: ir.Move, Dst: a.numberOf(reg), A: ir.K(0), Line: a.code[0].Line, Calls: a.code[0].Calls})
	}
	for _, in := range a.code {
		a.renumberInstr(&in)
		if in.Op.Jumps() {
			in.Target += len(a.unwritten)
		}
		code = append(code, in)
	}
	return code
}

// The Reg of a constant, and a result that the operation lacks, are ir.ID and so stay as they are.
func (a *allocator) renumberInstr(in *ir.Instr) {
	for _, reg := range []*ir.Reg{&in.A.Reg, &in.B.Reg, &in.Index.Reg, &in.Dst, &in.OK, &in.Chosen} {
		*reg = a.numberOf(*reg)
	}
	for i := range in.Args {
		in.Args[i].Reg = a.numberOf(in.Args[i].Reg)
	}
	for i := range in.Cases {
		a.renumberInstr(&in.Cases[i])
	}
}
