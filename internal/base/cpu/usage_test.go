package cpu

import (
	"testing"
	"testing/fstest"
)

func TestUsageSumsTheThreads(t *testing.T) {
	root := fstest.MapFS{
		"proc/self/task/7/schedstat": {Data: []byte("1000 20 3\n")},
		"proc/self/task/8/schedstat": {Data: []byte("500 4 1\n")},
		"proc/self/task/9/schedstat": {}, // a thread that has just exited
	}
	if got, want := usageIn(root), (Usage{Running: 1500, Waiting: 24}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
