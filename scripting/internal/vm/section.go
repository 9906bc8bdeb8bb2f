package vm

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// markBriefSections finds, in scalar code, each lock of a fixed mutex, or read lock, that is sure
// to be followed by its unlock, with nothing between that can wait, loop or
// fail. Such a pair cannot be misused, so it need not count itself a holder, and
// costs what it would in Go.
func (b *binding) markBriefSections(drafts []draft, code []instr) {
	earliest := map[*instr]int{} // by target: the first instruction that jumps there, or -1 if one jumps back
	for i := len(drafts) - 1; i >= 0; i-- {
		if in := &code[i]; in.to != nil && earliest[in.to] >= 0 {
			if earliest[in.to] = i; in.fuel > 0 {
				earliest[in.to] = -1
			}
		}
	}
	for i, d := range drafts {
		c, fixed := fixedCell(b.fields, d.source)
		release, brief := ir.Unlock, lockBriefly
		if code[i].op == ir.RLock {
			release, brief = ir.RUnlock, rLockBriefly
		} else if code[i].op != ir.Lock || code[i].field.Kind != ir.Mutex {
			continue
		}
		for j, pending := i+1, map[*instr]bool{}; fixed && j < len(drafts); j++ {
			in := &code[j]
			if from, jumpedTo := earliest[in]; jumpedTo && from <= i {
				break
			}
			delete(pending, in)
			if released, _ := fixedCell(b.fields, in.source); in.op == release && released == c && len(pending) == 0 {
				code[i].op, code[i].a = brief, b.cellOperand(c)
				in.op, in.a = brief+1, b.cellOperand(c)
			}
			if in.op == branch && in.fuel == 0 {
				pending[in.to] = true
			} else if in.op != mask && in.op != loadOrdered && (!pure(in.op) || in.op == ir.Div || in.op == ir.Mod) {
				break
			}
		}
	}
}
