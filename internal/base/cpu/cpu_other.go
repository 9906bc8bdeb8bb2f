//go:build !linux

package cpu

// Set returns the numbers of the CPUs that the process may run on, or nil where the system does not say.
func Set() []int { return nil }

// Yield offers the CPU to another thread of the system, where that can be done.
func Yield() {}

func setAffinity([]int) error { return nil }

func quota() int { return 0 }
