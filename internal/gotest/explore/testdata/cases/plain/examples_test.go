package plain

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"
)

// want: failure
func Example_order() {
	together(func() { fmt.Println("a") }, func() { fmt.Println("b") })
	// Output:
	// a
	// b
}

// want: pass
func Example_sleeps() {
	go fmt.Println("a")
	time.Sleep(time.Hour)
	fmt.Println("b")
	// Output:
	// a
	// b
}

// want: once
func Example_sequential() {
	fmt.Println("a")
	// Output: a
}

// want: failure
func FuzzLostUpdate(f *testing.F) {
	f.Add(int32(0))
	f.Add(int32(1))
	f.Fuzz(func(t *testing.T, amount int32) {
		var sum atomic.Int32
		add := func() { sum.Store(sum.Load() + amount) }
		together(add, add)
		if sum.Load() != 2*amount {
			t.Fatal("an update was lost")
		}
	})
}

// want: once
func FuzzSequential(f *testing.F) {
	f.Add(1)
	f.Fuzz(func(*testing.T, int) {})
}
