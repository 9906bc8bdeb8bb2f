package vm

import (
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An increment is the commonest contended work: adding a constant to a fixed
// cell, perhaps under a mutex. It runs as the loop that a Go programmer would
// write, so that dispatch does not hide the contention being measured.
type increment struct {
	kind  method
	cell  *int64
	step  int64
	mutex *mutex
	lock  *instr // that takes the mutex
}

// A method is a way to add to a cell.
type method uint8

const (
	plainly    method = iota // load and store
	inOrder                  // the same, sequentially consistent
	atOnce                   // one atomic addition
	byRetrying               // load, and compare-and-swap until that succeeds
)

// findIncrement returns the increment that is the whole of some drafts, whose code is also given, or nil.
func (b *binding) findIncrement(drafts []draft, code []instr) *increment {
	if n := len(drafts); n >= 3 && drafts[0].op == ir.Lock && drafts[n-1].op == ir.Unlock {
		c, fixed := fixedCell(b.fields, drafts[0].source)
		released, _ := fixedCell(b.fields, drafts[n-1].source)
		inner := b.findIncrement(drafts[1:n-1], code[1:])
		if !fixed || c != released || code[0].field.Kind != ir.Mutex || inner == nil || inner.mutex != nil {
			return nil
		}
		inner.mutex, inner.lock = (*mutex)(b.cellOperand(c).at), &code[0]
		return inner
	}
	if len(drafts) == 0 || len(drafts) == 2 || len(drafts) > 4 {
		return nil
	}
	first, last := drafts[0], drafts[len(drafts)-1]
	c, fixed := fixedCell(b.fields, first.source)
	found := func(kind method, c ir.Cell, step int64) *increment {
		return &increment{kind: kind, cell: (*int64)(b.cellOperand(c).at), step: step}
	}
	if len(drafts) == 1 {
		if step, ok := stepOf(first, first.d); ok && first.d.isCell {
			return found(plainly, first.d.cell, step)
		}
		if fixed && first.op == ir.FetchAdd && !first.a.IsReg && !b.needed(first.pc, first.d.Reg) {
			return found(atOnce, c, first.a.Const)
		}
		return nil
	}
	sum, write := drafts[1].d, drafts[2]
	written, _ := fixedCell(b.fields, write.source)
	step, ok := stepOf(drafts[1], first.d)
	switch {
	case !ok || !fixed || first.op != ir.Load || written != c || !sum.IsReg || b.needed(last.pc, first.d.Reg) || b.needed(last.pc, sum.Reg):
	case len(drafts) == 3 && write.op == ir.Store && write.a == sum:
		return found(inOrder, c, step)
	case len(drafts) == 4 && write.op == ir.CAS && write.a == first.d && write.b == sum && sum != first.d && !b.needed(last.pc, write.d.Reg) &&
		last.op == ir.Branch && last.source.Cond == ir.Eq && last.a == write.d && last.b == value{} && code[3].to == &code[0]:
		return found(byRetrying, c, step)
	}
	return nil
}

// stepOf returns the constant that a draft adds to a value.
func stepOf(d draft, to value) (int64, bool) {
	constant := func(v value) bool { return !v.IsReg && !v.isCell }
	switch {
	case d.op == ir.Add && d.a == to && constant(d.b):
		return d.b.Const, true
	case d.op == ir.Add && d.b == to && constant(d.a):
		return d.a.Const, true
	case d.op == ir.Sub && d.a == to && constant(d.b):
		return -d.b.Const, true
	}
	return 0, false
}

// fuseLoops gives each counted loop of scalar code one instruction for its step
// and test, or one for all of it if its body is an increment. The instructions
// that they stand for stay in place, so jumps to those still work.
func (b *binding) fuseLoops(drafts []draft, code []instr) {
	for i := 1; i < len(drafts); i++ {
		add, test := &code[i-1], &code[i]
		step, ok := stepOf(drafts[i-1], drafts[i-1].d)
		if !ok || test.op != branch || test.cond != ir.Le || test.fuel == 0 || !drafts[i-1].d.IsReg || test.a != add.d || test.b == add.d || test.shared {
			continue
		}
		add.op, add.a = loopLe, b.operand(ir.K(step))
		top := i - int((uintptr(unsafe.Pointer(test))-uintptr(unsafe.Pointer(test.to)))/unsafe.Sizeof(*test))
		if top >= i-1 || step != 1 {
			continue
		}
		if inc := b.findIncrement(drafts[top:i-1], code[top:]); inc != nil {
			if inc.lock != nil {
				inc.lock = new(*inc.lock)
			}
			code[top] = instr{op: repeat, d: add.d, a: test.b, to: test.next(), increment: inc, source: code[top].source}
		}
	}
}

// run makes n increments. It takes the mutex without counting itself a holder:
// nothing can come between its lock and its unlock.
//
//go:norace
func (inc *increment) run(t *thread, n int) {
	if inc.mutex == nil {
		addTimes(inc.kind, inc.cell, inc.cell, inc.step, n)
		return
	}
	t.show(inc.lock, unsafe.Pointer(inc.mutex))
	mu, cell, step := &inc.mutex.Mutex, inc.cell, inc.step
	if inc.kind == plainly {
		for range n {
			mu.Lock()
			*cell += step
			mu.Unlock()
		}
	} else {
		for range n {
			mu.Lock()
			addTimes(inc.kind, cell, cell, step, 1)
			mu.Unlock()
		}
	}
	t.show(nil, nil)
}

// The cell comes under two names, so that the compiler cannot keep it in a register.
//
//go:norace
//go:noinline
func addTimes(kind method, cell, alias *int64, step int64, n int) {
	switch kind {
	case plainly:
		for ; n >= 4; n -= 4 { // so that the loop's place in memory does not set the pace
			*cell = *alias + step
			*cell = *alias + step
			*cell = *alias + step
			*cell = *alias + step
		}
		for range n {
			*cell = *alias + step
		}
	case inOrder:
		for range n {
			atomic.StoreInt64(cell, atomic.LoadInt64(cell)+step)
		}
	case byRetrying:
		for n > 0 {
			if old := atomic.LoadInt64(cell); atomic.CompareAndSwapInt64(cell, old, old+step) {
				n--
			}
		}
	case atOnce:
		for range n {
			atomic.AddInt64(cell, step)
		}
	}
}
