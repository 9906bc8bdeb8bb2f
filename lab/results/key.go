package results

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"
)

// A Key names an outcome. Keys can be compared with ==.
type Key struct {
	n      int
	values [inlineValues]int64
	long   string // the whole text of a key with more values than fit
}

// inlineValues is how many values a Key holds without an allocation.
const inlineValues = 8

// KeyOf returns the key of some integers or booleans; true is 1 and false is 0. A
// slice or an array stands for its elements. It panics on any other value. With up
// to eight values in all, it does not allocate.
//
// The values are of type any because one outcome often mixes several types.
func KeyOf(values ...any) (key Key) {
	// Nothing here may let a value escape, or every call would allocate.
	ints := key.values[:0]
	for _, value := range values {
		// A key is made in every cycle, so the commonest types are spared the reflection.
		switch plain := value.(type) {
		case int:
			ints = append(ints, int64(plain))
		case int64:
			ints = append(ints, plain)
		case bool:
			ints = append(ints, bit(plain))
		default:
			ints = appendReflected(ints, reflect.ValueOf(value))
		}
	}
	key.n = len(ints)
	if key.n > inlineValues {
		return Key{n: key.n, long: JoinKey(ints)}
	}
	return key
}

func appendReflected(ints []int64, value reflect.Value) []int64 {
	if kind := value.Kind(); kind != reflect.Slice && kind != reflect.Array {
		return append(ints, scalar(value))
	}
	for i := range value.Len() {
		ints = append(ints, scalar(value.Index(i)))
	}
	return ints
}

func scalar(value reflect.Value) int64 {
	if value.Kind() == reflect.Interface { // an element of a []any
		value = value.Elem()
	}
	switch {
	case value.CanInt():
		return value.Int()
	case value.CanUint():
		return int64(value.Uint())
	case value.Kind() == reflect.Bool:
		return bit(value.Bool())
	}
	panic("KeyOf takes integers, booleans and lists of those, not " + value.Kind().String())
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// String joins the key's values: "1_2_0".
func (k Key) String() string {
	if k.n > inlineValues {
		return k.long
	}
	return JoinKey(k.values[:k.n])
}

// Ints returns the values of a key that has at most eight, without copying them. It returns nil for a longer key.
func (k *Key) Ints() []int64 {
	if k.n > inlineValues {
		return nil
	}
	return k.values[:k.n]
}

// Len returns how many values the key has.
func (k Key) Len() int { return k.n }

// JoinKey returns the text of the key with these values: "1_2_0".
func JoinKey(values []int64) string {
	var text []byte
	for i, v := range values {
		if i > 0 {
			text = append(text, '_')
		}
		text = strconv.AppendInt(text, v, 10)
	}
	return string(text)
}

// CompareKeys orders the texts of two keys part by part, numbers by value and before words.
// It takes texts because a hook can count any text, and a store keeps only texts.
func CompareKeys(a, b string) int {
	for a != "" && b != "" {
		partA, restA, _ := strings.Cut(a, "_")
		partB, restB, _ := strings.Cut(b, "_")
		if partA != partB {
			return compareParts(partA, partB)
		}
		a, b = restA, restB
	}
	return strings.Compare(a, b)
}

func compareParts(a, b string) int {
	numberA, errA := strconv.ParseInt(a, 10, 64)
	numberB, errB := strconv.ParseInt(b, 10, 64)
	switch {
	case errA == nil && errB == nil: // "01" and "1" are equal in value, but different keys
		return cmp.Or(cmp.Compare(numberA, numberB), strings.Compare(a, b))
	case errA == nil:
		return -1
	case errB == nil:
		return 1
	}
	return strings.Compare(a, b)
}
