package scripting

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// freeAddressSpace returns how many more bytes ulimit -v lets the process map.
func freeAddressSpace() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur > math.MaxInt64 {
		return math.MaxInt64
	}
	var pages int64
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &pages) // without it, the whole limit is the best guess
	}
	// The heap's present arena is mapped already, and mostly empty.
	const arena = 64 << 20
	return max(int64(limit.Cur)-pages*int64(os.Getpagesize()), 0) + arena/2
}
