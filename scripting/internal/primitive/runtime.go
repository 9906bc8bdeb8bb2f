package primitive

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A Runtime carries out a primitive's operations on real threads. It stands on
// Go's own lock or channel, so that a script measures what a Go program would pay.
//
// The VM lays cells out by hand, so a cell is known here by its address.
type Runtime interface {
	Layout(f *ir.Field) Layout
	// Reset gives a cell that no thread is using a state, as Step knows it. The race
	// detector cannot see that this comes before an Unblock, which the watchdog calls.
	Reset(cell unsafe.Pointer, f *ir.Field, word int64, queued []int64)
	// Save returns the state of a cell that no thread is using.
	Save(cell unsafe.Pointer, f *ir.Field) (word int64, queued []int64)

	// Try performs an operation unless it would have to wait, and returns its Dst and OK.
	Try(op ir.Op, cell unsafe.Pointer, a int64) (v int64, ok bool, status Status)
	// Wait performs an operation that Try could not, and blocks for as long as that
	// takes. To end a run, the VM makes halt ready, and then calls Unblock
	// again and again. Wait must return after one or the other.
	Wait(op ir.Op, cell unsafe.Pointer, a int64, halt <-chan struct{}) (v int64, ok bool, status Status)
	// Unblock lets a thread out of Wait, at the price of the cell's meaning.
	Unblock(cell unsafe.Pointer)
	// Blocks reports whether a thread that is in Wait for the operation may still
	// need another thread to act. It is called while threads run.
	Blocks(op ir.Op, cell unsafe.Pointer) bool
}

// A Layout says what memory a cell takes.
type Layout struct {
	Size uintptr // a multiple of 8 bytes
	Heap int     // roughly how many more bytes it points to
	// Allocate returns n cells in a row that the garbage collector can look into.
	// It is nil if a cell has no pointers, and so can lie in any zeroed memory.
	Allocate func(n uintptr) unsafe.Pointer
}

// layoutWithPointers returns the layout of a cell of type T, which points to about so many more bytes.
func layoutWithPointers[T any](heap int) Layout {
	var cell T
	return Layout{
		Size:     unsafe.Sizeof(cell),
		Heap:     heap,
		Allocate: func(n uintptr) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(make([]T, n))) },
	}
}

// A Status says how an operation went.
type Status uint8

// The statuses.
const (
	Done     Status = iota
	MustWait        // nothing has happened, because another thread has to act first
	Misused         // the run must fail
)

// doneOr returns Done if an operation succeeded, and otherwise the given status.
func doneOr(succeeded bool, otherwise Status) Status {
	if succeeded {
		return Done
	}
	return otherwise
}

// sizeInWords rounds a size up to whole 64-bit words.
func sizeInWords(size uintptr) uintptr { return (size + 7) &^ 7 }

// unknown is the panic for an operation that the compiler cannot have given to a primitive.
func unknown(op ir.Op) string { return "primitive: unknown operation " + op.String() }
