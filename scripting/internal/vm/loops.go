package vm

import (
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// These loops run one instruction over a span. They make each load and store once,
// 64 bits wide, which is why none uses copy. Each begins by cutting its slices to one
// length, which lets Go drop the bounds checks.

//go:norace
func move(d, a []int64) {
	a = a[:len(d)]
	i := 0
	for ; i < len(d)-3; i += 4 {
		d[i] = a[i]
		d[i+1] = a[i+1]
		d[i+2] = a[i+2]
		d[i+3] = a[i+3]
	}
	for ; i < len(d); i++ {
		d[i] = a[i]
	}
}

//go:norace
func moveOrdered(d, a []int64) {
	a = a[:len(d)]
	for i := range d {
		d[i] = atomic.LoadInt64(&a[i])
	}
}

//go:norace
func add(d, a, b []int64) {
	a, b = a[:len(d)], b[:len(d)]
	i := 0
	for ; i < len(d)-3; i += 4 {
		d[i] = a[i] + b[i]
		d[i+1] = a[i+1] + b[i+1]
		d[i+2] = a[i+2] + b[i+2]
		d[i+3] = a[i+3] + b[i+3]
	}
	for ; i < len(d); i++ {
		d[i] = a[i] + b[i]
	}
}

//go:norace
func moveSome(d, a []int64, states stateSet) {
	for ; states != 0; states = states.rest() {
		i := states.first()
		d[i] = a[i]
	}
}

//go:norace
func addSome(d, a, b []int64, states stateSet) {
	for ; states != 0; states = states.rest() {
		i := states.first()
		d[i] = a[i] + b[i]
	}
}

// drawEach is lab.random. It returns how many values it drew before a range that is empty.
//
//go:norace
func (t *thread) drawEach(d, lo, hi []int64) int {
	lo, hi = lo[:len(d)], hi[:len(d)]
	for i := range d {
		if lo[i] > hi[i] {
			return i
		}
		d[i] = t.draw(lo[i], hi[i])
	}
	return len(d)
}

// compute runs any other arithmetic. The common operations have loops of their own.
//
//go:norace
func compute(in *instr, d, a, b []int64) error {
	a, b = a[:len(d)], b[:len(d)]
	switch op, cond := in.op, in.cond; op {
	case ir.Sub:
		for i := range d {
			d[i] = a[i] - b[i]
		}
	case ir.Mul:
		for i := range d {
			d[i] = a[i] * b[i]
		}
	case ir.And:
		for i := range d {
			d[i] = a[i] & b[i]
		}
	case ir.Compare:
		for i := range d {
			d[i] = ir.Bit(cond.Holds(a[i], b[i]))
		}
	default:
		for i := range d {
			v, err := ir.Eval(op, cond, a[i], b[i])
			if err != nil {
				return err
			}
			d[i] = v
		}
	}
	return nil
}

// accessWords runs an instruction whose cells are bare words, in up to n states.
// It returns how many it did before one that it leaves to thread.perform: one with
// a bad index, or with a lock that is contended or misused.
//
//go:norace
func accessWords(in *instr, from, n int) int {
	index := in.index.column(from, n)
	d, a, b := in.d.column(from, n), in.a.column(from, n), in.b.column(from, n)
	op, cells := in.op, in.cells
	first, stride := in.layout.cell(1, from), in.layout.stride
	for i, at := range index {
		if uint64(at-1) >= cells {
			return i
		}
		cell := (*int64)(unsafe.Add(first, uintptr(at-1)*stride+uintptr(i)*wordSize))
		switch op {
		case ir.Load:
			d[i] = *cell
		case ir.Store:
			*cell = a[i]
		case loadOrderedAt:
			d[i] = atomic.LoadInt64(cell)
		case storeOrdered:
			atomic.StoreInt64(cell, a[i])
		case ir.FetchAdd:
			d[i] = atomic.AddInt64(cell, a[i])
		case ir.Swap:
			d[i] = atomic.SwapInt64(cell, a[i])
		case ir.CAS:
			d[i] = ir.Bit(atomic.CompareAndSwapInt64(cell, a[i], b[i]))
		case syncWord:
			// The plain look spares a held lock's cache line from being taken away for
			// nothing. An unlock goes without, since it would fetch the line twice.
			missed := in.polls && *cell != a[i] || !atomic.CompareAndSwapInt64(cell, a[i], b[i])
			if missed && !swapAny(cell, in.otherSwaps) {
				return i
			}
			if in.succeeds {
				d[i] = 1
			}
		default:
			return i
		}
	}
	return n
}

// decide returns whether the first state takes a jump, and how many states in a row do as it does.
// It loads each operand once, because another thread may be changing it.
//
//go:norace
func decide(cond ir.Cond, a, b []int64) (taken bool, alike int) {
	if cond == ir.Eq || cond == ir.Ne {
		b = b[:len(a)]
		equal := a[0] == b[0]
		for alike = 1; alike < len(a) && (a[alike] == b[alike]) == equal; {
			alike++
		}
		return equal == (cond == ir.Eq), alike
	}
	if cond == ir.Le { // a <= b is the opposite of b < a
		a, b = b, a
	}
	b = b[:len(a)]
	less := a[0] < b[0]
	for alike = 1; alike < len(a) && (a[alike] < b[alike]) == less; {
		alike++
	}
	return less == (cond == ir.Lt), alike
}

// decideEach returns those of some states that take a jump. No branch of its own depends on
// the operands, since the CPU would guess that wrong half of the time.
//
//go:norace
func decideEach(cond ir.Cond, a, b []int64, states stateSet) stateSet {
	var less, equal stateSet
	for rest := states; rest != 0; rest = rest.rest() {
		i := rest.first()
		x, y := a[i], b[i]
		less |= stateSet(ir.Bit(x < y)) << i
		equal |= stateSet(ir.Bit(x == y)) << i
	}
	switch cond {
	case ir.Eq:
		return equal
	case ir.Ne:
		return states &^ equal
	case ir.Lt:
		return less
	default:
		return less | equal
	}
}

// maxMoveLinesWidth is the widest column whose stores may still fit a store buffer.
const maxMoveLinesWidth = 64

// moveLines runs code of nothing but moves, in columns of whole cache lines, with a store
// to a contended line before each column. That is the quickest way to a reordering.
//
// A store stays in the buffer only while the buffer has room for those that follow it. So
// this keeps to registers, and stores nothing to the stack. It also moves the words of two
// states at once, which halves the stores. Each word is still read and written whole, and once.
//
//go:norace
//go:nocheckptr
func moveLines(moves []instr, from, to, width int, contended *contendedLines, lines int) {
	type line [statesPerLine / 2][2]int64
	wrap := uintptr(lines-1) * cpu.Line
	delayAt := uintptr(from/width) * cpu.Line
	size := uintptr(width) * wordSize
	for at, end := uintptr(from)*wordSize, uintptr(to)*wordSize; at < end; at += size {
		*(*int64)(unsafe.Add(unsafe.Pointer(contended), delayAt&wrap)) = 1
		delayAt += cpu.Line
		for i := range moves {
			in := &moves[i]
			target := unsafe.Add(in.d.at, at&in.d.mask)
			source := unsafe.Add(in.a.at, at&in.a.mask)
			for offset := uintptr(0); offset < size; offset += unsafe.Sizeof(line{}) {
				d, a := (*line)(unsafe.Add(target, offset)), (*line)(unsafe.Add(source, offset))
				d[0] = a[0]
				d[1] = a[1]
				d[2] = a[2]
				d[3] = a[3]
			}
		}
	}
}
