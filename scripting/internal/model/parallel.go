package model

// A large search uses all CPUs, and yet gives the same answer as on one, timelines included.
//
// It takes its queue in batches, each of which has two phases. First, workers expand the
// batch's nodes side by side and look the successors up, while nobody changes the table.
// Then the search goes through their results alone and in order, and adds the states that
// are new. So each state gets the node and the parent that it would have got with no workers.
//
// Workers do only what is routine. They leave a node to the search if it may show a finding,
// or has a great many moves.
//
// A search for races drops the schedules that can lead only to races which it has found. Its
// workers know those that were found before their batch, so they may keep a few more states
// than the search would alone. That too is the same for any number of workers.

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

const (
	// statesBeforeBatches is about 20 ms of searching, which pays for setting up the workers.
	statesBeforeBatches = 1 << 15

	usualNodesPerJob = 256
	jobsPerBatch     = 64 // a batch takes a few milliseconds, so waking the workers costs little
	// maxJobBytes bounds the successors of one job, whose memory comes on top of the search's.
	maxJobBytes = 1 << 19
	// maxWorkers is about where the second phase, which more CPUs do not speed up, takes most of the time.
	maxWorkers = 16
)

// A job is some consecutive nodes of a batch, and what a worker has found out about them.
// The search reads it on another CPU, so it holds no more than the search needs.
type job struct {
	first, end node
	expansions []expansion // for each node
	successors []successor // of all its nodes, in order

	// These describe the states that the table lacks, each once.
	missingParts  []part
	missingHashes []uint64
	newParts      byteStrings // of those that are drafts
}

// An expansion is what a worker has made of one node.
type expansion struct {
	first, end int32 // its successors in the job
	isDone     bool  // or else the search has to expand it
	tentative  bool  // it has open promises
}

// A successor is where one move leads.
type successor struct {
	// target is a node, or else -1 for the job's first missing state, -2 for the second, and so on.
	// Until the worker has looked the job's states up, it is a number in worker.distinct.
	target int32
	draw   int16
	result moveResult
}

// isFull reports whether the job has no room for more successors.
func (j *job) isFull(partsPerState int) bool {
	const perSuccessor, perPart = 32, 4 // bytes, at most
	return len(j.successors)*(perSuccessor+perPart*partsPerState)+len(j.newParts.data) > maxJobBytes
}

func (j *job) reset() {
	j.expansions = slices.Grow(j.expansions[:0], int(j.end-j.first))[:j.end-j.first]
	j.successors = j.successors[:0]
	j.missingParts = j.missingParts[:0]
	j.missingHashes = j.missingHashes[:0]
	j.newParts.reset()
}

// A worker has a machine and a budget of its own.
type worker struct {
	expander
	cache    *moveCache // nil if moves depend on more than it knows
	isCached bool       // the present node's moves come from the cache

	// Neighbours in the queue share most of their successors. So the worker numbers the
	// distinct states of a job, and looks each up in the large table only once.
	distinct stateSet
	hashes   []uint64
	targets  []int32 // as in a successor
}

// A pool is the workers of a search, and the jobs of its present batch.
type pool struct {
	workers []*worker
	jobs    [jobsPerBatch]job
	added   []node // the node of each missing state of the job that is being merged, or noNode
}

// newPool returns the workers of a search. It changes the program, so that they need only read that.
func newPool(s *search) *pool {
	for _, c := range s.classes {
		c.listAllLiveRegs()
	}
	p := &pool{workers: make([]*worker, cmp.Or(s.workers, min(cpu.Usable(), maxWorkers)))}
	// Go puts the small objects that one CPU allocates side by side. Workers that were made
	// one after another would share cache lines, which slows the search by a quarter.
	var making sync.WaitGroup
	for i := range p.workers {
		making.Go(func() { p.workers[i] = newWorker(s) })
	}
	making.Wait()
	return p
}

func newWorker(s *search) *worker {
	b := &budget{ctx: s.budget.ctx, limit: Unlimited, memory: s.budget.memory}
	m := newMachine(s.program, s.options, b, nil)
	return &worker{expander: newExpander(m, s.states), cache: newMoveCache(m), distinct: newStateSet(len(m.threads) + 1)}
}

// usesBatches reports whether the search takes a batch from a node on. One with a limit of
// work never does, since what a worker remembers, and so its work, depends on the jobs it gets.
func (s *search) usesBatches(n node) bool {
	isLarge := n >= s.firstBatch && s.states.len()-int(n) >= 2*s.nodesPerJob
	return isLarge && s.nodesPerJob > 0 && s.budget.limit == Unlimited
}

// searchBatch visits and expands a batch of nodes, or as many as its limits allow. It returns the next node.
func (s *search) searchBatch(first node) node {
	if s.pool == nil {
		s.pool = newPool(s)
	}
	size := node(s.nodesPerJob)
	end := min(first+size*jobsPerBatch, node(s.states.len()))
	jobs := s.pool.jobs[:(end-first+size-1)/size]
	for i := range jobs {
		jobs[i].first = first + node(i)*size
		jobs[i].end = min(jobs[i].first+size, end)
	}
	s.runWorkers(jobs)
	for i := range jobs {
		s.merge(&jobs[i])
	}
	return node(s.graph.ends.len)
}

