package scripting

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// A memoryLimit bounds how far a script may grow the heap.
//
// Lua values are Go values, and gopher-lua's own limit, SetMx, calls os.Exit.
// So a goroutine watches the growth of the whole process's heap. When that
// passes the limit it may still be garbage, so the watcher pauses the script,
// collects, and stops the script only if what is left is too much.
type memoryLimit struct {
	baseHeap int64 // when the script was loaded
	bytes    int64 // the limit

	luaContext pausableContext
}

// addressSpaceShare is the part of what ulimit -v leaves that a script gets: a
// quarter. The Go runtime dies when it cannot map memory, and a table that
// doubles needs its old and new arrays at once, beside garbage.
const addressSpaceShare = 4

func newMemoryLimit() *memoryLimit {
	return &memoryLimit{baseHeap: heapBytes(), bytes: min(lua51.MaxMemory, freeAddressSpace()/addressSpaceShare)}
}

// heapBytes returns the bytes that objects hold, dead or alive.
func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// exceeded returns the error that ends a script which is past the limit.
func (m *memoryLimit) exceeded() error {
	message := lua51.ErrMemory.Error()
	if m.bytes < lua51.MaxMemory {
		message = fmt.Sprintf("the script needs more than the %d MiB of memory that ulimit -v leaves it, of its limit of 1 GiB", m.bytes>>20)
	}
	return lab.Stop{Status: lab.Errored, Message: message + "; keep less, or store values with lab.record"}
}

// guard returns the context in which Lua must run, for the watcher to be able
// to pause it. There is only one, so that a call of a hook allocates nothing.
func (m *memoryLimit) guard(ctx context.Context) context.Context {
	m.luaContext.Context = ctx
	m.luaContext.done = ctx.Done()
	return &m.luaContext
}

const (
	// fullLimitPeriod is how often the heap is looked at under the full limit.
	// A script gets through a smaller limit sooner, so the period shrinks with it.
	fullLimitPeriod = 10 * time.Millisecond
	shortestPeriod  = time.Millisecond

	// headroomShare is the part of the limit by which the heap must grow between two
	// collections, so that a script which stays near the limit does more than collect.
	headroomShare = 16
)

// watch calls stop if the script passes the limit before end is called.
func (m *memoryLimit) watch(stop func(error)) (end func()) {
	period := max(shortestPeriod, fullLimitPeriod*time.Duration(m.bytes)/lua51.MaxMemory)
	ended := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		collectAbove := m.bytes
		for {
			select {
			case <-ended:
				return
			case <-ticker.C:
			}
			if heapBytes()-m.baseHeap <= collectAbove {
				continue
			}
			live := m.collect(stop)
			if live > m.bytes {
				return
			}
			collectAbove = max(m.bytes, live+m.bytes/headroomShare)
		}
	})
	return func() {
		close(ended)
		watcher.Wait() // so that stop is never called after end
	}
}

// collect returns what the script holds once garbage is collected. If that is
// too much, it stops the script before it lets it go on.
func (m *memoryLimit) collect(stop func(error)) (live int64) {
	// Without the pause, a script could take gigabytes more during the collection.
	resume := m.luaContext.pause()
	defer resume()
	runtime.GC()
	live = heapBytes() - m.baseHeap
	if live > m.bytes {
		stop(m.exceeded())
	}
	return live
}

// A pausableContext can hold the interpreter still, which calls Done before each instruction.
type pausableContext struct {
	context.Context
	done    <-chan struct{}               // of Context, saved since Done is called so often
	resumed atomic.Pointer[chan struct{}] // nil unless paused; closed when the pause ends
}

// Done waits for the end of any pause.
func (c *pausableContext) Done() <-chan struct{} {
	if resumed := c.resumed.Load(); resumed != nil {
		<-*resumed
	}
	return c.done
}

func (c *pausableContext) pause() (resume func()) {
	resumed := make(chan struct{})
	c.resumed.Store(&resumed)
	return func() {
		c.resumed.Store(nil)
		close(resumed)
	}
}
