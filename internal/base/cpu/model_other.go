//go:build !linux && !darwin

package cpu

// Model returns the name of the processor, or "" where the system does not say.
func Model() string { return "" }
