package cpu

import (
	"fmt"
	"io/fs"
	"os"
	"time"
)

// Usage is how the threads of this process have been scheduled, summed over all of them.
type Usage struct {
	Running time.Duration // on a CPU
	Waiting time.Duration // ready to run, while the system gave the CPU to another thread
}

// ReadUsage returns the usage so far. It is zero where the system does not say,
// as on macOS. A thread that has exited no longer counts, but Go's seldom do.
func ReadUsage() Usage { return usageIn(os.DirFS("/")) }

func usageIn(root fs.FS) Usage {
	var total Usage
	tasks, _ := fs.ReadDir(root, "proc/self/task")
	for _, task := range tasks {
		text, _ := fs.ReadFile(root, "proc/self/task/"+task.Name()+"/schedstat")
		var thread Usage
		if _, err := fmt.Sscan(string(text), &thread.Running, &thread.Waiting); err == nil {
			total.Running += thread.Running
			total.Waiting += thread.Waiting
		}
	}
	return total
}
