package vm

import (
	"runtime"
	"sync/atomic"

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
// It also drops the dependency of a Lookup, which only the model has a use for.
func dropNeedlessBarriers(code []ir.Instr) {
	for pc := range code {
		in := &code[pc]
		if in.Op == ir.Lookup {
			in.Op = ir.Move
			in.B = ir.Operand{}
		}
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

// exchange performs an ExchangeAdd or a CompareExchange, neither of which sync/atomic has.
func exchange(op ir.Op, cell *int64, a, b int64) (old int64) {
	if op == ir.ExchangeAdd {
		return atomic.AddInt64(cell, a) - a
	}
	for !atomic.CompareAndSwapInt64(cell, a, b) {
		old = atomic.LoadInt64(cell)
		if old != a {
			return old
		}
	}
	return a
}
