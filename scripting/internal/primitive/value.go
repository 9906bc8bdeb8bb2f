package primitive

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// These kinds hold an integer or a boolean in one word. They differ in the
// ordering of s.x and s.x = v (see ir.Kind.Order), and in having methods.
var (
	plain    = Primitive{}
	volatile = Primitive{Name: "volatile", Argument: StartValue}

	atomicValue = Primitive{Name: "atomic", Argument: StartValue, Methods: []Method{
		{Name: "add", Op: ir.FetchAdd, Order: ir.SeqCst, Args: 1, Params: "v"},
		{Name: "swap", Op: ir.Swap, Order: ir.SeqCst, Args: 1, Params: "v"},
		{Name: "cas", Op: ir.CAS, Order: ir.SeqCst, Args: 2, Params: "old, new", Bool: true},
		{Name: "fetch_add", Op: ir.ExchangeAdd, Order: ir.SeqCst, Args: 1, Params: "v"},
		{Name: "compare_exchange", Op: ir.CompareExchange, Order: ir.SeqCst, Args: 2, Params: "old, new"},
		{Name: "load", Op: ir.Load, Order: ir.SeqCst},
		{Name: "store", Op: ir.Store, Order: ir.SeqCst, Args: 1, Params: "v"},
		{Name: "load_plain", Op: ir.Load},
		{Name: "store_plain", Op: ir.Store, Args: 1, Params: "v"},
	}}
)

// An Access is what an operation does to a cell that holds a value.
type Access struct {
	Value  int64 // what the cell then holds
	Result int64
	Says   string // the words for a timeline
}

// Apply returns the meaning of an operation of the class ir.Access on a cell that
// holds old. The model and hooks go by this. Real threads use sync/atomic.
func Apply(op ir.Op, old, a, b int64) Access {
	switch op {
	case ir.Load:
		return Access{Value: old, Result: old, Says: "reads {cell} = {result}"}
	case ir.Store:
		return Access{Value: a, Says: "writes {cell} = {a}"}
	case ir.FetchAdd:
		return Access{Value: old + a, Result: old + a, Says: "adds {a} to {cell}, making {result}"}
	case ir.Swap:
		return Access{Value: a, Result: old, Says: "swaps {cell} from {result} to {a}"}
	case ir.CAS:
		if old != a {
			return Access{Value: old, Says: "finds that {cell} is not {a}"}
		}
		return Access{Value: b, Result: 1, Says: "changes {cell} from {a} to {b}"}
	case ir.ExchangeAdd:
		return Access{Value: old + a, Result: old, Says: "adds {a} to {cell}, which was {result}"}
	case ir.CompareExchange:
		access := Apply(ir.CAS, old, a, b)
		access.Result = old
		return access
	default:
		panic(unknown(op))
	}
}
