package ir

import "math/big"

// Reads returns the registers that the instruction reads.
func (in *Instr) Reads() []Reg {
	var regs []Reg
	for _, o := range append([]Operand{in.A, in.B, in.Index}, in.Args...) {
		if o.IsReg {
			regs = append(regs, o.Reg)
		}
	}
	for i := range in.Cases {
		regs = append(regs, in.Cases[i].Reads()...)
	}
	return regs
}

// Writes returns the registers that the instruction writes.
func (in *Instr) Writes() []Reg { return []Reg{in.Dst, in.OK, in.Chosen}[:in.Op.Results()] }

// Next returns the positions that can follow the instruction at pc. For a
// Branch, the first is the one that follows if it is not taken.
func (f *Func) Next(pc int) []int {
	switch in := &f.Code[pc]; in.Op {
	case Jump:
		return []int{in.Target}
	case Branch:
		return []int{pc + 1, in.Target}
	case Fail, Return:
		return nil
	default:
		return []int{pc + 1}
	}
}

// Liveness holds, for each position, a bit for each register whose value may yet be read.
type Liveness []big.Int

// At reports whether r is live just before the instruction at pc.
func (l Liveness) At(pc int, r Reg) bool { return l[pc].Bit(int(r)) == 1 }

// Live works out the function's liveness by backward data flow. A register is
// live before an instruction that reads it, and before one that does not write
// it if it is live after. Loops need several passes, until nothing changes.
func (f *Func) Live() Liveness {
	live := make(Liveness, len(f.Code))
	var before big.Int
	for changed := true; changed; {
		changed = false
		for pc := len(f.Code) - 1; pc >= 0; pc-- {
			in := &f.Code[pc]
			before.SetInt64(0)
			for _, next := range f.Next(pc) {
				before.Or(&before, &live[next])
			}
			for _, r := range in.Writes() {
				before.SetBit(&before, int(r), 0)
			}
			for _, r := range in.Reads() {
				before.SetBit(&before, int(r), 1)
			}
			if before.Cmp(&live[pc]) != 0 {
				live[pc].Set(&before)
				changed = true
			}
		}
	}
	return live
}
