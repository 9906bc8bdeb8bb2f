package compile

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An allocator packs registers. Fewer of them, and fewer moves between them,
// mean narrower columns for the VM and smaller states for the model.
type allocator struct {
	code    []ir.Instr
	clashes [][]ir.Reg // the registers that each cannot share with
	leader  []ir.Reg   // a forest of the registers that have been made one
	unset   []ir.Reg   // read, on some path, before they are written
}

// allocate returns the code with its registers packed, unless that is too much work.
func allocate(code []ir.Instr, regs int) (ir.Func, bool) {
	a := &allocator{code: code, clashes: make([][]ir.Reg, regs), leader: make([]ir.Reg, regs)}
	for r := range a.leader {
		a.leader[r] = ir.Reg(r)
	}
	if !a.findClashes() {
		return ir.Func{}, false
	}
	// Later moves first: a loop's matter more than those that lead into it.
	for pc := range slices.Backward(code) {
		if in := &code[pc]; in.Op == ir.Move && in.A.IsReg && in.A.Reg != ir.ID {
			a.unite(a.find(in.Dst), a.find(in.A.Reg))
		}
	}
	return a.rename(), true
}

func writes(in *ir.Instr) []ir.Reg {
	return []ir.Reg{in.Dst, in.OK}[:results(in.Op)]
}

func (a *allocator) clash(r, s ir.Reg) {
	a.clashes[r], a.clashes[s] = append(a.clashes[r], s), append(a.clashes[s], r)
}

// findClashes walks back from the reads of each register to its writes.
// Whatever else is written on the way cannot share with it.
func (a *allocator) findClashes() bool {
	fn := ir.Func{Code: a.code}
	before, reads := make([][]int, len(a.code)), make([][]int, len(a.leader))
	for pc := range a.code {
		in := &a.code[pc]
		for _, next := range fn.Next(pc) {
			before[next] = append(before[next], pc)
		}
		for _, r := range in.Reads() {
			reads[r] = append(reads[r], pc)
		}
		if in.Op.HasOK() {
			a.clash(in.Dst, in.OK)
		}
	}
	live, steps := make([]ir.Reg, len(a.code)), 0 // the last register found live before each position
	for r := ir.ID + 1; int(r) < len(reads) && steps <= maxSteps; r++ {
		for todo := reads[r]; len(todo) > 0; steps++ {
			pc := todo[len(todo)-1]
			if todo = todo[:len(todo)-1]; live[pc] == r {
				continue
			}
			if live[pc] = r; pc == 0 {
				a.unset = append(a.unset, r)
			}
			for _, prev := range before[pc] {
				if a.livesThrough(&a.code[prev], r) {
					todo = append(todo, prev)
				}
			}
		}
	}
	return steps <= maxSteps
}

// livesThrough reports whether r, live after an instruction, is so before it too.
func (a *allocator) livesThrough(in *ir.Instr, r ir.Reg) bool {
	through := true
	for _, w := range writes(in) {
		if w == r {
			through = false
		} else if in.Op != ir.Move || in.A != ir.R(r) {
			a.clash(r, w)
		}
	}
	return through
}

func (a *allocator) find(r ir.Reg) ir.Reg {
	for a.leader[r] != r {
		a.leader[r] = a.leader[a.leader[r]]
		r = a.leader[r]
	}
	return r
}

// unite makes two registers one, unless they clash.
func (a *allocator) unite(r, s ir.Reg) {
	if len(a.clashes[r]) < len(a.clashes[s]) {
		r, s = s, r
	}
	if r != s && !slices.ContainsFunc(a.clashes[s], func(t ir.Reg) bool { return a.find(t) == r }) {
		a.leader[s], a.clashes[r], a.clashes[s] = r, append(a.clashes[r], a.clashes[s]...), nil
	}
}

// rename gives each register the lowest number that none of its clashes has.
func (a *allocator) rename() ir.Func {
	number := make([]ir.Reg, len(a.leader))
	takenFor := []ir.Reg{ir.ID} // by number, the last register that could not have it
	renamed := func(r ir.Reg) ir.Reg {
		if r = a.find(r); r == ir.ID || number[r] != 0 {
			return number[r]
		}
		for _, other := range a.clashes[r] {
			takenFor[number[a.find(other)]] = r
		}
		free := 1 + slices.IndexFunc(takenFor[1:], func(by ir.Reg) bool { return by != r })
		if free == 0 {
			free, takenFor = len(takenFor), append(takenFor, r)
		}
		number[r] = ir.Reg(free)
		return number[r]
	}
	// An option of a choice is read only where it was written, but only at run time is that plain.
	var code []ir.Instr
	for _, r := range a.unset {
		code = append(code, ir.Instr{Op: ir.Move, Dst: renamed(r), Line: a.code[0].Line})
	}
	for _, in := range a.code {
		operands := []*ir.Operand{&in.A, &in.B, &in.Index}
		for i := range in.Args {
			operands = append(operands, &in.Args[i])
		}
		for _, o := range operands {
			o.Reg = renamed(o.Reg)
		}
		in.Dst, in.OK = renamed(in.Dst), renamed(in.OK)
		if jumps(&in) {
			in.Target += len(a.unset)
		}
		code = append(code, in)
	}
	return ir.Func{Code: tidy(code), Regs: len(takenFor)}
}
