package results

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// State holds the integer and boolean fields of a script's state, by name.
type State map[string]Value

// A Value is one field of a State, or a part of one. Its JSON is a number, a boolean,
// an object for a record, or a list of those.
type Value struct {
	Cells []int64 // one, unless Array; true is 1
	Bool  bool
	Array bool

	// A record has these in place of Cells.
	Fields []Field
	// An Array of records or of arrays has these in place of Cells.
	Elements []Value
}

// A Field is one field of a record.
type Field struct {
	Name  string
	Value Value
}

// IsCell reports whether the value is one integer or boolean.
func (v Value) IsCell() bool { return !v.Array && len(v.Cells) == 1 }

// Len returns how many elements an array has.
func (v Value) Len() int { return len(v.Cells) + len(v.Elements) }

// Element returns an element of an array, counting from 0.
func (v Value) Element(i int) Value {
	if v.Elements != nil {
		return v.Elements[i]
	}
	return Value{Cells: v.Cells[i : i+1], Bool: v.Bool}
}

// Append makes the value an array, and adds an element to it.
func (v *Value) Append(element Value) {
	v.Array = true
	if !element.IsCell() {
		v.Elements = append(v.Elements, element)
		return
	}
	v.Bool = element.Bool
	v.Cells = append(v.Cells, element.Cells[0])
}

// Native returns the value as an int64, a bool, a []int64 or a []bool. A record is a
// map[string]any of such values, and an array of records or of arrays a []any.
func (v Value) Native() any {
	switch {
	case v.Fields != nil:
		fields := map[string]any{}
		for _, field := range v.Fields {
			fields[field.Name] = field.Value.Native()
		}
		return fields
	case v.Elements != nil:
		var elements []any
		for _, element := range v.Elements {
			elements = append(elements, element.Native())
		}
		return elements
	case !v.Bool && v.Array:
		return v.Cells
	case !v.Bool:
		return v.Cells[0]
	case !v.Array:
		return v.Cells[0] != 0
	}
	flags := make([]bool, len(v.Cells))
	for i, cell := range v.Cells {
		flags[i] = cell != 0
	}
	return flags
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.Elements != nil { // so that only one record at a time is a map
		return json.Marshal(v.Elements)
	}
	return json.Marshal(v.Native())
}

// UnmarshalJSON implements json.Unmarshaler. It gives a record its fields in the order of their names.
func (v *Value) UnmarshalJSON(text []byte) error {
	switch {
	case bytes.HasPrefix(text, []byte("{")):
		return v.unmarshalRecord(text)
	case bytes.ContainsAny(text[min(1, len(text)):], "{["):
		*v = Value{Array: true}
		return json.Unmarshal(text, &v.Elements)
	default:
		return v.unmarshalCells(text)
	}
}

func (v *Value) unmarshalRecord(text []byte) error {
	var fields State
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	*v = Value{Fields: make([]Field, 0, len(fields))}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		v.Fields = append(v.Fields, Field{Name: name, Value: fields[name]})
	}
	return nil
}

func (v *Value) unmarshalCells(text []byte) error {
	// Of numbers, booleans and lists of those, only a boolean's text has a t or an f.
	*v = Value{Array: bytes.HasPrefix(text, []byte("[")), Bool: bytes.ContainsAny(text, "tf")}
	if !v.Array {
		text = []byte("[" + string(text) + "]")
	}
	if !v.Bool {
		return json.Unmarshal(text, &v.Cells)
	}
	var flags []bool
	if err := json.Unmarshal(text, &flags); err != nil {
		return err
	}
	v.Cells = make([]int64, len(flags))
	for i, flag := range flags {
		if flag {
			v.Cells[i] = 1
		}
	}
	return nil
}
