//go:build !linux

package explore

import "syscall"

// dieWithParent does nothing here. If lab is killed, the process ends when its plan is done.
func dieWithParent(*syscall.SysProcAttr) {}
