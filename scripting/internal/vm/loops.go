package vm

import (
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// These loops run one instruction over a span. They make each load and store once, 64 bits wide, and in the order of the states.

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
	case mask:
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

// accessWords runs an instruction on cells of one word, values or bare locks,
// in up to n states. It returns how many it did before one that needs more care:
// a bad index, a busy lock or a misused one.
//
//go:norace
func accessWords(in *instr, from, n int) int {
	index := in.index.column(from, n)
	d, a, b := in.d.column(from, n), in.a.column(from, n), in.b.column(from, n)
	op, first, span, cells := in.op, in.place.cell(1, from), in.place.span, in.cells
	for i, at := range index {
		if uint64(at-1) >= cells {
			return i
		}
		cell := (*int64)(unsafe.Add(first, uintptr(at-1)*span+uintptr(i)*word))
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
		case ir.TryLock:
			d[i] = ir.Bit(turn(unsafe.Pointer(cell), 0, ir.Locked))
		case ir.Unlock:
			if !turn(unsafe.Pointer(cell), ir.Locked, 0) {
				return i
			}
		case ir.Lock: // if nobody holds it or wants it; else with more care
			if *cell != 0 || !turn(unsafe.Pointer(cell), 0, ir.Locked) {
				return i
			}
		default:
			if !(*bareLock)(unsafe.Pointer(cell)).try(op) {
				return i
			}
		}
	}
	return n
}

// decide returns whether the first state takes a jump, and how many states in a row do as it does.
//
//go:norace
func decide(cond ir.Cond, a, b []int64) (taken bool, alike int) {
	switch cond {
	case ir.Eq, ir.Ne:
		b = b[:len(a)]
		equal := a[0] == b[0]
		for alike = 1; alike < len(a) && a[alike] == b[alike] == equal; {
			alike++
		}
		return equal == (cond == ir.Eq), alike
	case ir.Le: // not b < a
		a, b = b, a
	default:
	}
	b = b[:len(a)]
	less := a[0] < b[0]
	for alike = 1; alike < len(a) && a[alike] < b[alike] == less; {
		alike++
	}
	return less == (cond == ir.Lt), alike
}

// line is how many states' cells share a cache line.
const line = 8

// moveLines runs code of nothing but moves over whole lines of states, each
// behind a held store. A store stays buffered only while the buffer has room for
// those that follow, so this keeps to registers and stores nothing to the stack.
//
//go:norace
//go:nocheckptr
func moveLines(moves []instr, from, to int, hot *hotLines, lines int) {
	mask := uintptr(lines-1) * cpu.Line
	for at, end := uintptr(from)*word, uintptr(to)*word; at < end; at += line * word {
		*(*int64)(unsafe.Add(unsafe.Pointer(hot), at*(cpu.Line/line/word)&mask)) = 1
		for i := range moves {
			in := &moves[i]
			d, a := (*[line]int64)(unsafe.Add(in.d.at, at&in.d.mask)), (*[line]int64)(unsafe.Add(in.a.at, at&in.a.mask))
			d[0] = a[0]
			d[1] = a[1]
			d[2] = a[2]
			d[3] = a[3]
			d[4] = a[4]
			d[5] = a[5]
			d[6] = a[6]
			d[7] = a[7]
		}
	}
}
