//go:build !linux

package scripting

import "math"

// freeAddressSpace is unbounded where ulimit -v is not enforced.
func freeAddressSpace() int64 { return math.MaxInt64 }
