package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const workPrefix = "lab-test-"

// lockDelay is ample time for a command to lock the folder that it has just made.
const lockDelay = time.Minute

// A workFolder holds one command's overlay and binaries. The command keeps it
// locked, so that a later one can tell the folder of a killed command and remove it.
type workFolder struct {
	path string
	lock *flock.Flock
}

func newWorkFolder(parent string) (*workFolder, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	removeAbandoned(parent)
	path, err := os.MkdirTemp(parent, workPrefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder to build in; set GOTMPDIR to one that you can write: %w", err)
	}
	work := &workFolder{path: path, lock: flock.New(lockPath(path))}
	if err := work.lock.Lock(); err != nil {
		work.remove()
		return nil, err
	}
	return work, nil
}

func lockPath(folder string) string { return filepath.Join(folder, "lab.lock") }

func (w *workFolder) remove() {
	os.RemoveAll(w.path)
	w.lock.Close()
}

// removeAbandoned ignores errors, since the folders of other users cannot be opened.
// A folder with no lock file is not ours, whatever its name.
func removeAbandoned(parent string) {
	folders, _ := filepath.Glob(filepath.Join(parent, workPrefix+"*"))
	for _, path := range folders {
		info, err := os.Stat(lockPath(path))
		if err != nil || time.Since(info.ModTime()) < lockDelay {
			continue
		}
		work := workFolder{path: path, lock: flock.New(lockPath(path), flock.SetFlag(os.O_RDONLY))}
		if free, _ := work.lock.TryLock(); free {
			work.remove()
		}
	}
}
