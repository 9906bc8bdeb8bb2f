package vm

import (
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// An increment is the commonest contended work: adding a constant to a fixed
// cell, perhaps under a mutex. Scalar code runs it as the loop that a Go programmer
// would write, so that dispatch does not hide the contention being measured.
type increment struct {
	style incrementStyle
	cell  *int64
	step  int64
	mutex *primitive.GoMutex // nil if there is none
	lock  *instr             // the instruction that takes the mutex, for hang reports
}

// An incrementStyle is a way to add to a cell.
type incrementStyle uint8

const (
	plainLoadAndStore incrementStyle = iota
	orderedLoadAndStore
	atomicAdd
	casLoop // load, and compare-and-swap, until that succeeds
)

// findIncrement returns the increment that is the whole of the code from one position up to another, or nil.
func (lf *linkedFunc) findIncrement(from, to int) *increment {
	switch body := lf.fused[from:to]; {
	case len(body) >= 3 && body[0].op == ir.Lock:
		return lf.lockedIncrement(from, to)
	case len(body) == 1:
		return lf.oneStepIncrement(body[0])
	case len(body) == 3 || len(body) == 4:
		return lf.loadedIncrement(body, from)
	default:
		return nil
	}
}

// lockedIncrement matches a lock of a mutex, an increment, and the unlock.
func (lf *linkedFunc) lockedIncrement(from, to int) *increment {
	lock, unlock := lf.fused[from], lf.fused[to-1]
	c, fixed := fixedCell(lf.fields, lock.source)
	if !fixed || lf.fields[c.Field].Kind != ir.Mutex || unlock.op != ir.Unlock || !lf.usesCell(unlock, c) {
		return nil
	}
	inner := lf.findIncrement(from+1, to-1)
	if inner == nil || inner.mutex != nil {
		return nil
	}
	inner.mutex = (*primitive.GoMutex)(lf.cellOperand(c).at)
	inner.lock = new(lf.code[from]) // a copy, since a repeat may take the original's place
	return inner
}

// oneStepIncrement matches s.x = s.x + k on a plain cell, and s.x:add(k) whose result is not used.
func (lf *linkedFunc) oneStepIncrement(fu fused) *increment {
	if step, ok := constantStep(fu, fu.d); ok && fu.d.isCell {
		return lf.newIncrement(plainLoadAndStore, fu.d.cell, step)
	}
	c, fixed := fixedCell(lf.fields, fu.source)
	if fixed && fu.op == ir.FetchAdd && fu.a.isConstant() && !lf.neededAfter(fu.pc, fu.d.Reg) {
		return lf.newIncrement(atomicAdd, c, fu.a.Const)
	}
	return nil
}

// loadedIncrement matches an ordered load and an addition, followed either by an
// ordered store, or by a compare-and-swap and a branch back to the load at position top.
func (lf *linkedFunc) loadedIncrement(body []fused, top int) *increment {
	load, add, write, last := body[0], body[1], body[2], body[len(body)-1]
	old, sum := load.d, add.d
	unused := func(l location) bool { return l.IsReg && !lf.neededAfter(last.pc, l.Reg) }
	c, fixed := fixedCell(lf.fields, load.source)
	step, adds := constantStep(add, old)
	if load.op != ir.Load || !fixed || !adds || !lf.usesCell(write, c) || !unused(old) || !unused(sum) {
		return nil
	}
	if len(body) == 3 && write.op == ir.Store && write.a == sum {
		return lf.newIncrement(orderedLoadAndStore, c, step)
	}
	swaps := write.op == ir.CAS && write.a == old && write.b == sum && sum != old && unused(write.d)
	ifFailed := last.op == ir.Branch && last.source.Cond == ir.Eq && last.a == write.d && last.b == location{}
	if len(body) == 4 && swaps && ifFailed && last.target == top {
		return lf.newIncrement(casLoop, c, step)
	}
	return nil
}

func (lf *linkedFunc) usesCell(fu fused, c ir.Cell) bool {
	own, fixed := fixedCell(lf.fields, fu.source)
	return fixed && own == c
}

func (lf *linkedFunc) newIncrement(style incrementStyle, c ir.Cell, step int64) *increment {
	return &increment{style: style, cell: (*int64)(lf.cellOperand(c).at), step: step}
}

// constantStep returns the constant that an instruction adds to a location, if that is what it does.
func constantStep(fu fused, to location) (int64, bool) {
	switch {
	case fu.op == ir.Add && fu.a == to && fu.b.isConstant():
		return fu.b.Const, true
	case fu.op == ir.Add && fu.b == to && fu.a.isConstant():
		return fu.a.Const, true
	case fu.op == ir.Sub && fu.a == to && fu.b.isConstant():
		return -fu.b.Const, true
	default:
		return 0, false
	}
}

// markRepeats gives each counted loop whose body is an increment one instruction for all
// of it. The instructions that it stands for stay in place, so jumps to those still work.
func (lf *linkedFunc) markRepeats() {
	for i := 1; i < len(lf.fused); i++ {
		add, test := &lf.code[i-1], &lf.code[i]
		counter, top := lf.fused[i-1].d, lf.fused[i].target
		step, steps := constantStep(lf.fused[i-1], counter)
		loopsBack := test.op == branch && test.cond == ir.Le && top < i-1
		comparesCounter := test.a == add.d && test.b != add.d && !test.shared
		if !steps || step != 1 || !counter.IsReg || !loopsBack || !comparesCounter {
			continue
		}
		if inc := lf.findIncrement(top, i-1); inc != nil {
			lf.code[top] = instr{op: repeat, d: add.d, a: test.b, increment: inc, source: lf.code[top].source}
			lf.fused[top].target = i + 1
		}
	}
}

// run makes n increments. With a mutex, each is a short critical section (see section.go).
//
//go:norace
func (inc *increment) run(t *thread, n int) {
	if inc.mutex == nil {
		addTimes(inc.style, inc.cell, inc.cell, inc.step, n)
		return
	}
	t.publish(inc.lock, unsafe.Pointer(inc.mutex))
	mu, cell, step := &inc.mutex.Mutex, inc.cell, inc.step
	if inc.style == plainLoadAndStore { // a call would lengthen the critical section
		for range n {
			mu.Lock()
			*cell += step
			mu.Unlock()
		}
	} else {
		for range n {
			mu.Lock()
			addTimes(inc.style, cell, cell, step, 1)
			mu.Unlock()
		}
	}
	t.publish(nil, nil)
}

// addTimes gets the cell under two names, so that the compiler cannot keep it in a register.
//
//go:norace
//go:noinline
func addTimes(style incrementStyle, cell, alias *int64, step int64, n int) {
	switch style {
	case plainLoadAndStore:
		// So short a loop would run at a pace set by its alignment in memory, so it is unrolled.
		for ; n >= 4; n -= 4 {
			*cell = *alias + step
			*cell = *alias + step
			*cell = *alias + step
			*cell = *alias + step
		}
		for range n {
			*cell = *alias + step
		}
	case orderedLoadAndStore:
		for range n {
			atomic.StoreInt64(cell, atomic.LoadInt64(cell)+step)
		}
	case casLoop:
		for n > 0 {
			old := atomic.LoadInt64(cell)
			if atomic.CompareAndSwapInt64(cell, old, old+step) {
				n--
			}
		}
	case atomicAdd:
		for range n {
			atomic.AddInt64(cell, step)
		}
	}
}
