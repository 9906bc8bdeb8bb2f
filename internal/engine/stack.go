package engine

// Reading the runtime's stack dumps, which are its only account of what each
// goroutine waits for. One goroutine's part looks like this:
//
//	goroutine 7 [chan receive, 2 minutes]:
//	example.com/pool.(*Pool).Get(0xc000012345)
//		/src/pool/pool.go:88 +0x1d
//	created by example.com/pool.New in goroutine 1
//		/src/pool/pool.go:30 +0x4f

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

type goroutine struct {
	id      string
	state   string  // such as "running" or "chan receive"
	frames  []frame // the innermost first
	creator frame   // the go statement
}

type frame struct {
	function string // with its package's path
	place    string // file and line
}

func currentGoroutineID() string {
	var head [40]byte
	n := runtime.Stack(head[:], false)
	return strings.Fields(string(head[:n]))[1]
}

func currentGoroutine() goroutine { return parseGoroutine(dumpStacks(false)) }

// allGoroutines stops the world, so it sees all goroutines at one instant.
func allGoroutines() []goroutine {
	var all []goroutine
	for text := range strings.SplitSeq(dumpStacks(true), "\n\n") {
		all = append(all, parseGoroutine(text))
	}
	return all
}

func dumpStacks(all bool) string {
	for size := 1 << 18; ; size *= 4 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, all); n < size {
			return string(buffer[:n])
		}
	}
}

func parseGoroutine(text string) goroutine {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	var g goroutine
	g.id, _, _ = strings.Cut(strings.TrimPrefix(lines[0], "goroutine "), " ")
	_, g.state, _ = strings.Cut(lines[0], "[")
	if end := strings.IndexAny(g.state, ",]"); end >= 0 {
		g.state = g.state[:end]
	}
	for i := 2; i < len(lines); i++ {
		place, isPlace := strings.CutPrefix(lines[i], "\t")
		if !isPlace {
			continue
		}
		place, _, _ = strings.Cut(place, " +0x")
		call := lines[i-1]
		if creation, ok := strings.CutPrefix(call, "created by "); ok {
			g.creator.place = place
			g.creator.function, _, _ = strings.Cut(creation, " in goroutine ")
			break
		}
		if arguments := strings.LastIndex(call, "("); arguments > 0 {
			call = call[:arguments]
		}
		g.frames = append(g.frames, frame{call, place})
	}
	return g
}

// parked reports whether the goroutine waits on a channel or on something of
// package sync. A goroutine that has been woken is "runnable" at once, however
// long it then waits for a CPU.
func (g goroutine) parked() bool {
	return hasAnyPrefix(g.state, "chan ", "select", "sync.")
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

var modulePath = strings.TrimSuffix(reflect.TypeFor[frame]().PkgPath(), "/internal/engine")

// ownPackages begin the names of the functions that lie between a user's call of
// lab and lab's call of the user's code.
var ownPackages = []string{
	"/internal/engine.", "/internal/base/", "/lab.", "/lab/results.", "/lab/labtest.", "/lab/linear.", "/lab/scaling.",
}

// own reports whether the frame is part of lab's machinery for running a workload.
func (f frame) own() bool {
	rest, inModule := strings.CutPrefix(f.function, modulePath)
	return inModule && hasAnyPrefix(rest, ownPackages...)
}

// userPackage returns the path of the frame's package, or "" if that is lab's or
// part of the standard library's synchronization, which nearly every stack has.
func (f frame) userPackage() string {
	if f.own() || hasAnyPrefix(f.function, "runtime.", "internal/", "sync.", "time.") {
		return ""
	}
	dir, name := path.Split(f.function)
	name, _, _ = strings.Cut(name, ".")
	return dir + name
}

// belowPanic drops the frames of the deferred call that is handling a panic or a Goexit.
func (g goroutine) belowPanic() goroutine {
	unwinding := func(f frame) bool { return f.function == "panic" || f.function == "runtime.Goexit" }
	g.frames = g.frames[slices.IndexFunc(g.frames, unwinding)+1:]
	return g
}

// ownCallers returns the frames through which a goroutine of lab's came to the
// code that it is in, the innermost first. Any other goroutine has none.
func (g goroutine) ownCallers() []frame {
	first := len(g.frames)
	for first > 0 && g.frames[first-1].own() {
		first--
	}
	return g.frames[first:]
}

// inUserCode reports whether lab has called out to the code that the goroutine
// is in. If not, the engine itself is waiting, as at a barrier.
func (g goroutine) inUserCode() bool {
	callers := g.ownCallers()
	return len(callers) == 0 || !strings.HasPrefix(callers[0].function, modulePath+"/internal/")
}

// trace formats the frames that are neither lab's nor the runtime's own. If the
// fault is in lab itself, it formats them all.
func (g goroutine) trace() string {
	frames := slices.DeleteFunc(slices.Clone(g.frames), func(f frame) bool {
		return f.own() || hasAnyPrefix(f.function, "runtime.", "internal/", "sync.runtime_")
	})
	if len(frames) == 0 {
		frames = g.frames
	}
	var lines []string
	for _, f := range frames {
		lines = append(lines, fmt.Sprintf("%s\n\t%s", f.function, f.place))
	}
	if g.creator != (frame{}) && !g.creator.own() {
		lines = append(lines, fmt.Sprintf("created by %s\n\t%s", g.creator.function, g.creator.place))
	}
	return strings.Join(lines, "\n")
}
