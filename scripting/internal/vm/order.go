package vm

import (
	"runtime"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// Go has two strengths of access: a plain one, and sync/atomic's. A script's memory
// order gets the weaker wherever that is enough, so that a run can show what the order allows.
//
//	                    amd64   arm64
//	relaxed load/store  MOV     LDR, STR
//	acquire load        MOV     LDAR, since Go has no LDAPR
//	release store       MOV     STLR
//	any other fence     none    a full barrier
//
// A read-modify-write is sync/atomic's, whatever its order.

// needsNoBarrier reports whether this machine gives an instruction its order unasked.
func needsNoBarrier(in *ir.Instr) bool {
	if in.Op != ir.Load && in.Op != ir.Store && in.Op != ir.Fence {
		return false
	}
	// On x86 every load acquires, and every store releases.
	return in.Order == ir.Relaxed || runtime.GOARCH == "amd64" && in.Order != ir.SeqCst
}

// dropNeedlessBarriers makes such accesses plain, and such fences jumps to the next instruction.
func dropNeedlessBarriers(code []ir.Instr) {
	for pc := range code {
		in := &code[pc]
		if !needsNoBarrier(in) {
			continue
		}
		in.Order = ir.Unordered
		if in.Op == ir.Fence {
			in.Op = ir.Jump
			in.Target = pc + 1
		}
	}
}
