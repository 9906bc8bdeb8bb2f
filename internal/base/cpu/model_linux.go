package cpu

import (
	"fmt"
	"os"
	"strings"
)

// Model returns the name of the processor, or "" where the system does not say.
func Model() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	return modelIn(string(info))
}

func modelIn(cpuinfo string) string {
	field := func(name string) string {
		for line := range strings.Lines(cpuinfo) {
			key, value, _ := strings.Cut(line, ":")
			if strings.TrimSpace(key) == name {
				return strings.TrimSpace(value)
			}
		}
		return ""
	}
	if name := field("model name"); name != "" {
		return name
	}
	// An arm64 kernel gives only numbers. Each implementer numbers its own parts, so
	// the part alone could be any of several processors.
	if part := field("CPU part"); part != "" {
		return fmt.Sprintf("implementer %s, part %s", field("CPU implementer"), part)
	}
	return ""
}
