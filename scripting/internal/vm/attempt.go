package vm

import (
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A verdict says how an attempt went.
type verdict uint8

const (
	succeeded verdict = iota
	mustWait
	misused
)

func succeededOr(ok bool, otherwise verdict) verdict {
	if ok {
		return succeeded
	}
	return otherwise
}

// attempt performs an operation from FetchAdd to Close without waiting, and returns its Dst and OK.
func attempt(op ir.Op, kind ir.Kind, cell unsafe.Pointer, a, b int64) (v int64, ok bool, how verdict) {
	switch op {
	case ir.FetchAdd:
		v = atomic.AddInt64((*int64)(cell), a)
	case ir.Swap:
		v = atomic.SwapInt64((*int64)(cell), a)
	case ir.CAS:
		v = ir.Bit(atomic.CompareAndSwapInt64((*int64)(cell), a, b))
	case ir.Lock, ir.RLock:
		how = succeededOr(quickLock(op, kind, cell), mustWait)
	case ir.TryLock:
		v = ir.Bit(tryLock(kind, cell))
	case ir.Unlock, ir.RUnlock:
		how = succeededOr(quickLock(op, kind, cell), misused)
	case ir.Send:
		how = (*channel)(cell).send(a, nil)
	case ir.TrySend:
		if how = (*channel)(cell).send(a, nil); how != misused {
			v, how = ir.Bit(how == succeeded), succeeded
		}
	case ir.Recv:
		return (*channel)(cell).receive(nil)
	case ir.TryRecv:
		v, ok, _ = (*channel)(cell).receive(nil)
	default:
		how = succeededOr((*channel)(cell).close(), misused)
	}
	return v, ok, how
}
