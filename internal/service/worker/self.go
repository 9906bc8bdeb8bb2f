package worker

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
)

// Self returns the path that this program had when it was first asked.
var Self = sync.OnceValues(os.Executable)

// lastingSelf is a path that runs this program even after its file has been
// replaced, or deleted as `go run` does. Only Linux has one ready; see KeepSelf.
var lastingSelf = "/proc/self/exe"

// KeepSelf lets a daemon go on starting workers after its file is gone. Where the
// system cannot run a deleted program, it makes a copy, which release removes.
// Call it before any worker starts, and while the file is still there.
func KeepSelf() (release func(), err error) {
	if runtime.GOOS == "linux" {
		return func() {}, nil
	}
	return copySelf()
}

func copySelf() (release func(), err error) {
	self, err := Self()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "lab-daemon-")
	if err != nil {
		return nil, err
	}
	release = func() { os.RemoveAll(folder) }
	path := filepath.Join(folder, filepath.Base(self))
	if err := copyProgram(self, path); err != nil {
		release()
		return nil, err
	}
	lastingSelf = path
	return release, nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// NewCommand is exec.Command, except that this program remains itself after its
// file has been replaced or deleted.
func NewCommand(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	if self, _ := Self(); program != self {
		return cmd
	}
	lasting, err := os.Stat(lastingSelf)
	if err != nil {
		return cmd
	}
	// The usual path is kept while it will do, because ps names a process after it.
	if file, err := os.Stat(program); err != nil || !os.SameFile(lasting, file) {
		cmd.Path = lastingSelf
	}
	return cmd
}
