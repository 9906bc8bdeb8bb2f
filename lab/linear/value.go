package linear

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Results are compared as text, a line each. Text is a snapshot, a map key and what
// the report prints, all in one. Equal values always have the same text. Where
// unequal ones do too, a bug can be missed, but none can be invented.
//
// Package fmt would not do: it prints the addresses in nested pointers, which
// differ between equal values, and it never finishes a cycle.

// These keep the text finite for a long chain, or for a graph with many paths to
// the same nodes. Past either limit, a reference is written as "...".
const (
	maxReferenceDepth = 1000
	maxResultBytes    = 1 << 18
)

// appendResult appends the line of a result.
func appendResult(text []byte, result any) []byte {
	// The commonest results need no reflection.
	switch v := result.(type) {
	case nil:
		text = append(text, "nil"...)
	case int:
		text = strconv.AppendInt(text, int64(v), 10)
	case bool:
		text = strconv.AppendBool(text, v)
	default:
		p := printer{maxLength: len(text) + maxResultBytes}
		text = p.appendValue(text, reflect.ValueOf(result))
	}
	return append(text, '\n')
}

// lines splits the text of several results.
func lines(text string) []string {
	split := strings.Split(text, "\n")
	return split[:len(split)-1] // Nothing follows the last line's end.
}

func joinLines(results []string) string { return strings.Join(results, "\n") + "\n" }

// A printer writes one value. It is passed by value, so that a change to it lasts
// only for the part of the value below.
type printer struct {
	maxLength int         // the length of text at which to stop following references
	path      []reference // the references that lead here, to detect a cycle
}

// A reference needs its type, because a struct and its first field have one address.
type reference struct {
	address uintptr
	typ     reflect.Type
}

func (p printer) appendValue(text []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		if v.IsNil() {
			return append(text, "nil"...)
		}
	}

	// Errors and times hold stack traces and caches, which differ between equal
	// values. Checking for methods first saves other values an allocation.
	if v.Kind() != reflect.Interface && v.CanInterface() && v.NumMethod() > 0 {
		switch value := v.Interface().(type) {
		case error:
			text = append(text, "error("...)
			text = strconv.AppendQuote(text, value.Error())
			return append(text, ')')
		case time.Time:
			return value.AppendFormat(text, time.RFC3339Nano)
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
		return strconv.AppendQuote(text, v.String()) // Quoting keeps it on one line.
	case reflect.Interface:
		return p.appendValue(text, v.Elem())
	case reflect.Struct:
		return p.appendList(text, "{}", v.NumField(), v.Field)
	case reflect.Array:
		return p.appendList(text, "[]", v.Len(), v.Index)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return p.appendReference(text, v)
	default: // Functions, channels and unsafe pointers have nothing to compare.
		return append(text, v.Kind().String()...)
	}
}

// appendReference writes what a pointer, slice or map refers to.
func (p printer) appendReference(text []byte, v reflect.Value) []byte {
	ref := reference{address: v.Pointer(), typ: v.Type()}
	pastLimit := len(p.path) > maxReferenceDepth || len(text) > p.maxLength
	if pastLimit || slices.Contains(p.path, ref) {
		return append(text, "..."...)
	}
	p.path = append(p.path, ref)
	switch v.Kind() {
	case reflect.Pointer:
		return p.appendValue(append(text, '&'), v.Elem())
	case reflect.Slice:
		return p.appendList(text, "[]", v.Len(), v.Index)
	default:
		return p.appendMap(text, v)
	}
}

func (p printer) appendList(text []byte, brackets string, length int, item func(int) reflect.Value) []byte {
	text = append(text, brackets[0])
	for i := range length {
		if i > 0 {
			text = append(text, ' ')
		}
		text = p.appendValue(text, item(i))
	}
	return append(text, brackets[1])
}

// appendMap writes the entries sorted by their text, so that the map's order
// cannot matter. For the same reason each entry gets an equal share of the room.
func (p printer) appendMap(text []byte, v reflect.Value) []byte {
	p.maxLength = (p.maxLength - len(text)) / max(v.Len(), 1)
	entries := make([][]byte, 0, v.Len())
	for key, value := range v.Seq2() {
		entry := p.appendValue(nil, key)
		entry = append(entry, ':')
		entry = p.appendValue(entry, value)
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, bytes.Compare)
	text = append(text, "map["...)
	text = append(text, bytes.Join(entries, []byte(" "))...)
	return append(text, ']')
}
