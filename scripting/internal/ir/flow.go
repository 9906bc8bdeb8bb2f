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
	return regs
}

// Next returns the positions that can follow the instruction at pc.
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

// Liveness holds, for each position, the registers whose values may yet be read.
type Liveness []big.Int

// At reports whether r is live just before the instruction at pc.
func (l Liveness) At(pc int, r Reg) bool { return l[pc].Bit(int(r)) == 1 }

// Live works out the function's liveness.
func (f *Func) Live() Liveness {
	live := make(Liveness, len(f.Code))
	var now big.Int
	for changed := true; changed; {
		changed = false
		for pc := len(f.Code) - 1; pc >= 0; pc-- {
			in := &f.Code[pc]
			now.SetInt64(0)
			for _, next := range f.Next(pc) {
				now.Or(&now, &live[next])
			}
			if in.Op.HasDst() {
				now.SetBit(&now, int(in.Dst), 0)
			}
			if in.Op.HasOK() {
				now.SetBit(&now, int(in.OK), 0)
			}
			for _, r := range in.Reads() {
				now.SetBit(&now, int(r), 1)
			}
			if now.Cmp(&live[pc]) != 0 {
				live[pc].Set(&now)
				changed = true
			}
		}
	}
	return live
}
