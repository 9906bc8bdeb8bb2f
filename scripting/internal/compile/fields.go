package compile

// This file has what actors and hooks must agree on about fields and their
// methods, so that one mistake gets one message in both.

import (
	"fmt"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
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
	return 0, fmt.Errorf("s.%s is not a state field; %s", name, fieldHint(name, names))
}

// fieldHint says what a script may have meant by a field that the state does not have.
func fieldHint(name string, names []string) string {
	switch {
	case len(names) == 0:
		return "declare it in state"
	case suggest.Nearest(name, names) == "":
		return "declare it in state, or " + suggest.Hint(name, "s.", names)
	default:
		return suggest.Hint(name, "s.", names)
	}
}

// HoldsInteger reports whether the field's cells are integers.
func HoldsInteger(f *ir.Field) bool { return f.Kind.HoldsValue() && !f.Bool }

// CheckAssignable says why a script cannot assign a field's cell, or the whole of an array.
func CheckAssignable(f *ir.Field, wholeArray bool) error {
	switch {
	case wholeArray:
		return fmt.Errorf("s.%s is an array, so it cannot be assigned; assign its elements: s.%[1]s[i] = v", f.Name)
	case !f.Kind.HoldsValue():
		return fmt.Errorf("s.%s is %s, so it cannot be assigned; call its methods", f.Name, Describe(f))
	}
	return nil
}

// MethodOf returns the method of that name which a kind of cell has.
func MethodOf(kind ir.Kind, name string) (primitive.Method, bool) {
	return primitive.Of(kind).Method(name)
}

// FindMethod returns a method of the field's cells, or an error that suggests a way out.
func FindMethod(f *ir.Field, name string) (primitive.Method, error) {
	m, ok := MethodOf(f.Kind, name)
	switch {
	case !ok:
		return m, fmt.Errorf("s.%s is %s, which has no method :%s; %s", f.Name, Describe(f), name, methodHint(f, name))
	case m.Op == ir.FetchAdd && f.Bool:
		return m, fmt.Errorf("s.%s is a boolean, which :add cannot add to; use :swap or :cas", f.Name)
	}
	return m, nil
}

// methodHint says what a script may have meant by a method that the field does not have.
func methodHint(f *ir.Field, name string) string {
	for kind := range ir.NumKinds {
		if _, ok := MethodOf(kind, name); ok {
			return "declare it with lab." + primitive.Of(kind).Name
		}
	}
	var names []string
	for _, m := range primitive.Of(f.Kind).Methods {
		names = append(names, m.Name)
	}
	if len(names) == 0 {
		return "only a lab.atomic, a lock or a channel has methods"
	}
	return suggest.Hint(name, ":", names)
}

// Describe says what the field's cells are.
func Describe(f *ir.Field) string {
	switch {
	case f.Kind != ir.Plain:
		return "a lab." + primitive.Of(f.Kind).Name
	case f.Bool:
		return "a plain boolean"
	default:
		return "a plain integer"
	}
}
