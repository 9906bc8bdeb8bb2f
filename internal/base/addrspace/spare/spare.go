// Package spare starts the program that imports it over, with thriftier threads,
// if `ulimit -v` is set. Otherwise their arenas and stacks take what the Go
// runtime leaves, and the heap cannot grow. glibc reads both sizes only at the start.
//
// It acts in init, and imports little, so as to come before the packages that fill the heap.
package spare

import (
	"os"
	"slices"
	"syscall"

	"github.com/contentionlab/contentionlab/internal/base/addrspace"
)

// threadStack is ample for SQLite. Goroutines keep their stacks on the heap.
const threadStack = 2 << 20

func init() {
	self, err := os.Executable()
	if err != nil || addrspace.Limit() == 0 || slices.Contains(os.Environ(), addrspace.OneArena) {
		return
	}
	// If either call fails, this process may still have room.
	var stack syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_STACK, &stack) == nil {
		stack.Cur = min(stack.Cur, threadStack)
		_ = syscall.Setrlimit(syscall.RLIMIT_STACK, &stack)
	}
	_ = syscall.Exec(self, os.Args, append(os.Environ(), addrspace.OneArena))
}
