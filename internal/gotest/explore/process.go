package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// longestSchedule is how long one schedule may take, as go test allows a package.
const longestSchedule = 10 * time.Minute

// watchInterval is how often a running process's state is read.
const watchInterval = 50 * time.Millisecond

// raceExitCode is how a process ends at the race detector's first report.
const raceExitCode = 66

// A runner starts the processes of one test, one after another.
type runner struct {
	test   Test
	stall  time.Duration
	folder string // holds the memory's file, the output and the test's temporary files
	file   *os.File
	mapped []byte
	memory *protocol.Memory
}

// others returns the pattern for the tests of a company.
func (r *runner) others(c Company) string {
	return [...]string{AfterEarlier: r.test.Selected, BesideParallel: r.test.Parallel, AmongAll: r.test.Selected}[c]
}

// A job is what one process does.
type job struct {
	plan     protocol.Plan
	switches []protocol.Switch
	company  Company
	// progress, if it is set, is told now and then how many schedules have ended.
	progress func(ended int64)
}

// An exit is what a process left behind.
type exit struct {
	protocol.State
	code     int               // -1 if a signal ended it
	signal   string            // which one
	switches []protocol.Switch // those of its last schedule
	output   string            // only of a job with one schedule
	stalled  bool              // it was killed for making no progress
	company  Company
}

func newRunner(test Test, stall time.Duration) (_ *runner, err error) {
	r := &runner{test: test, stall: cmp.Or(stall, DefaultStall)}
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	// The name is short because the path of a Unix socket in it may have only about 100 bytes.
	if r.folder, err = os.MkdirTemp(test.Scratch, ""); err != nil {
		return nil, err
	}
	if r.file, err = os.Create(filepath.Join(r.folder, "memory")); err != nil {
		return nil, err
	}
	const size = unsafe.Sizeof(protocol.Memory{})
	if err = r.file.Truncate(int64(size)); err != nil {
		return nil, err
	}
	if r.mapped, err = unix.Mmap(int(r.file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return nil, err
	}
	r.memory = (*protocol.Memory)(unsafe.Pointer(&r.mapped[0]))
	return r, nil
}

// close frees what the runner holds. Nothing that fails here can change a verdict.
func (r *runner) close() {
	_ = unix.Munmap(r.mapped)
	_ = r.file.Close()
	_ = os.RemoveAll(r.folder)
}

// run carries out a job in a new process.
func (r *runner) run(ctx context.Context, j job) (exit, error) {
	r.writePlan(j)
	command := r.command(j)

	// A schedule that crashes cannot remove its temporary files, and the next must not find them.
	temporary := filepath.Join(r.folder, "t")
	if err := os.MkdirAll(temporary, 0o777); err != nil {
		return exit{}, err
	}
	defer os.RemoveAll(temporary) // If this fails, close tries again.
	command.Env = append(command.Env, "TMPDIR="+temporary)

	// What thousands of schedules print is of no use, since a finding is replayed anyway.
	var output *os.File
	if j.plan.Count == 1 {
		var err error
		if output, err = os.Create(filepath.Join(r.folder, "output")); err != nil {
			return exit{}, err
		}
		defer output.Close()
		command.Stdout, command.Stderr = output, output
	}

	if err := command.Start(); err != nil {
		return exit{}, err
	}
	stalled, err := r.wait(ctx, command, j)
	if err != nil {
		return exit{}, err
	}
	result := exit{State: r.memory.State, code: command.ProcessState.ExitCode(), stalled: stalled, company: j.company}
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		result.signal = status.Signal().String()
	}
	result.switches = slices.Clone(r.memory.Made[:min(result.Switches, protocol.MaxSwitches)])
	if output != nil {
		result.output, err = readEnds(output)
	}
	return result, err
}

