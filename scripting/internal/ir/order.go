package ir

// An Order is the memory ordering of an access to a value, or of a Fence. Those
// from Relaxed to SeqCst mean what they mean in C.
type Order uint8

// The orderings.
const (
	Unordered Order = iota // a plain load or store, which can be part of a data race
	Relaxed                // atomic, but it orders no other access
	Acquire                // later accesses stay after it
	Release                // earlier accesses stay before it
	AcqRel                 // both
	SeqCst                 // sequentially consistent, as all of sync/atomic is

	// These are Arm's own, and only a Fence has them. They add nothing to happens-before.
	StoreStore // DMB ST: earlier stores stay before later ones
	ISB        // later loads stay after those on which an earlier branch or address depends
)

var orderNames = [...]string{
	Unordered: "plain", Relaxed: "relaxed", Acquire: "acquire", Release: "release", AcqRel: "acq_rel", SeqCst: "seq_cst",
	StoreStore: "dmb_st", ISB: "isb",
}

// String returns the order as a script spells it.
func (o Order) String() string { return orderNames[o] }

// Acquires reports whether the order includes Acquire.
func (o Order) Acquires() bool { return o == Acquire || o == AcqRel || o == SeqCst }

// Releases reports whether the order includes Release.
func (o Order) Releases() bool { return o == Release || o == AcqRel || o == SeqCst }

// Orders returns the orders that a script may give to an access or a Fence, weakest first.
func (op Op) Orders() []Order {
	switch op {
	case Load:
		return []Order{Relaxed, Acquire, SeqCst}
	case Store:
		return []Order{Relaxed, Release, SeqCst}
	case FetchAdd, Swap, CAS, ExchangeAdd, CompareExchange:
		return []Order{Relaxed, Acquire, Release, AcqRel, SeqCst}
	case Fence:
		return []Order{ISB, StoreStore, Acquire, Release, AcqRel, SeqCst}
	default:
		return nil
	}
}
