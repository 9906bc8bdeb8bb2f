package explore

import "syscall"

// dieWithParent has the kernel kill the process if lab is killed.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
