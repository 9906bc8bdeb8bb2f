package compile

// This file has what actors and hooks must agree on about fields and their
// methods, so that one mistake gets one message in both.

import (
	"fmt"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// Fields are a workload's state, both as a script names it and as instructions do.
type Fields struct {
	State *ir.Node
	List  []ir.Field
}

// NewFields returns a state with no records.
func NewFields(list []ir.Field) *Fields {
	f := &Fields{State: ir.NewState(), List: list}
	for i := range list {
		node := f.State.AddMember(list[i].Name)
		if list[i].Array {
			node = node.AddElement(list[i].Len)
		}
		node.Field = i
	}
	return f
}

// FindMember returns a member of a record, or an error that suggests another.
func FindMember(record *ir.Node, key string) (*ir.Node, error) {
	if member := record.Member(key); member != nil {
		return member, nil
	}
	var keys []string
	for _, member := range record.Members {
		keys = append(keys, member.Key)
	}
	return nil, fmt.Errorf("%v.%s is not a state field; %s", record, key, fieldHint(key, record.String()+".", keys))
}

// fieldHint says what a script may have meant by a field that the state does not have.
func fieldHint(name, prefix string, names []string) string {
	switch {
	case len(names) == 0:
		return "declare it in state"
	case suggest.Nearest(name, names) == "":
		return "declare it in state, or " + suggest.Hint(name, prefix, names)
	default:
		return suggest.Hint(name, prefix, names)
	}
}

// HoldsInteger reports whether the field's cells are integers.
func HoldsInteger(f *ir.Field) bool { return f.Kind.HoldsValue() && !f.Bool }

// CheckAssignable says why a script cannot assign a part of the state.
func (f *Fields) CheckAssignable(node *ir.Node) error {
	switch {
	case node.IsRecord():
		return fmt.Errorf("%v is a record, so it cannot be assigned; assign its fields, as in %v = v", node, node.Members[0])
	case node.Element != nil:
		return fmt.Errorf("%v is an array, so it cannot be assigned; assign its elements: %v = v", node, node.Element)
	}
	if field := &f.List[node.Field]; !field.Kind.HoldsValue() {
		return fmt.Errorf("s.%s is %s, so it cannot be assigned; call its methods", field.Name, Describe(field))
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
	case (m.Op == ir.FetchAdd || m.Op == ir.ExchangeAdd) && f.Bool:
		return m, fmt.Errorf("s.%s is a boolean, which :add cannot add to; use :swap or :cas", f.Name)
	}
	return m, nil
}

// methodHint says what a script may have meant by a method that the field does not have.
func methodHint(f *ir.Field, name string) string {
	if f.Kind == ir.Chan {
		switch name {
		case "len", "length", "size", "count":
			return "its length is #s." + f.Name
		}
	}
	var names []string
	for _, m := range primitive.Of(f.Kind).Methods {
		names = append(names, m.Name)
	}
	for kind := range ir.NumKinds {
		if _, ok := MethodOf(kind, name); !ok {
			continue
		}
		if len(names) == 0 {
			return "declare it with lab." + primitive.Of(kind).Name
		}
		return "declare it with lab." + primitive.Of(kind).Name + ", or " + suggest.Hint(name, ":", names)
	}
	if len(names) == 0 {
		return "declare it with lab.atomic to give it methods"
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
