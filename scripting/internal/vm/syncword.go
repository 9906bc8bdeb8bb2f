package vm

// Where threads share a worker, a lock is a bare word that primitive.TryWord steps.
// That takes far longer than the access which it guards, so the linker works out
// the usual steps beforehand, and each becomes one compare-and-swap.

import (
	"sync/atomic"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A swap is a whole call on a bare word that has been worked out beforehand.
type swap struct{ from, to int64 }

// bindUsualSteps makes an operation on a bare word a syncWord, if a call usually
// succeeds in one step that depends on the word alone.
func (lf *linkedFunc) bindUsualSteps(in *instr) {
	op := in.op
	method := in.layout.primitive.MethodFor(op)
	if method.Args > 0 || op.HasOK() {
		return
	}
	var swaps []swap
	for _, word := range method.Usual {
		move := in.layout.primitive.Step(primitive.View{Field: in.layout.field, Op: op, Word: word})
		if move.Kind == primitive.Completes && move.Result == ir.Bit(op.HasDst()) {
			swaps = append(swaps, swap{word, move.Word})
		}
	}
	if swaps == nil {
		return
	}
	in.op = syncWord
	in.succeeds = op.HasDst()
	in.a, in.b = lf.operand(ir.K(swaps[0].from)), lf.operand(ir.K(swaps[0].to))
	in.otherSwaps = swaps[1:]
}

// swapAny makes the first of the swaps that fits a cell, and reports whether there was one.
//
//go:norace
func swapAny(cell *int64, swaps []swap) bool {
	for _, s := range swaps {
		if *cell == s.from && atomic.CompareAndSwapInt64(cell, s.from, s.to) {
			return true
		}
	}
	return false
}
