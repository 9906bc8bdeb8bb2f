package linear

import (
	"math/rand/v2"
	"slices"
)

// A search takes seeds in sequence, from a multiple of seedRound. The first
// few of each round, and every fourth after those, give the smallest
// scenarios, which find most bugs and need least shrinking.
const (
	seedRound  = 256
	smallSeeds = 32
)

func isDuel(seed uint64) bool { return seed%seedRound < smallSeeds || seed%4 == 0 }

// edges are the sizes at which containers tend to fill, grow or wrap around.
var edges = []int{2, 3, 4, 4, 5, 6, 8, 8, 8, 10, 12, 16, 16, 16, 24, 32, 32, 48, 64, 64, 96, 100, 128, 256}

// A generator builds the scenario of one seed.
type generator struct {
	*rand.Rand
	ops    []traits
	calls  scenario
	hot    []int // the keys that the threads use
	filled []int // the keys of a long prefix
	cast   []int // the operations that the threads use; the first writes
}

func generate(seed uint64, ops []traits, mostKeys int) scenario {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), ops: ops}
	g.cast = []int{g.writer()}
	g.hot = []int{1, 2, 3}[:pick(g, 1, 1, 1, 2, 2, 2, 3)]
	switch {
	case isDuel(seed):
		g.duel()
	case seed%8 == 2:
		g.burst()
	default:
		// A few operations at a time meet each other far more often than all of them would.
		for size, draws := pick(g, 2, 2, 2, 3, 3, 4), 0; len(g.cast) < size && draws < 8; draws++ {
			if op := g.anyOp(); !slices.Contains(g.cast, op) {
				g.cast = append(g.cast, op)
			}
		}
		g.prefix()
		g.threads()
	}
	g.suffix()

	// Distinct values show which write a read saw, but compare-and-swap and ABA need equal ones.
	repeat := g.IntN(6) == 0
	for i := range g.calls {
		c := &g.calls[i]
		if repeat {
			c.val = 1 + g.IntN(2)
		}
		if mostKeys > 0 {
			c.key = 1 + (c.key-1)%mostKeys
		}
	}
	return g.calls
}

func pick[E any](g *generator, choices ...E) E { return choices[g.IntN(len(choices))] }

func (g *generator) add(part, op, key int) {
	g.calls = append(g.calls, call{part: part, op: op, key: key, val: len(g.calls) + 1})
}

// having returns the operations with some traits, in random order.
func (g *generator) having(want func(traits) bool) []int {
	return slices.DeleteFunc(g.Perm(len(g.ops)), func(op int) bool { return !want(g.ops[op]) })
}

func (g *generator) writer() int {
	if writers := g.having(func(t traits) bool { return t.writes }); len(writers) > 0 && g.IntN(16) > 0 {
		return writers[0]
	}
	return g.IntN(len(g.ops))
}

// builder returns a writer that is likely to put something in.
func (g *generator) builder() int {
	if builders := g.having(func(t traits) bool { return t.builds }); len(builders) > 0 && g.IntN(8) > 0 {
		return builders[0]
	}
	return g.writer()
}

// anyOp favours writers.
func (g *generator) anyOp() int { return pick(g, g.writer(), g.IntN(len(g.ops)), g.IntN(len(g.ops))) }

func (g *generator) prefix() {
	switch g.IntN(10) {
	case 0, 1:
	case 2, 3:
		g.fill()
	case 4:
		g.churn()
	case 5:
		// Other keys fall in other buckets, shards and places in a sorted order.
		for i := range g.hot {
			g.hot[i] = 1 + g.IntN(32)
		}
		fallthrough
	default:
		g.shortPrefix(1 + g.IntN(3+len(g.hot)))
	}
}

func (g *generator) shortPrefix(calls int) {
	op := g.builder()
	for range calls {
		g.add(Before, op, pick(g, g.hot...))
		op = pick(g, op, op, g.builder(), g.anyOp()) // a run of one operation builds something up
	}
}

// length returns a number of calls that stops just short of a likely edge, or of any number.
func (g *generator) length() int {
	return max(1, pick(g, pick(g, edges...), pick(g, edges...), 3+g.IntN(pick(g, 16, 64)))-pick(g, 0, 0, 1, 1, 2))
}

// fill calls one writer on many keys, so that the threads meet a full or growing
// object. Sometimes another then takes most away, so that they meet a shrinking one.
func (g *generator) fill() {
	n := g.length()
	op := g.builder()
	if !slices.Contains(g.cast, op) {
		g.cast = append(g.cast, op)
	}
	keys := g.fillKeys(op, n, 3)
	g.hot = append(slices.Clone(keys[n:]), keys[n-1], pick(g, g.filled...))
	if g.IntN(5) == 0 {
		g.cast = slices.Insert(g.cast, 0, g.writer())
		left := min(n, 1+g.IntN(3))
		for _, key := range g.filled[:n-left] {
			g.add(Before, g.cast[0], key)
		}
		g.hot = keys[n-left : n+1]
	}
}

