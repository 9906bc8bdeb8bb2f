package results

import (
	"bytes"
	"encoding/json"
)

// State holds the integer and boolean fields of a script's state, by name.
type State map[string]Value

// A Value is one field of a State. Its JSON is a number, a boolean or a list of those.
type Value struct {
	Cells []int64 // one, unless Array; true is 1
	Bool  bool
	Array bool
}

// Native returns the value as an int64, a bool, a []int64 or a []bool.
func (v Value) Native() any {
	switch {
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
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.Native()) }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(text []byte) error {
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
