// Package reexec restarts the program that imports it with smaller threads, if
// `ulimit -v` is set.
//
// In a cgo program, glibc reserves a malloc arena and a stack for each thread.
// Under a limit these use up the address space that the Go runtime leaves, and
// the heap cannot grow. glibc reads both sizes only when a process starts.
//
// The work is done in init. The package imports little, so that it is
// initialized before the packages that fill the heap.
package reexec

import (
	"os"
	"slices"
	"syscall"

	"github.com/contentionlab/contentionlab/internal/base/addrspace"
)

// threadStack is ample for SQLite. Goroutines keep their stacks on the heap.
const threadStack = 2 << 20

func init() {
	restarted := slices.Contains(os.Environ(), addrspace.OneArena)
	if restarted || addrspace.Limit() == 0 {
		return
	}
	// Failures are ignored from here on, since this process may have room as it is.
	self, err := os.Executable()
	if err != nil {
		return
	}
	limitStacks()
	_ = syscall.Exec(self, os.Args, append(os.Environ(), addrspace.OneArena))
}

// limitStacks lowers the limit from which glibc takes the size of each thread's stack.
func limitStacks() {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_STACK, &limit); err != nil {
		return
	}
	limit.Cur = min(limit.Cur, threadStack)
	_ = syscall.Setrlimit(syscall.RLIMIT_STACK, &limit)
}
