package linear

import (
	"math/rand/v2"
	"slices"
)

// Scenario generation.
//
// The problem is that calls drawn uniformly seldom find anything. A bug needs two
// calls that conflict, on the same key, often with the object in a particular
// state, and then a call that notices the damage.
//
// So a scenario is built to have each of these. Its prefix, the calls before, puts
// the object where bugs tend to be: nearly full, about to shrink, or wrapped
// around. Its threads use few operations on few keys, and start with a write. Its
// suffix, the calls after, reads everything that they may have damaged. The seed
// picks one of three families:
//
//	pair     one call against one other, after a short prefix
//	growth   two threads go on filling an object that already holds many keys
//	general  any prefix, and two or three threads of up to three calls
//
// Under `lab test`, a thread can be suspended in mid-call while another does a great
// deal. Half of the search then goes to a fourth family:
//
//	uneven   one or two short threads against a long one
//
// The odds below are judgement, and they affect only how soon a bug is found. In a
// list given to pick, a choice that is repeated is that much more likely.
//
// The invariant is that a scenario depends only on its seed, the operations'
// traits and Spec.Keys. Users keep seeds to replay their bugs, so a change to the
// odds, or even to the order of the draws, gives their seeds another meaning.

// A search takes seeds in sequence, from a multiple of seedsPerRound. The first
// pairSeedsPerRound of each round, and every fourth after those, give pairs, which
// find most bugs and need least shrinking.
const (
	seedsPerRound     = 256
	pairSeedsPerRound = 32
)

func isPairSeed(seed uint64) bool   { return seed%seedsPerRound < pairSeedsPerRound || seed%4 == 0 }
func isGrowthSeed(seed uint64) bool { return !isPairSeed(seed) && seed%8 == 2 }

// unevenSeedBit marks the seeds of uneven scenarios. It is above those of randomFirstSeed,
// so that a seed from go test means the same under `lab test`.
const unevenSeedBit = 1 << 36

// randomFirstSeed returns the start of a round. It is never 0, which Spec.Seed takes
// for none, and has at most ten digits for a user to copy.
func randomFirstSeed() uint64 {
	const rounds = 1 << 24
	return (1 + rand.Uint64N(rounds)) * seedsPerRound
}

// A generator builds the scenario of one seed.
type generator struct {
	random *rand.Rand
	ops    []traits
	calls  scenario

	threadOps  []int // the operations that the threads draw from; the first usually writes
	threadKeys []int // the keys that the threads draw from
	filledKeys []int // the keys that a long prefix has put in
}

// generate returns the scenario of a seed. If maxKey is not 0, no key is larger.
func generate(seed uint64, ops []traits, maxKey int, controlled bool) scenario {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0)), ops: ops}
	g.threadOps = []int{g.writingOp()}
	keyCount := pick(g, 1, 1, 1, 2, 2, 2, 3)
	g.threadKeys = []int{1, 2, 3}[:keyCount]
	switch {
	case controlled && seed&unevenSeedBit != 0:
		g.addUneven()
	case isPairSeed(seed):
		g.addPair()
	case isGrowthSeed(seed):
		g.addGrowth()
	default:
		g.chooseThreadOps()
		g.addPrefix()
		g.addThreads()
	}
	g.addSuffix()

	// Distinct values show which write a read saw, but compare-and-swap and ABA
	// need equal ones.
	repeatValues := g.oneIn(6)
	for i := range g.calls {
		c := &g.calls[i]
		if repeatValues {
			c.val = g.between(1, 2)
		}
		if maxKey > 0 {
			c.key = 1 + (c.key-1)%maxKey
		}
	}
	return g.calls
}

// add appends a call, whose value is its position and so unlike any other.
func (g *generator) add(part, op, key int) {
	g.calls = append(g.calls, call{part: part, op: op, key: key, val: len(g.calls) + 1})
}

