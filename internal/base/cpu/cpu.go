// Package cpu says which CPUs a process may use, and measures how far apart they are.
package cpu

import (
	"runtime"
	"slices"
	"sync"
)

var quotaOnce = sync.OnceValue(quota)

// Usable returns how many threads of this process can run at once, given its
// affinity, GOMAXPROCS and its cgroup's quota.
func Usable() int {
	n := min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	if set := Set(); len(set) > 0 {
		n = min(runtime.GOMAXPROCS(0), len(set))
	}
	// GOMAXPROCS follows a quota too, but the runtime never lets that take it below two.
	if limit := quotaOnce(); limit > 0 {
		n = min(n, limit)
	}
	return n
}

// Confine moves the whole process to a set of CPUs, where the system allows
// that, and lets it run Go code on n at once. Only a process that exists to
// carry out a run may call it.
func Confine(set []int, n int) error {
	runtime.GOMAXPROCS(n)
	if len(set) == 0 || slices.Equal(set, Set()) {
		return nil
	}
	return setAffinity(set)
}
