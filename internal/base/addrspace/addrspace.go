// Package addrspace keeps a program within the address space that `ulimit -v` allows.
package addrspace

import "syscall"

// OneArena is the environment entry that stops glibc from reserving 64 MiB for each thread.
const OneArena = "MALLOC_ARENA_MAX=1"

// unlimited is below RLIM_INFINITY, which is 2^64-1 on Linux and 2^63-1 on macOS, and above any real limit.
const unlimited = 1 << 62

// Limit returns the bytes that `ulimit -v` allows, or 0 for no limit.
func Limit() uint64 {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit)
	if err != nil || limit.Cur >= unlimited {
		return 0
	}
	return limit.Cur
}
