package plain

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func get(t *testing.T, url string) {
	client := http.Client{Timeout: time.Minute}
	response, err := client.Get(url)
	if err != nil {
		t.Error(err)
		return
	}
	defer response.Body.Close()
	io.Copy(io.Discard, response.Body)
}

// want: pass, not exact
func TestServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Millisecond) }))
	defer server.Close()
	together(func() { get(t, server.URL) }, func() { get(t, server.URL) })
}

// want: failure, not exact
func TestBugInHandler(t *testing.T) {
	var hits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Store(hits.Load() + 1) }))
	defer server.Close()
	together(func() { get(t, server.URL) }, func() { get(t, server.URL) })
	if hits.Load() != 2 {
		t.Error("a hit was lost")
	}
}

// want: deadlock, not exact
func TestDeadlockInHandler(t *testing.T) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { mu.Lock() }))
	mu.Lock()
	(&http.Client{Transport: &http.Transport{}}).Get(server.URL)
}

// want: failure, not exact
func TestLockFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var owners atomic.Int32
	lock := func() {
		if _, err := os.Stat(path); err != nil {
			os.WriteFile(path, nil, 0o600)
			owners.Add(1)
		}
	}
	together(lock, lock)
	if owners.Load() != 1 {
		t.Error("there are two owners")
	}
}

// want: pass, not exact
func TestChildProcess(t *testing.T) {
	if os.Getenv("CHILD") != "" {
		time.Sleep(20 * time.Millisecond)
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^TestChildProcess$")
	child.Env = append(os.Environ(), "CHILD=1")
	ended := make(chan error, 1)
	go func() {
		_, err := child.CombinedOutput()
		ended <- err
	}()
	select {
	case err := <-ended:
		if err != nil {
			t.Fatal(err)
		}
	case <-time.After(time.Minute):
		t.Fatal("the clock leapt over the child")
	}
}

// want: inconclusive
func TestComputesForEver(t *testing.T) {
	for {
	}
}

// want: pass, not exact
// want with leaks: leak
func TestForgetsToCloseServer(t *testing.T) { httptest.NewServer(nil) }

// want: pass, not exact
func TestFileTimes(t *testing.T) {
	const age = 50 * time.Millisecond
	file := filepath.Join(t.TempDir(), "file")
	os.WriteFile(file, nil, 0o600)
	time.Sleep(age)
	os.WriteFile(file+"2", nil, 0o600)
	older, _ := os.Stat(file)
	newer, _ := os.Stat(file + "2")
	if time.Since(older.ModTime()) < age || newer.ModTime().Sub(older.ModTime()) < age/2 {
		t.Fatal("the sleep took no time")
	}
}

var runsInProcess int

// The folder stands for a chance that lab does not control: the fault comes in only one process.
// want: inconclusive
func TestFailsOnlyOnce(t *testing.T) {
	together(func() {}, func() {})
	runsInProcess++
	// A raw call is not seen as a use of files.
	if runsInProcess == 5 && syscall.Mkdir(filepath.Join(os.TempDir(), "..", "failed"), 0o700) == nil {
		t.Fatal("bad luck")
	}
}
