package database

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// changedFile is the file in the folder of locks that writers touch after a commit.
// Watching the write-ahead log would not do: its events come before the commit is visible.
const changedFile = "changed"

// Notify sends on wake, without blocking, after each commit by any process, until
// ctx ends. It also sends once at the start.
func (db *DB) Notify(ctx context.Context, wake chan<- struct{}) {
	db.watcher.subscribe(ctx, wake)
	db.watcher.attach()
	signal(wake)
}

// WakeReaders wakes the readers in all processes. If it fails they are only late.
func (db *DB) WakeReaders() {
	now := time.Now()
	_ = os.Chtimes(db.watcher.path, now, now)
}

// A watcher shares one file watch among the readers of a DB.
type watcher struct {
	path string

	mu          sync.Mutex // guards all below
	subscribers map[chan<- struct{}]struct{}
	events      *fsnotify.Watcher // nil until someone subscribes
	attached    bool              // events is watching the file
}

func newWatcher(path string) *watcher {
	return &watcher{path: path, subscribers: map[chan<- struct{}]struct{}{}}
}

func (w *watcher) subscribe(ctx context.Context, wake chan<- struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.subscribers[wake] = struct{}{}
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.subscribers, wake)
	})
}

// attach starts the watch if it is wanted. The file may not exist yet, and the
// system may have no watch to spare, so every read calls attach again.
func (w *watcher) attach() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.attached || len(w.subscribers) == 0 {
		return
	}
	if w.events == nil {
		events, err := fsnotify.NewWatcher()
		if err != nil {
			return
		}
		w.events = events
		go w.forward(events)
	}
	err := w.events.Add(w.path)
	w.attached = err == nil
}

// forward passes events to the subscribers until the watch is closed.
func (w *watcher) forward(events *fsnotify.Watcher) {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-events.Events:
		case _, open = <-events.Errors: // events were lost, and one may have been a commit
		}
		w.mu.Lock()
		if event.Has(fsnotify.Remove) || event.Has(fsnotify.Rename) {
			w.attached = false
		}
		for wake := range w.subscribers {
			signal(wake)
		}
		w.mu.Unlock()
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (w *watcher) close() {
	w.mu.Lock()
	events := w.events
	w.events = nil
	w.attached = false
	clear(w.subscribers)
	w.mu.Unlock()
	// Closing waits for fsnotify's goroutine, which may be waiting for forward, which takes mu.
	if events != nil {
		events.Close()
	}
}
