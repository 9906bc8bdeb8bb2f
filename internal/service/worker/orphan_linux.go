package worker

import "syscall"

// dieWithParent covers even a worker that can no longer notice the end of its input.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
