//go:build !linux

package worker

import "syscall"

// dieWithParent has nothing to ask of this system. A worker exits at the end of its input.
func dieWithParent() *syscall.SysProcAttr { return nil }
