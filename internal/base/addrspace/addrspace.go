// Package addrspace keeps a program within the address space that `ulimit -v` allows.
package addrspace

import "syscall"

// OneArena is the environment entry that stops glibc from reserving 64 MiB for each thread.
const OneArena = "MALLOC_ARENA_MAX=1"

// Limit returns the bytes that `ulimit -v` allows, or 0 for no limit.
func Limit() uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur >= 1<<62 {
		return 0
	}
	return limit.Cur
}
