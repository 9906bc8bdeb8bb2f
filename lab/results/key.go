package results

import (
	"cmp"
	"strconv"
	"strings"
)

// A Key names an outcome. Keys can be compared with ==.
type Key struct {
	n      int
	values [inlineValues]int64
	long   string // the whole text of a key with more values than fit
}

const inlineValues = 8

// KeyOf returns the key of a list of integers. With up to eight, it does not allocate.
func KeyOf[T ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](values ...T) Key {
	key := Key{n: len(values)}
	wide := key.values[:]
	if key.n > inlineValues {
		wide = make([]int64, key.n)
	}
	for i, v := range values {
		wide[i] = int64(v)
	}
	if key.n > inlineValues {
		key.long = JoinKey(wide)
	}
	return key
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
func CompareKeys(a, b string) int {
	for a != "" && b != "" {
		var x, y string
		x, a, _ = strings.Cut(a, "_")
		y, b, _ = strings.Cut(b, "_")
		if x == y {
			continue
		}
		m, errM := strconv.ParseInt(x, 10, 64)
		n, errN := strconv.ParseInt(y, 10, 64)
		switch {
		case errM == nil && errN == nil && m != n:
			return cmp.Compare(m, n)
		case errM == nil && errN != nil:
			return -1
		case errM != nil && errN == nil:
			return 1
		}
		return strings.Compare(x, y)
	}
	return strings.Compare(a, b)
}
