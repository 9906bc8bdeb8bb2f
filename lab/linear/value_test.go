package linear

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"testing"
	"time"
)

func TestResultsAreComparedByValue(t *testing.T) {
	type node struct {
		val  int
		next *node
	}
	loop := &node{val: 1}
	loop.next = loop
	self := map[string]any{}
	self["me"] = self
	for want, result := range map[string]any{
		`nil`:                         (*fs.PathError)(nil),
		`[7 true "a\n" nil]`:          [4]any{uint8(7), true, "a\n", nil},
		`[NaN 0.1 (1+2i)]`:            []any{math.NaN(), float32(0.1), 1 + 2i},
		`[[] []]`:                     [][]int{nil, {}},
		`&{1 &{2 nil}}`:               &node{1, &node{val: 2}},
		`&{1 ...}`:                    loop,
		`map["me":...]`:               self,
		`map[1:"a" 2:"b" 3:"c"]`:      map[int]string{3: "c", 1: "a", 2: "b"},
		`error("get: gone")`:          fmt.Errorf("get: %w", errors.New("gone")),
		`{0 error("gone")}`:           struct{ N, Err any }{0, errors.New("gone")},
		`{&{"gone"} map[1:2]}`:        struct{ err, m any }{errors.New("gone"), map[int]int{1: 2}},
		`[func chan nil]`:             []any{func() {}, make(chan int), (func())(nil)},
		`1970-01-01T00:00:01.000005Z`: time.Unix(1, 5000).UTC(),
	} {
		if got := string(appendResult(nil, result)); got != want+"\n" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTangledResultHasBoundedText(t *testing.T) {
	type node struct{ left, right *node }
	var top *node
	for range 40 {
		top = &node{top, top}
	}
	if n := len(appendResult(nil, top)); n > 2*maxResultBytes {
		t.Errorf("%d bytes", n)
	}
}
