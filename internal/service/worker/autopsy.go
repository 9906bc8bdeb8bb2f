package worker

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/contentionlab/contentionlab/internal/base/addrspace"
	"github.com/contentionlab/contentionlab/lab"
)

// A head keeps the start of what is written to it, where the Go runtime says why it gave up.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 4096-len(*h))]...)
	return len(p), nil
}

const noMemory = `(?i)out of memory|cannot allocate|failed to (reserve|allocate)|cannot map pages|pthread_create failed|failed to create new OS thread|malloc failed|failed to map segment`

// autopsy says why a worker ended without an answer, and never repeats its stack trace.
func autopsy(state *os.ProcessState, stderr string) error {
	first, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	status, _ := state.Sys().(syscall.WaitStatus)
	switch {
	case regexp.MustCompile(noMemory).MatchString(stderr):
		return lab.Stop{Status: lab.Errored, Message: "its worker process ran out of memory" + memoryAdvice()}
	case strings.Contains(stderr, "stack overflow"):
		return lab.Stop{Status: lab.Errored, Message: "its worker process ran out of memory for its stack; look for recursion without end"}
	case first != "":
		return lab.Stop{Status: lab.Errored, Message: "its worker process crashed: " + first}
	case status.Signaled() && status.Signal() == syscall.SIGKILL:
		return lab.Stop{Status: lab.Interrupted, Message: "its worker process was killed, by a user or by the system for lack of memory"}
	}
	return lab.Stop{Status: lab.Interrupted, Message: fmt.Sprintf("its worker process died (%v)", state)}
}

func memoryAdvice() string {
	const advice = "keep less in the script's tables and strings"
	if limit := addrspace.Limit(); limit != 0 {
		return fmt.Sprintf(" under the limit of %d MiB that `ulimit -v` set; raise that, or %s", limit>>20, advice)
	}
	return "; " + advice
}

// Blame names the script in the error of a job that loaded it. The script's own
// mistakes name it already; the death of a worker does not.
func Blame(file string, err error) error {
	if strings.Contains(err.Error(), file) {
		return err
	}
	return fmt.Errorf("%s: %w", file, err)
}
