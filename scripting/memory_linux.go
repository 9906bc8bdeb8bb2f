package scripting

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// heapArena is the unit in which the Go runtime maps its heap.
const heapArena = 64 << 20

// freeAddressSpace returns how many more bytes ulimit -v lets the process use.
func freeAddressSpace() int64 {
	var limit unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_AS, &limit)
	if err != nil || limit.Cur > math.MaxInt64 {
		return math.MaxInt64
	}
	// The first number is the pages that are mapped. Without it, the whole limit is the best guess.
	var pages int64
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &pages)
	}
	unmapped := max(int64(limit.Cur)-pages*int64(os.Getpagesize()), 0)
	// The heap's present arena is mapped already, and mostly empty.
	return unmapped + heapArena/2
}
