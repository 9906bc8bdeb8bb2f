package cpu

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

func quota() int { return quotaIn(os.DirFS("/")) }

// quotaIn returns the tightest CPU quota of the process's cgroups and their
// parents, rounded up to whole CPUs, or 0 if there is none.
func quotaIn(root fs.FS) int {
	tightest := 0
	// Each line is "id:controllers:path". Version 2 of cgroups lists no controllers.
	for line := range strings.Lines(readOrEmpty(root, "proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) < 3 {
			continue
		}
		controllers, group := parts[1], parts[2]
		if controllers != "" && !slices.Contains(strings.Split(controllers, ","), "cpu") {
			continue
		}
		mount := path.Join("sys/fs/cgroup", controllers)
		for dir := path.Join(mount, group); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
			cpus := quotaOfGroup(root, dir)
			if cpus > 0 && (tightest == 0 || cpus < tightest) {
				tightest = cpus
			}
		}
	}
	return tightest
}

// quotaOfGroup returns one cgroup's own quota, or 0 if it has none.
func quotaOfGroup(root fs.FS, dir string) int {
	// Version 2 has both numbers in one file, and version 1 has a file for each.
	// Without a quota, the first number is "max" or -1.
	text := readOrEmpty(root, dir+"/cpu.max")
	if text == "" {
		text = readOrEmpty(root, dir+"/cpu.cfs_quota_us") + readOrEmpty(root, dir+"/cpu.cfs_period_us")
	}
	var allowed, period int
	_, err := fmt.Sscan(text, &allowed, &period)
	if err != nil || allowed <= 0 || period <= 0 {
		return 0
	}
	return (allowed + period - 1) / period
}

func readOrEmpty(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, name)
	return string(text)
}
