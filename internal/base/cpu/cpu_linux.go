package cpu

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Set returns the numbers of the CPUs that the process may run on, or nil where the system does not say.
func Set() []int {
	var mask unix.CPUSet
	if unix.SchedGetaffinity(os.Getpid(), &mask) != nil {
		return nil
	}
	var set []int
	for cpu, count := 0, mask.Count(); len(set) < count; cpu++ {
		if mask.IsSet(cpu) {
			set = append(set, cpu)
		}
	}
	return set
}

// Affinity belongs to threads, and a new thread inherits its maker's, so this
// goes over them until it finds none that is new.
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
			if err := unix.SchedSetaffinity(id, &mask); err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("cannot run on CPUs %v: %w", set, err)
			}
			moved[id] = true
		}
	}
	return nil
}

// Model returns the name of the processor, or "" where the system does not say.
func Model() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`(?m)^(?:model name|CPU part)\s*: (.*)$`).FindSubmatch(info); m != nil {
		return string(m[1])
	}
	return ""
}

func quota() int { return quotaIn(os.DirFS("/")) }

// quotaIn returns the tightest CPU quota of the process's cgroups and their
// parents, rounded up to whole CPUs, or 0 if there is none.
func quotaIn(root fs.FS) int {
	read := func(name string) string {
		text, _ := fs.ReadFile(root, name) // a missing file is no quota
		return string(text)
	}
	tightest := 0
	for line := range strings.Lines(read("proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) < 3 || parts[1] != "" && !strings.Contains(","+parts[1]+",", ",cpu,") {
			continue
		}
		mount := path.Join("sys/fs/cgroup", parts[1])
		for dir := path.Join(mount, parts[2]); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
			limit := read(dir+"/cpu.max") + read(dir+"/cpu.cfs_quota_us") + read(dir+"/cpu.cfs_period_us")
			var allowed, period int
			if _, err := fmt.Sscan(limit, &allowed, &period); err != nil || allowed <= 0 || period <= 0 {
				continue
			}
			if cpus := (allowed + period - 1) / period; tightest == 0 || cpus < tightest {
				tightest = cpus
			}
		}
	}
	return tightest
}
