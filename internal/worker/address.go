package worker

import (
	"os"
	"slices"
	"syscall"
)

// oneArena stops glibc from reserving 64 MiB for each thread.
const oneArena = "MALLOC_ARENA_MAX=1"

// addressLimit returns the bytes that `ulimit -v` allows, or 0 for no limit.
func addressLimit() uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur >= 1<<62 {
		return 0
	}
	return limit.Cur
}

// SpareAddressSpace starts this program over with oneArena if `ulimit -v` is
// set. Otherwise the arenas take what the Go runtime leaves, and a new thread
// cannot be had. glibc reads the setting only at the start.
func SpareAddressSpace() {
	if addressLimit() == 0 || slices.Contains(os.Environ(), oneArena) {
		return
	}
	if self, err := Self(); err == nil {
		_ = syscall.Exec(self, os.Args, append(os.Environ(), oneArena)) // if it fails, this process may still have room
	}
}
