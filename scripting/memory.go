package scripting

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// A memoryLimit bounds how far a script may grow the heap. Lua values are Go
// values, so the growth of the whole process's heap is what can be measured.
type memoryLimit struct {
	base, bytes int64

	// Context is that of the Lua that is running; see guard.
	context.Context
	done  <-chan struct{}
	pause atomic.Pointer[chan struct{}] // closed when the script may go on
}

// guard returns the context in which Lua is to run.
func (m *memoryLimit) guard(ctx context.Context) context.Context {
	m.Context, m.done = ctx, ctx.Done()
	return m
}

// Done is what the interpreter calls before each instruction. It holds the
// script still while it is measured, or one could take gigabytes more meanwhile.
func (m *memoryLimit) Done() <-chan struct{} {
	if pause := m.pause.Load(); pause != nil {
		<-*pause
	}
	return m.done
}

func newMemoryLimit() *memoryLimit {
	// The Go runtime dies when it cannot map memory. A table that doubles needs
	// its old and new arrays at once, beside garbage, so a script gets a quarter.
	const share = 4
	return &memoryLimit{base: heap(), bytes: min(lua51.MaxMemory, freeAddressSpace()/share)}
}

// heap returns the bytes that objects hold, dead or alive.
func heap() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func (m *memoryLimit) exceeded() error {
	message := lua51.ErrMemory.Error()
	if m.bytes < lua51.MaxMemory {
		message = fmt.Sprintf("the script needs more than the %d MiB of memory that ulimit -v leaves it, of its limit of 1 GiB", m.bytes>>20)
	}
	return lab.Stop{Status: lab.Errored, Message: message + "; keep less, or store values with lab.record"}
}

// watch calls stop if the script passes the limit before end is called.
func (m *memoryLimit) watch(stop func(error)) (end func()) {
	ended := make(chan struct{})
	// The fewer the bytes, the sooner a script can get through them.
	ticker := time.NewTicker(max(time.Millisecond, time.Duration(m.bytes/(lua51.MaxMemory/10))*time.Millisecond))
	threshold := m.bytes
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-ended:
				return
			case <-ticker.C:
			}
			if heap()-m.base <= threshold {
				continue
			}
			live := m.measure(stop)
			if live > m.bytes {
				return
			}
			threshold = max(m.bytes, live+m.bytes/16) // so that a script near the limit does more than collect
		}
	}()
	return func() { close(ended) }
}

// measure returns what the script holds once garbage is collected, and stops it if that is too much.
func (m *memoryLimit) measure(stop func(error)) int64 {
	pause := make(chan struct{})
	m.pause.Store(&pause)
	defer close(pause)
	defer m.pause.Store(nil)
	runtime.GC()
	live := heap() - m.base
	if live > m.bytes {
		stop(m.exceeded())
	}
	return live
}