func (r *runner) writePlan(j job) {
	plan := j.plan
	plan.Together = j.company == BesideParallel || j.company == AmongAll
	plan.TestSize = int32(copy(plan.Test[:], r.test.Name))
	if plan.Epoch == 0 {
		plan.Epoch = currentEpoch()
	}
	planned := r.memory.Planned[:copy(r.memory.Planned[:], j.switches)]
	slices.SortFunc(planned, func(a, b protocol.Switch) int { return cmp.Compare(a.Key, b.Key) })
	plan.Switches = int32(len(planned))

	r.memory.Plan = plan
	r.memory.State = protocol.State{}
	trace := &r.memory.Trace
	trace.EventCount, trace.GoroutineCount, trace.TextSize = 0, 0, 0
}

// currentEpoch starts the fake clock near the true time, which file times and certificates
// go by. It starts at a whole second, so that a short test does not see the second change by chance.
func currentEpoch() int64 { return time.Now().Truncate(time.Second).UnixNano() }

func (r *runner) command(j job) *exec.Cmd {
	pattern := "^" + regexp.QuoteMeta(r.test.Name) + "$"
	if r.test.Subtests != "" {
		pattern += "/" + r.test.Subtests
	}
	if others := r.others(j.company); others != "" {
		pattern += "|" + others
	}
	command := exec.Command(r.test.Binary, "-test.paniconexit0", "-test.run="+pattern)
	if r.test.Short {
		command.Args = append(command.Args, "-test.short")
	}
	command.Dir = r.test.Dir
	command.Env = append(command.Environ(),
		protocol.MemoryVariable+"=1",
		fmt.Sprintf("GORACE=history_size=7 %s halt_on_error=1 exitcode=%d atexit_sleep_ms=0 log_path=stderr strip_path_prefix=", os.Getenv("GORACE"), raceExitCode),
		"PATH="+filepath.Join(r.test.GOROOT, "bin")+string(filepath.ListSeparator)+os.Getenv("PATH"), // as under go test
	)
	command.ExtraFiles = []*os.File{r.file} // The first gets protocol.MemoryDescriptor.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(command.SysProcAttr)
	return command
}

// wait returns when the process has ended, and its own children with it. It kills
// the process if ctx ends, or if it stalls.
func (r *runner) wait(ctx context.Context, command *exec.Cmd, j job) (stalled bool, err error) {
	longest := max(longestSchedule, r.stall)
	if j.company == AmongAll {
		longest = r.stall // Each of the tests has passed alone, and one of them may only have left a busy goroutine.
	}
	kill := func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) } // It fails if all are gone.
	defer kill()
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()

	var seen protocol.State
	lastStep, lastSchedule := time.Now(), time.Now()
	for {
		select {
		case err := <-ended:
			if _, exited := errors.AsType[*exec.ExitError](err); exited {
				err = nil
			}
			return stalled, err
		case <-ctx.Done():
			kill()
			<-ended //nolint:errcheck // It only says that the process was killed.
			return false, ctx.Err()
		case now := <-ticker.C:
			state := r.memory.State
			if state.Ended != seen.Ended {
				lastStep, lastSchedule = now, now
			}
			if state.Progress != seen.Progress {
				lastStep = now
			}
			seen = state
			if j.progress != nil {
				j.progress(state.Ended)
			}
			if now.Sub(lastStep) > r.stall || now.Sub(lastSchedule) > longest {
				stalled = true
				kill()
			}
		}
	}
}

// keptOutput is how many bytes are kept from each end of a process's output.
const keptOutput = 128 << 10

// readEnds returns a file's text, without its middle if it is long.
func readEnds(file *os.File) (string, error) {
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	size := info.Size()
	text := make([]byte, min(size, 2*keptOutput))
	half := len(text) / 2
	if _, err := file.ReadAt(text[:half], 0); err != nil {
		return "", err
	}
	if _, err := file.ReadAt(text[half:], size-int64(len(text)-half)); err != nil {
		return "", err
	}
	if omitted := size - int64(len(text)); omitted > 0 {
		return fmt.Sprintf("%s\n[%d bytes are left out]\n%s", text[:half], omitted, text[half:]), nil
	}
	return string(text), nil
}