// runWorkers is the first phase. Each worker takes the next job until there is none.
func (s *search) runWorkers(jobs []job) {
	var taken atomic.Int32
	var running sync.WaitGroup
	for _, w := range s.pool.workers {
		if s.races != nil {
			maps.Copy(w.races.found, s.races.found)
		}
		running.Go(func() {
			for i := taken.Add(1); int(i) <= len(jobs); i = taken.Add(1) {
				w.run(&jobs[i-1])
			}
		})
	}
	running.Wait()
	for _, w := range s.pool.workers {
		s.refusedMove = s.refusedMove || w.refusedMove
		s.neededNative = s.neededNative || w.neededNative
		s.sawConflict = s.sawConflict || w.sawConflict
	}
}

// run is the first phase, for one job.
func (w *worker) run(j *job) {
	j.reset()
	w.distinct.reset()
	w.hashes = w.hashes[:0]
	w.next.newParts = &j.newParts
	for i := range j.expansions {
		e := &j.expansions[i]
		e.first = int32(len(j.successors))
		e.isDone = w.expand(j.first+node(i), j)
		e.end = int32(len(j.successors))
		e.tentative = w.hasPromises()
	}
	w.lookUpSuccessors(j)
}

// lookUpSuccessors gives the successors of a job their targets, and lists the states that the table lacks.
func (w *worker) lookUpSuccessors(j *job) {
	w.targets = w.targets[:0]
	for i, hash := range w.hashes {
		if i%prefetchGroup == 0 {
			w.states.nodes.slots.prefetch(w.hashes[i:min(i+prefetchGroup, len(w.hashes))])
		}
		target := int32(w.lookUp(int32(i)))
		if target == notFound {
			target = ^int32(len(j.missingHashes))
			j.missingHashes = append(j.missingHashes, hash)
			j.missingParts = append(j.missingParts, w.distinct.at(int32(i))...)
		}
		w.targets = append(w.targets, target)
	}
	for i := range j.successors {
		next := &j.successors[i]
		next.target = w.targets[next.target]
	}
}

// lookUp returns the node of one of the distinct states, or noNode if the table lacks it.
func (w *worker) lookUp(state int32) node {
	return node(w.states.nodes.find(w.distinct.at(state), w.hashes[state]))
}

// expand is like search.expand, but adds the successors to a job. It reports false if it leaves the node to the search.
func (w *worker) expand(n node, j *job) (isDone bool) {
	if j.isFull(len(w.next.parts)) {
		return false
	}
	w.isCached = w.cache != nil && w.recallNode(n)
	if !w.isCached {
		w.goTo(n)
		if w.isEnd() {
			return false
		}
		w.describeThreads()
	}

	first := len(j.successors)
	chosen := w.chooseAgents()
	if !w.moveAgents(j, chosen) {
		return false
	}
	if chosen == allAgents || w.anyLeadsOn(j.successors[first:]) {
		return true
	}
	return w.moveAgents(j, ^chosen)
}

// anyLeadsOn reports whether one of the present node's successors is sure to be a later node.
func (w *worker) anyLeadsOn(successors []successor) bool {
	return slices.ContainsFunc(successors, func(next successor) bool {
		// A state that the table lacks will get a later node than any of the batch.
		target := w.lookUp(next.target)
		return next.result.leadsOn(target == noNode || target > w.node)
	})
}

// moveAgents makes every move of some agents. It reports false if the job or the budget has run out first.
func (w *worker) moveAgents(j *job, agents agentSet) (isDone bool) {
	for _, mover := range w.moversAmong(agents) {
		if w.isCached {
			w.record(j, w.recallMove(mover.agent), 0)
			continue
		}
		for choice := range mover.choices {
			if j.isFull(len(w.parts)) || choice > math.MaxInt16 || w.budget.spent() {
				return false
			}
			w.record(j, w.tryMove(mover.agent, choice), w.drawOf(mover.agent, choice))
		}
	}
	return !w.budget.spent()
}

// record adds the state that the last move led to, if there is one, to a job.
func (w *worker) record(j *job, result moveResult, draw int64) {
	if result.hasAny(noState) {
		return
	}
	w.sortThreads()
	hash := hashState(w.next.parts)
	state, isNew := w.distinct.add(w.next.parts, hash)
	if isNew {
		w.hashes = append(w.hashes, hash)
	}
	j.successors = append(j.successors, successor{target: state, draw: int16(draw), result: result})
}

// merge is the second phase, for one job.
func (s *search) merge(j *job) {
	s.states.nodes.slots.prefetch(j.missingHashes)
	s.pool.added = s.pool.added[:0]
	for range j.missingHashes {
		s.pool.added = append(s.pool.added, noNode)
	}
	for i, e := range j.expansions {
		n := j.first + node(i)
		if !s.goesOn() {
			return
		}
		if !e.isDone {
			s.visit(n)
			s.expand(n)
			continue
		}
		for _, next := range j.successors[e.first:e.end] {
			s.addEdge(s.nodeOf(j, next, n), next.result)
		}
		s.budget.work += workPerMove * int64(1+e.end-e.first)
		if e.tentative {
			s.graph.markTentative()
		}
		s.graph.endNode()
	}
}

// nodeOf returns the node of a successor, which it adds to the table if it is new.
func (s *search) nodeOf(j *job, next successor, parent node) node {
	if next.target >= 0 {
		return node(next.target)
	}
	missing := int(^next.target)
	if s.pool.added[missing] == noNode {
		width := s.states.nodes.width
		state := draft{parts: j.missingParts[missing*width:][:width], newParts: &j.newParts}
		s.pool.added[missing] = s.states.addDraft(state, parent, int64(next.draw))
	}
	return s.pool.added[missing]
}
