package compile

import (
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// Fields finds a workload's state fields by name, for actors and hooks alike.
type Fields struct {
	List  []ir.Field
	index map[string]int
}

// NewFields indexes a list of fields.
func NewFields(list []ir.Field) *Fields {
	f := &Fields{List: list, index: make(map[string]int, len(list))}
	for i := range list {
		f.index[list[i].Name] = i
	}
	return f
}

// Index returns the position of a field.
func (f *Fields) Index(name string) (int, bool) {
	i, ok := f.index[name]
	return i, ok
}

// Find returns the position of a field, or an error that suggests another.
func (f *Fields) Find(name string) (int, error) {
	if i, ok := f.index[name]; ok {
		return i, nil
	}
	names := make([]string, len(f.List))
	for i := range f.List {
		names[i] = f.List[i].Name
	}
	hint := suggest.Hint(name, "s.", names)
	if suggest.Nearest(name, names) == "" {
		hint = "declare it in state, or " + hint
	}
	if len(names) == 0 {
		hint = "declare it in state"
	}
	return 0, fmt.Errorf("s.%s is not a state field; %s", name, hint)
}

// HoldsInteger reports whether the field's cells are integers.
func HoldsInteger(f *ir.Field) bool { return f.Kind.Holds() && !f.Bool }

// CheckAssignable says why a script cannot assign a field's cell, or the whole of an array.
func CheckAssignable(f *ir.Field, wholeArray bool) error {
	switch {
	case wholeArray:
		return fmt.Errorf("s.%s is an array, so it cannot be assigned; assign its elements: s.%[1]s[i] = v", f.Name)
	case !f.Kind.Holds():
		return fmt.Errorf("s.%s is %s, so it cannot be assigned; call its methods", f.Name, Describe(f))
	}
	return nil
}

// A Method is an operation that a script calls on a cell.
type Method struct {
	Name  string
	Op    ir.Op
	Args  int
	Order ir.Order
}

var (
	mutexMethods = []Method{{Name: "lock", Op: ir.Lock}, {Name: "unlock", Op: ir.Unlock}, {Name: "trylock", Op: ir.TryLock}}
	methods      = map[ir.Kind][]Method{
		ir.Atomic: {
			{Name: "add", Op: ir.FetchAdd, Args: 1},
			{Name: "swap", Op: ir.Swap, Args: 1},
			{Name: "cas", Op: ir.CAS, Args: 2},
			{Name: "load", Op: ir.Load, Order: ir.SeqCst},
			{Name: "store", Op: ir.Store, Args: 1, Order: ir.SeqCst},
			{Name: "load_plain", Op: ir.Load},
			{Name: "store_plain", Op: ir.Store, Args: 1},
		},
		ir.Mutex:   mutexMethods,
		ir.RWMutex: slices.Concat(mutexMethods, []Method{{Name: "rlock", Op: ir.RLock}, {Name: "runlock", Op: ir.RUnlock}}),
		ir.Chan: {
			{Name: "send", Op: ir.Send, Args: 1},
			{Name: "recv", Op: ir.Recv},
			{Name: "trysend", Op: ir.TrySend, Args: 1},
			{Name: "tryrecv", Op: ir.TryRecv},
			{Name: "close", Op: ir.Close},
		},
	}
)

// Constructors names the lab function that declares each kind of field.
var Constructors = [...]string{
	ir.Volatile: "volatile", ir.Atomic: "atomic", ir.Mutex: "mutex", ir.RWMutex: "rwmutex", ir.Chan: "chan",
}

// MethodOf returns the method of that name which a kind of cell has.
func MethodOf(kind ir.Kind, name string) (Method, bool) {
	for _, m := range methods[kind] {
		if m.Name == name {
			return m, true
		}
	}
	return Method{}, false
}

// FindMethod returns a method of the field's cells, or an error that suggests a way out.
func FindMethod(f *ir.Field, name string) (Method, error) {
	m, ok := MethodOf(f.Kind, name)
	if ok && m.Op == ir.FetchAdd && f.Bool {
		return m, fmt.Errorf("s.%s is a boolean, which :add cannot add to; use :swap or :cas", f.Name)
	}
	if ok {
		return m, nil
	}
	var names []string
	for _, m := range methods[f.Kind] {
		names = append(names, m.Name)
	}
	hint := suggest.Hint(name, ":", names)
	if len(names) == 0 {
		hint = "only a lab.atomic, a lock or a channel has methods"
	}
	for kind := ir.Chan; kind >= ir.Atomic; kind-- {
		if _, ok := MethodOf(kind, name); ok {
			hint = "declare it with lab." + Constructors[kind]
		}
	}
	return m, fmt.Errorf("s.%s is %s, which has no method :%s; %s", f.Name, Describe(f), name, hint)
}

// Results returns how many values the method gives.
func (m Method) Results() int { return results(m.Op) }

func results(op ir.Op) int { return int(ir.Bit(op.HasDst()) + ir.Bit(op.HasOK())) }

// GivesBool reports whether the first result of the method on the field is a boolean.
func (m Method) GivesBool(f *ir.Field) bool {
	return f.Bool || m.Op == ir.CAS || m.Op == ir.TryLock || m.Op == ir.TrySend
}

// Describe says what the field's cells are.
func Describe(f *ir.Field) string {
	switch {
	case f.Kind != ir.Plain:
		return "a lab." + Constructors[f.Kind]
	case f.Bool:
		return "a plain boolean"
	default:
		return "a plain integer"
	}
}

// Usage shows how the method is called.
func (m Method) Usage(f *ir.Field) string {
	return fmt.Sprintf("s.%s:%s(%s)", f.Name, m.Name, [...]string{"", "v", "old, new"}[m.Args])
}
