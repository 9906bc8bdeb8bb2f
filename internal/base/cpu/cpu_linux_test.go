package cpu

import (
	"runtime"
	"slices"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"
)

func TestQuota(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  int
	}{
		"no cgroups": {nil, 0},
		"no limit":   {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "max 100000\n"}, 0},
		"a parent's": {map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/cpu.max": "400000 100000\n", "sys/fs/cgroup/a/cpu.max": "50000 100000\n",
		}, 1},
		"version 1, in a container": {map[string]string{
			"proc/self/cgroup":                            "5:cpuset:/docker/x\n4:cpu,cpuacct:/docker/x\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us":  "250000\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
		}, 3},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := quotaIn(root); got != c.want {
			t.Errorf("%s: quota %d, want %d", name, got, c.want)
		}
	}
}

func TestModelIn(t *testing.T) {
	for info, want := range map[string]string{
		"model\t\t: 2\nmodel name\t: Some CPU\nmodel name\t: Another\n":    "Some CPU",
		"CPU implementer\t: 0x41\nCPU variant\t: 0x1\nCPU part\t: 0xd40\n": "implementer 0x41, part 0xd40",
		"CPU implementer\t: 0x48\nCPU variant\t: 0x1\nCPU part\t: 0xd40\n": "implementer 0x48, part 0xd40",
		"processor\t: 0\n": "",
	} {
		if got := modelIn(info); got != want {
			t.Errorf("got %q, want %q, from:\n%s", got, want, info)
		}
	}
}

func TestMoveOffRestoresAffinity(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.CPUSet
	errBefore := unix.SchedGetaffinity(0, &before)
	moved := moveOff(Set()[0])
	if err := unix.SchedGetaffinity(0, &after); err != nil || errBefore != nil || after != before || moved != (before.Count() > 1) {
		t.Errorf("moved: %v; affinity went from %v to %v", moved, before, after)
	}
}

func TestConfine(t *testing.T) {
	all, procs := Set(), runtime.GOMAXPROCS(0)
	defer func() {
		if err := Confine(all, procs); err != nil {
			t.Error(err)
		}
	}()
	last := all[len(all)-1:]
	if err := Confine(last, 8); err != nil || !slices.Equal(Set(), last) || Usable() != 1 {
		t.Errorf("on CPUs %v, %d usable, error %v", Set(), Usable(), err)
	}
}
