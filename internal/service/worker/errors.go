package worker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/contentionlab/contentionlab/internal/base/addrspace"
	"github.com/contentionlab/contentionlab/lab"
)

// A ProcessError says that a worker process died, fell silent or could not start.
// It wraps the status and message that its run ends with.
type ProcessError struct{ stop lab.Stop }

func processError(status lab.Status, message string) error {
	return &ProcessError{lab.Stop{Status: status, Message: message}}
}

// Error returns the message.
func (e *ProcessError) Error() string { return e.stop.Message }

// Unwrap returns the lab.Stop.
func (e *ProcessError) Unwrap() error { return e.stop }

// Blame names the script in the error of a job that loaded it. A job's own errors
// name the script already, but a ProcessError knows of none.
func Blame(file string, err error) error {
	if _, ok := errors.AsType[*ProcessError](err); ok {
		return inFile(file, err)
	}
	return err
}

// inFile puts a script's name before an error, as package scripting does.
func inFile(file string, err error) error { return fmt.Errorf("%s: %w", cmp.Or(file, "stdin"), err) }

// maxStderr is enough for the start of a crash report, where the Go runtime says why it gave up.
const maxStderr = 4096

// A prefixWriter keeps the first maxStderr bytes that are written to it.
type prefixWriter []byte

func (w *prefixWriter) Write(p []byte) (int, error) {
	room := maxStderr - len(*w)
	*w = append(*w, p[:min(len(p), room)]...)
	return len(p), nil
}

// outOfMemory matches what the Go runtime, the C library and the dynamic loader
// print when they get no memory. Their exit status does not tell that from other crashes.
const outOfMemory = `(?i)out of memory|cannot allocate|failed to (reserve|allocate)|cannot map pages|` +
	`pthread_create failed|failed to create new OS thread|malloc failed|failed to map segment`

// explainDeath says why a worker ended without an answer. It never repeats a stack trace.
func explainDeath(state *os.ProcessState, stderr string) error {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	status, _ := state.Sys().(syscall.WaitStatus)
	switch {
	case regexp.MustCompile(outOfMemory).MatchString(stderr):
		return processError(lab.Errored, "its worker process ran out of memory"+memoryAdvice())
	case strings.Contains(stderr, "stack overflow"):
		return processError(lab.Errored, "its worker process ran out of memory for its stack; look for recursion without end")
	case firstLine != "":
		return processError(lab.Errored, "its worker process crashed: "+firstLine)
	case status.Signaled() && status.Signal() == syscall.SIGKILL:
		return processError(lab.Interrupted, "its worker process was killed, by a user or by the system for lack of memory")
	}
	return processError(lab.Interrupted, fmt.Sprintf("its worker process died (%v)", state))
}

func memoryAdvice() string {
	const advice = "keep less in the script's tables and strings"
	if limit := addrspace.Limit(); limit != 0 {
		return fmt.Sprintf(" under the limit of %d MiB that `ulimit -v` set; raise that, or %s", limit>>20, advice)
	}
	return "; " + advice
}
