package results

import (
	"cmp"
	"fmt"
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

// KeyOf returns the key of some integers or booleans; true is 1 and false is 0.
// It panics on any other value. With up to eight values, it does not allocate.
//
// T is any so that it can be a slice's element type, or any itself for values of several types.
func KeyOf[T any](values ...T) Key {
	key := Key{n: len(values)}
	ints := key.values[:]
	if key.n > inlineValues {
		ints = make([]int64, key.n)
	}
	for i, value := range values {
		ints[i] = keyValue(value)
	}
	if key.n > inlineValues {
		key.long = JoinKey(ints)
	}
	return key
}

// keyValue must not let its argument escape, or every call of KeyOf would allocate.
func keyValue(value any) int64 {
	// A key is made in every cycle, so the commonest types are spared the reflection.
	switch value := value.(type) {
	case int:
		return int64(value)
	case int64:
		return value
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return int64(v.Uint())
	case v.Kind() != reflect.Bool:
		panic(fmt.Sprintf("KeyOf takes integers and booleans, not %v", reflect.TypeOf(value)))
	case v.Bool():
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
