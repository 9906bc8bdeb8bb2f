package store

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Notify sends on wake, without blocking, after each commit by any process,
// until ctx ends. It also sends once at the start, so a caller may read first
// and ask afterwards. Give wake a buffer of one.
//
// The system may have no watch to spare, and a process that dies commits
// nothing, so callers must also read from time to time.
func (s *Store) Notify(ctx context.Context, wake chan<- struct{}) {
	w := s.changes
	w.mu.Lock()
	w.waiting[wake] = struct{}{}
	w.mu.Unlock()
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.waiting, wake)
	})
	w.attach()
	nudge(wake)
}

// A watcher shares one watch among a store's readers. It watches a file that
// writers touch after they commit: events on the WAL come before a commit is visible.
type watcher struct {
	path string

	mu       sync.Mutex // guards all below
	waiting  map[chan<- struct{}]struct{}
	events   *fsnotify.Watcher // nil until someone waits and there is a file to watch
	attached bool
}

func newWatcher(path string) *watcher {
	return &watcher{path: path, waiting: map[chan<- struct{}]struct{}{}}
}

// attach starts the watch if it is wanted and can be had. Every read tries again.
func (w *watcher) attach() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.attached || len(w.waiting) == 0 {
		return
	}
	if w.events == nil {
		events, err := fsnotify.NewWatcher()
		if err != nil {
			return
		}
		w.events = events
		go w.relay(events)
	}
	w.attached = w.events.Add(w.path) == nil
}

func (w *watcher) relay(events *fsnotify.Watcher) {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-events.Events:
		case _, open = <-events.Errors: // events were lost, so one may have been a commit
		}
		w.mu.Lock()
		if event.Has(fsnotify.Remove) || event.Has(fsnotify.Rename) {
			w.attached = false
		}
		for wake := range w.waiting {
			nudge(wake)
		}
		w.mu.Unlock()
	}
}

func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// announce wakes the store's readers. If it fails they are late, and no more.
func (w *watcher) announce() {
	now := time.Now()
	_ = os.Chtimes(w.path, now, now)
}

func (w *watcher) close() {
	w.mu.Lock()
	events := w.events
	w.events, w.attached = nil, false
	clear(w.waiting)
	w.mu.Unlock()
	if events != nil {
		events.Close()
	}
}