// fillKeys calls an operation on n keys, and returns those and some spare ones.
func (g *generator) fillKeys(op, n, spare int) []int {
	keys := g.Perm(n + spare)
	if g.IntN(2) == 0 {
		slices.Sort(keys)
	}
	for i := range keys {
		keys[i]++
	}
	g.filled = keys[:n]
	for _, key := range g.filled {
		g.add(Before, op, key)
	}
	return keys
}

// burst has two threads go on filling the object with keys of their own. That
// takes it through several sizes, at any of which it may grow and lose a key.
func (g *generator) burst() {
	n := max(0, pick(g, g.length(), min(g.length(), g.length()))-g.IntN(maxCalls))
	op := g.builder()
	spare := g.fillKeys(op, n, 2*maxCalls)[n:]
	for thread := range 2 {
		for _, key := range spare[thread*maxCalls:][:1+g.IntN(maxCalls)] {
			g.add(thread+1, op, key)
		}
	}
}

// churn calls two writers in turn, so that the threads meet indexes that wrap
// around, reused nodes and tombstones.
func (g *generator) churn() {
	first, second := g.builder(), g.writer()
	for range min(g.length(), 64) {
		key := pick(g, g.hot...)
		g.add(Before, first, key)
		g.add(Before, second, key)
	}
	g.shortPrefix(g.IntN(3))
}

func (g *generator) threads() {
	shape := pick(g, [][]int{
		{1, 1}, {1, 1}, {1, 2}, {1, 2}, {2, 1}, {2, 2}, {2, 2}, {2, 2}, {1, 3}, {1, 3},
		{1, 3}, {1, 3}, {3, 1}, {2, 3}, {3, 3}, {3, 3}, {3, 3}, {1, 1, 1}, {1, 1, 2}, {2, 2, 2},
	}...)
	for thread, calls := range shape {
		for i := range calls {
			switch {
			case thread == 0 && i == 0:
				g.add(1, g.cast[0], pick(g, g.hot...))
			case i > 0 && i == calls-1 && g.IntN(3) == 0:
				g.readBack(thread + 1)
			default:
				g.add(thread+1, pick(g, g.cast...), pick(g, g.hot...))
			}
		}
	}
}

// duel races one call against one other, each perhaps followed by a read.
func (g *generator) duel() {
	g.shortPrefix(pick(g, 0, 0, 1, 1, 2))
	read := g.IntN(2) == 0
	for thread, op := range []int{g.cast[0], g.anyOp()} {
		g.add(thread+1, op, pick(g, g.hot...))
		if read {
			g.readBack(thread + 1)
		}
	}
}

// readBack has a thread look at the key that it has just used, which shows it
// what is not yet, or no longer, in place.
func (g *generator) readBack(thread int) {
	tellers := g.having(func(t traits) bool { return t.tells })
	if len(tellers) == 0 {
		return
	}
	op := tellers[0]
	if i := slices.IndexFunc(tellers, func(op int) bool { return !g.ops[op].writes }); i >= 0 && g.IntN(4) > 0 {
		op = tellers[i]
	}
	g.add(thread, op, g.calls[len(g.calls)-1].key)
}

// suffix looks at all that the threads left: first without disturbing it, then
// with calls that write. Some damage, such as a key held twice, shows only after a write.
func (g *generator) suffix() {
	var keys []int
	writes := 0
	for _, c := range g.calls {
		if c.concurrent() || g.filled == nil {
			keys = append(keys, c.key)
		}
		if g.ops[c.op].writes {
			writes++
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)

	readers := g.having(func(t traits) bool { return !t.writes })
	takers := g.having(func(t traits) bool { return t.writes && t.tells })
	g.look(readers, keys, 1)
	if keyed := g.having(func(t traits) bool { return t.keyed && t.tells && !t.writes }); len(keyed) > 0 {
		g.look(keyed[:1], g.filled, 1)
	}
	if g.IntN(2) == 0 {
		for range 1 + g.IntN(2) {
			g.add(After, g.writer(), pick(g, keys...))
		}
		g.look(readers, keys, 1)
	}
	g.look(takers[:min(len(takers), 2)], keys, writes+1)
	if len(takers) > 0 {
		g.look(readers[:min(len(readers), 2)], keys, 1)
	}
}

// look calls each operation on each key, or that many times if it ignores its key.
func (g *generator) look(ops, keys []int, times int) {
	for _, op := range ops {
		on := keys
		if t := g.ops[op]; t.tells && !t.keyed {
			on = slices.Repeat(keys[:1], times)
		}
		for _, key := range on {
			g.add(After, op, key)
		}
	}
}
