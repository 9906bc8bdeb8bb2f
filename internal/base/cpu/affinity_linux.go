package cpu

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Set returns the numbers of the CPUs that the process may run on, or nil where the system does not say.
func Set() []int {
	var mask unix.CPUSet
	if err := unix.SchedGetaffinity(os.Getpid(), &mask); err != nil {
		return nil
	}
	var set []int
	count := mask.Count()
	for cpu := 0; len(set) < count; cpu++ {
		if mask.IsSet(cpu) {
			set = append(set, cpu)
		}
	}
	return set
}

// setAffinity moves every thread of the process. Affinity belongs to threads, and a
// new thread inherits its maker's, so this goes over them until it finds none that is new.
func setAffinity(set []int) error {
	var mask unix.CPUSet
	for _, cpu := range set {
		mask.Set(cpu)
	}
	moved := map[int]bool{}
	for known := -1; known < len(moved); {
		known = len(moved)
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return err
		}
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			err := unix.SchedSetaffinity(id, &mask)
			if err != nil && !errors.Is(err, unix.ESRCH) { // ESRCH: the thread has ended since
				return fmt.Errorf("cannot run on CPUs %v: %w", set, err)
			}
			moved[id] = true
		}
	}
	return nil
}
