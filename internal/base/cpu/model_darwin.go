package cpu

import "golang.org/x/sys/unix"

// Model returns the name of the processor, or "" where the system does not say.
func Model() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string")
	return name
}
