package scripting

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// A memoryLimit bounds how far a script may grow the heap. Lua values are Go
// values, so the growth of the whole process's heap is what can be measured.
type memoryLimit struct {
	base, bytes int64
}

func newMemoryLimit() memoryLimit {
	// The Go runtime dies when it cannot map memory. A table that doubles needs
	// its old and new arrays at once, beside garbage, so a script gets a quarter.
	const share = 4
	held, _ := heap()
	return memoryLimit{base: held, bytes: min(lua51.MaxMemory, freeAddressSpace()/share)}
}

// heap returns the bytes that objects hold, dead or alive, and all that were ever allocated.
func heap() (held, allocated int64) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
}

func (m memoryLimit) exceeded() error {
	message := lua51.ErrMemory.Error()
	if m.bytes < lua51.MaxMemory {
		message = fmt.Sprintf("the script needs more than the %d MiB of memory that ulimit -v leaves it, of its limit of 1 GiB", m.bytes>>20)
	}
	return lab.Stop{Status: lab.Errored, Message: message + "; keep less, or store values with lab.record"}
}

// watch calls stop if the script passes the limit before end is called.
func (m memoryLimit) watch(stop func(error)) (end func()) {
	ended := make(chan struct{})
	go func() {
		// The fewer the bytes, the sooner a script can get through them.
		ticker := time.NewTicker(max(time.Millisecond, time.Duration(m.bytes/(lua51.MaxMemory/10))*time.Millisecond))
		defer ticker.Stop()
		for threshold := m.bytes; ; {
			select {
			case <-ended:
				return
			case <-ticker.C:
			}
			if held, _ := heap(); held-m.base <= threshold {
				continue
			}
			live := m.live()
			if live > m.bytes {
				stop(m.exceeded())
				return
			}
			threshold = max(m.bytes, live+m.bytes/16) // so that a script near the limit does more than collect
		}
	}()
	return func() { close(ended) }
}

// live collects garbage. What the script allocates meanwhile is not held against it.
func (m memoryLimit) live() int64 {
	_, before := heap()
	runtime.GC()
	held, after := heap()
	return held - (after - before) - m.base
}
