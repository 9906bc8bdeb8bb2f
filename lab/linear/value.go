package linear

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Results are compared as text, a line each. Text is a snapshot, a map key and
// what the report prints, all in one. Where two values have the same text a
// bug can be missed, but none can be invented.

// Limits that keep the text of a tangled graph finite.
const (
	maxDepth = 1000
	maxText  = 1 << 18
)

// appendResult appends the line of a result.
func appendResult(text []byte, result any) []byte {
	switch v := result.(type) {
	case nil:
		text = append(text, "nil"...)
	case int:
		text = strconv.AppendInt(text, int64(v), 10)
	case bool:
		text = strconv.AppendBool(text, v)
	default:
		text = printer{end: len(text) + maxText}.value(text, reflect.ValueOf(result))
	}
	return append(text, '\n')
}

func lines(text string) []string {
	all := strings.Split(text, "\n")
	return all[:len(all)-1]
}

func unlines(all []string) string { return strings.Join(all, "\n") + "\n" }

type printer struct {
	end  int      // the length of text at which to stop descending
	path []target // the references that lead here
}

// A target needs its type, as a struct and its first field have one address.
type target struct {
	address uintptr
	of      reflect.Type
}

func (p printer) value(text []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		if v.IsNil() {
			return append(text, "nil"...)
		}
	}
	if v.Kind() != reflect.Interface && v.CanInterface() && v.NumMethod() > 0 {
		// These hold stack traces and caches, which differ between equal values.
		switch known := v.Interface().(type) {
		case error:
			return append(strconv.AppendQuote(append(text, "error("...), known.Error()), ')')
		case time.Time:
			return known.AppendFormat(text, time.RFC3339Nano)
		}
	}
	switch {
	case v.CanInt():
		return strconv.AppendInt(text, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(text, v.Uint(), 10)
	case v.CanFloat():
		return strconv.AppendFloat(text, v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		return append(text, strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())...)
	}
	switch v.Kind() {
	case reflect.Bool:
		return strconv.AppendBool(text, v.Bool())
	case reflect.String:
		return strconv.AppendQuote(text, v.String())
	case reflect.Interface:
		return p.value(text, v.Elem())
	case reflect.Struct:
		return p.list(text, "{}", v.NumField(), v.Field)
	case reflect.Array:
		return p.list(text, "[]", v.Len(), v.Index)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return p.reference(text, v)
	}
	return append(text, v.Kind().String()...)
}

func (p printer) reference(text []byte, v reflect.Value) []byte {
	here := target{v.Pointer(), v.Type()}
	if len(p.path) > maxDepth || len(text) > p.end || slices.Contains(p.path, here) {
		return append(text, "..."...)
	}
	p.path = append(p.path, here)
	switch v.Kind() {
	case reflect.Pointer:
		return p.value(append(text, '&'), v.Elem())
	case reflect.Slice:
		return p.list(text, "[]", v.Len(), v.Index)
	}
	return p.entries(text, v)
}

func (p printer) list(text []byte, brackets string, n int, item func(int) reflect.Value) []byte {
	text = append(text, brackets[0])
	for i := range n {
		if i > 0 {
			text = append(text, ' ')
		}
		text = p.value(text, item(i))
	}
	return append(text, brackets[1])
}

func (p printer) entries(text []byte, v reflect.Value) []byte {
	// Each entry gets an equal share of the room, so that the map's order cannot matter.
	p.end = (p.end - len(text)) / max(v.Len(), 1)
	entries := make([][]byte, 0, v.Len())
	for key, value := range v.Seq2() {
		entries = append(entries, p.value(append(p.value(nil, key), ':'), value))
	}
	slices.SortFunc(entries, bytes.Compare)
	return append(append(append(text, "map["...), bytes.Join(entries, []byte(" "))...), ']')
}