func pick[E any](g *generator, choices ...E) E { return choices[g.random.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

// between returns a random number from lo to hi, both included.
func (g *generator) between(lo, hi int) int { return lo + g.random.IntN(hi-lo+1) }

func (g *generator) threadKey() int { return pick(g, g.threadKeys...) }

// opsWhere returns the operations that have some traits, in random order.
func (g *generator) opsWhere(wanted func(traits) bool) []int {
	shuffled := g.random.Perm(len(g.ops))
	return slices.DeleteFunc(shuffled, func(op int) bool { return !wanted(g.ops[op]) })
}

func (g *generator) uniformOp() int { return g.random.IntN(len(g.ops)) }

// writingOp returns an operation that writes. Now and then it returns any, since
// the survey may have missed a write.
func (g *generator) writingOp() int {
	writers := g.opsWhere(func(t traits) bool { return t.writes })
	if len(writers) == 0 || g.oneIn(16) {
		return g.uniformOp()
	}
	return writers[0]
}

// insertingOp returns an operation that is likely to put something in.
func (g *generator) insertingOp() int {
	inserters := g.opsWhere(func(t traits) bool { return t.inserts })
	if len(inserters) == 0 || g.oneIn(8) {
		return g.writingOp()
	}
	return inserters[0]
}

// anyOp favours operations that write.
func (g *generator) anyOp() int { return pick(g, g.writingOp(), g.uniformOp(), g.uniformOp()) }

// allowOnThreads adds an operation to those that the threads draw from.
func (g *generator) allowOnThreads(op int) {
	if !slices.Contains(g.threadOps, op) {
		g.threadOps = append(g.threadOps, op)
	}
}

// chooseThreadOps picks a few operations, which meet each other far more often
// than all of them would.
func (g *generator) chooseThreadOps() {
	const maxDraws = 8 // The spec may have fewer operations than are wanted.
	wanted := pick(g, 2, 2, 2, 3, 3, 4)
	for draws := 0; len(g.threadOps) < wanted && draws < maxDraws; draws++ {
		g.allowOnThreads(g.anyOp())
	}
}

// addPair races one call against one other, each perhaps followed by a read.
func (g *generator) addPair() {
	g.addShortPrefix(pick(g, 0, 0, 1, 1, 2))
	readBack := g.oneIn(2)
	for i, op := range []int{g.threadOps[0], g.anyOp()} {
		thread := i + 1
		g.add(thread, op, g.threadKey())
		if readBack {
			g.addReadBack(thread)
		}
	}
}

// addGrowth has two threads go on filling the object with keys of their own. That
// takes it through several sizes, at any of which it may grow and lose a key.
func (g *generator) addGrowth() {
	const threads = 2
	// The smaller of two sizes favours short prefixes, whose tries are quick.
	size := pick(g, g.prefixSize(), min(g.prefixSize(), g.prefixSize()))
	size = max(size-g.random.IntN(maxCallsPerThread), 0)
	op := g.insertingOp()
	keys := g.addFill(op, size, threads*maxCallsPerThread)
	for i := range threads {
		ownKeys := keys[size+i*maxCallsPerThread:]
		for _, key := range ownKeys[:g.between(1, maxCallsPerThread)] {
			g.add(i+1, op, key)
		}
	}
}

// unevenShapes list the number of calls on each short thread.
var unevenShapes = [][]int{{1}, {1}, {2}, {1, 1}, {1, 1}, {1, 1}}

// addUneven has a long thread write several times over what short ones are in the
// middle of. That has few orders for its number of calls.
func (g *generator) addUneven() {
	inserter := g.insertingOp()
	for range pick(g, 0, 1, 2, 2, 3, 3) {
		g.add(Before, inserter, g.threadKey())
	}
	g.addShortPrefix(g.between(0, 1))
	short := pick(g, unevenShapes...)
	for i, calls := range short {
		for range calls {
			g.add(i+1, g.anyOp(), g.threadKey())
		}
	}
	for range pick(g, 3, 3, 4, 4, 5, 6) {
		g.add(len(short)+1, g.writingOp(), g.threadKey())
	}
}

func (g *generator) addPrefix() {
	switch g.random.IntN(10) {
	case 0, 1: // The threads get a fresh object.
	case 2, 3:
		g.addLongPrefix()
	case 4:
		g.addChurn()
	case 5:
		// Other keys fall in other buckets, shards and places in a sorted order.
		for i := range g.threadKeys {
			g.threadKeys[i] = g.between(1, 32)
		}
		fallthrough
	default:
		g.addShortPrefix(g.between(1, 3+len(g.threadKeys)))
	}
}

// addShortPrefix makes a few calls on the threads' keys.
func (g *generator) addShortPrefix(calls int) {
	op := g.insertingOp()
	for range calls {
		g.add(Before, op, g.threadKey())
		// Half the time the operation stays, since a run of one builds something up.
		op = pick(g, op, op, g.insertingOp(), g.anyOp())
	}
}

// commonCapacities are the sizes at which containers tend to fill, grow or wrap around.
var commonCapacities = []int{2, 3, 4, 4, 5, 6, 8, 8, 8, 10, 12, 16, 16, 16, 24, 32, 32, 48, 64, 64, 96, 100, 128, 256}

// prefixSize returns a number of calls that reaches a likely capacity, or stops
// just short of it, so that the threads' calls cross it.
func (g *generator) prefixSize() int {
	common := pick(g, commonCapacities...)
	alsoCommon := pick(g, commonCapacities...)
	arbitrary := 3 + g.random.IntN(pick(g, 16, 64))
	capacity := pick(g, common, alsoCommon, arbitrary)
	shortBy := pick(g, 0, 0, 1, 1, 2)
	return max(capacity-shortBy, 1)
}

// addLongPrefix calls one operation on many keys, so that the threads meet a full
// or growing object. Sometimes another then takes most of them away, so that the
// threads meet a shrinking one.
func (g *generator) addLongPrefix() {
	const spareKeys = 3
	size := g.prefixSize()
	op := g.insertingOp()
	g.allowOnThreads(op)
	keys := g.addFill(op, size, spareKeys)
	newest := keys[size-1]
	g.threadKeys = slices.Concat(keys[size:], []int{newest, pick(g, g.filledKeys...)})
	if !g.oneIn(5) {
		return
	}

	remover := g.writingOp()
	g.threadOps = slices.Insert(g.threadOps, 0, remover)
	kept := min(size, g.between(1, 3))
	for _, key := range g.filledKeys[:size-kept] {
		g.add(Before, remover, key)
	}
	g.threadKeys = keys[size-kept : size+1] // those kept, and a spare one
}

// addFill calls an operation on that many distinct keys, in rising or in random
// order. It returns those keys, followed by the spare ones, which it has not used.
func (g *generator) addFill(op, size, spare int) []int {
	keys := g.random.Perm(size + spare)
	if g.oneIn(2) {
		slices.Sort(keys)
	}
	for i := range keys {
		keys[i]++ // Keys count from 1.
	}
	g.filledKeys = keys[:size]
	for _, key := range g.filledKeys {
		g.add(Before, op, key)
	}
	return keys
}

// addChurn calls two writing operations in turn, so that the threads meet indexes
// that wrap around, reused nodes and tombstones.
func (g *generator) addChurn() {
	const maxPairs = 64 // Every try repeats the prefix, so a longer one would leave few tries.
	inserter := g.insertingOp()
	remover := g.writingOp()
	for range min(g.prefixSize(), maxPairs) {
		key := g.threadKey()
		g.add(Before, inserter, key)
		g.add(Before, remover, key)
	}
	g.addShortPrefix(g.between(0, 2))
}

// threadShapes list the number of calls on each thread. One call against three is
// common because that is the shape of ABA: while a call is under way, the other
// thread changes the object and changes it back. Three threads are rare because
// many machines cannot run them at once.
var threadShapes = [][]int{
	{1, 1}, {1, 1},
	{1, 2}, {1, 2}, {2, 1},
	{2, 2}, {2, 2}, {2, 2},
	{1, 3}, {1, 3}, {1, 3}, {1, 3}, {3, 1},
	{2, 3},
	{3, 3}, {3, 3}, {3, 3},
	{1, 1, 1}, {1, 1, 2}, {2, 2, 2},
}

func (g *generator) addThreads() {
	for i, calls := range pick(g, threadShapes...) {
		thread := i + 1
		for n := range calls {
			isLastOfSeveral := n > 0 && n == calls-1
			switch {
			case thread == 1 && n == 0: // Without a write, there is nothing to race with.
				g.add(thread, g.threadOps[0], g.threadKey())
			case isLastOfSeveral && g.oneIn(3):
				g.addReadBack(thread)
			default:
				g.add(thread, pick(g, g.threadOps...), g.threadKey())
			}
		}
	}
}

// addReadBack has a thread look at the key that it has just used. That is how an
// update that another thread has only half finished shows.
func (g *generator) addReadBack(thread int) {
	revealers := g.opsWhere(func(t traits) bool { return t.reveals })
	if len(revealers) == 0 {
		return
	}
	op := revealers[0]
	reader := slices.IndexFunc(revealers, func(op int) bool { return !g.ops[op].writes })
	if reader >= 0 && !g.oneIn(4) { // Mostly, prefer an operation that only reads.
		op = revealers[reader]
	}
	lastKey := g.calls[len(g.calls)-1].key
	g.add(thread, op, lastKey)
}

// addSuffix looks at all that the threads have left: first without disturbing it,
// and then with calls that write.
func (g *generator) addSuffix() {
	const maxOpsToDrain = 2 // More would mostly find the object empty.
	keys := g.keysToObserve()
	writes := 0
	for _, c := range g.calls {
		if g.ops[c.op].writes {
			writes++
		}
	}
	readers := g.opsWhere(func(t traits) bool { return !t.writes })
	takers := g.opsWhere(func(t traits) bool { return t.writes && t.reveals }) // such as Pop

	g.addObservations(readers, keys, 1)

	// One look-up of every key of a long prefix shows whether a resize has lost any.
	lookups := g.opsWhere(func(t traits) bool { return t.keyed && t.reveals && !t.writes })
	g.addObservations(atMost(1, lookups), g.filledKeys, 1)

	// Some damage, such as a key held twice, shows only after a further write.
	if g.oneIn(2) {
		for range g.between(1, 2) {
			g.add(After, g.writingOp(), pick(g, keys...))
		}
		g.addObservations(readers, keys, 1)
	}

	// Taking once more than anything was put in drains a queue or a stack.
	if len(takers) > 0 {
		g.addObservations(atMost(maxOpsToDrain, takers), keys, writes+1)
		g.addObservations(atMost(maxOpsToDrain, readers), keys, 1)
	}
}

// keysToObserve returns the keys used so far, but for those of a long prefix.
func (g *generator) keysToObserve() []int {
	var keys []int
	for _, c := range g.calls {
		if c.onThread() || g.filledKeys == nil {
			keys = append(keys, c.key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// addObservations calls each operation on each key. An operation that is known to
// ignore its key is called that many times instead.
func (g *generator) addObservations(ops, keys []int, times int) {
	for _, op := range ops {
		opKeys := keys
		if ignoresKey := g.ops[op].reveals && !g.ops[op].keyed; ignoresKey {
			opKeys = slices.Repeat(keys[:1], times)
		}
		for _, key := range opKeys {
			g.add(After, op, key)
		}
	}
}

func atMost(n int, ops []int) []int { return ops[:min(n, len(ops))] }
