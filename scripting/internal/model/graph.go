package model

// This file finds endless waits.
//
// A thread that spins is never blocked, so no single state shows that it waits in vain.
// And a cycle of states is no fault in itself, since every spin wait makes one. The fault
// is a trap: a set of states that all lead to each other and to nothing else. Once there,
// no schedule ends the workload's cycle. Conversely, from a state that can reach no end,
// the moves must lead into some trap, since there are finitely many states. A spin wait
// that another thread will release is in no trap, because that thread's move leads out.
//
// So the traps are the strongly connected components that have an edge within them and
// none that leaves. They are found by Tarjan's algorithm ("Depth-First Search and Linear
// Graph Algorithms", 1972), with a stack of its own in place of recursion.
//
// On Arm, a state with open promises is only tentative. If it leads to no other kind, it
// cannot come about. It is then no trap, and no way out of one.

import "slices"

// An edge is a move. It holds the node that the move leads to, and in its lowest bit
// whether the move changes shared state.
type edge int32

func newEdge(to node, changesShared bool) edge {
	if changesShared {
		return edge(to)<<1 | 1
	}
	return edge(to) << 1
}

func (e edge) target() node        { return node(e >> 1) }
func (e edge) changesShared() bool { return e&1 != 0 }

// A graph holds the moves between states. It is built node by node, in order. A node
// with no edges is an end: the cycle stops there, or nothing is known of what follows.
// So is a node that is the target of an edge but has not been added.
type graph struct {
	edges list[edge]
	ends  list[int32] // for each node, the position in edges after its last
	// hasBackEdge says that some edge leads to its own node or an earlier one. Every cycle has such an edge.
	hasBackEdge bool
	tentative   []bool // for each node up to the last that is
}

// addEdge adds an edge from the node that is being built.
func (g *graph) addEdge(e edge) {
	g.edges.push(e)
	if int(e.target()) <= g.ends.len {
		g.hasBackEdge = true
	}
}

// dropEdges makes the node that is being built an end.
func (g *graph) dropEdges() { g.edges.truncate(int(g.firstEdge(node(g.ends.len)))) }

// markTentative says that the node that is being built has open promises.
func (g *graph) markTentative() {
	for len(g.tentative) <= g.ends.len {
		g.tentative = append(g.tentative, false)
	}
	g.tentative[g.ends.len] = true
}

func (g *graph) isFirm(n node) bool { return int(n) >= len(g.tentative) || !g.tentative[n] }

// endNode finishes the node that is being built, and begins the next.
func (g *graph) endNode() { g.ends.push(int32(g.edges.len)) }

func (g *graph) firstEdge(n node) int32 {
	if n == firstNode {
		return 0
	}
	return g.ends.at(int(n - 1))
}

// bytes returns the memory that the graph takes, and that finding its components will.
func (g *graph) bytes() int {
	// An edge is an int32. A node has three: in ends, and in a componentFinder's heights and stack.
	const perEdge, perNode = 4, 12
	return perEdge*g.edges.len + perNode*g.ends.len
}

// cycles says what kinds of cycle of states a graph has. They are not the workload's cycles.
type cycles struct {
	someCycle     bool
	changingCycle bool // one with a move that changes shared state
}

// findTraps returns the first node of each trap, in order, and what cycles there are in all.
func (g *graph) findTraps() (traps []node, found cycles) {
	if !g.hasBackEdge {
		return nil, found
	}
	found = g.findComponents(func(members []node, isTrap bool) {
		if isTrap {
			traps = append(traps, slices.Min(slices.DeleteFunc(slices.Clone(members), func(n node) bool { return !g.isFirm(n) })))
		}
	})
	slices.Sort(traps)
	return traps, found
}

// findComponents calls report with each strongly connected component. The slice is valid only during the call.
func (g *graph) findComponents(report func(members []node, isTrap bool)) cycles {
	f := componentFinder{graph: g, report: report, heights: make([]int32, g.ends.len)}
	// Most edges lead to later nodes. Starting from the last, those have been dealt with already,
	// so the path stays short and memory is read nearly in order.
	for n := node(g.ends.len) - 1; n >= 0; n-- {
		if f.heights[n] == unvisited {
			f.searchFrom(n)
		}
	}
	return f.cycles
}

// A componentFinder is the state of Tarjan's algorithm.
type componentFinder struct {
	graph  *graph
	report func(members []node, isTrap bool)
	cycles cycles

	stack   []node  // the visited nodes whose components are not complete
	heights []int32 // for each node, its position on stack counted from 1, or one of the constants below
	path    []frame // from the root of the depth-first search to the present node
}

const (
	unvisited  = 0
	reported   = -1
	impossible = -2 // it is tentative, and so is all that it leads to
)

// A frame is a node on the path. Its last fields also cover those of its
// descendants that are still on the stack, which are in its component.
type frame struct {
	node              node
	nextEdge, endEdge int32
	lowest            int32 // the lowest height that an edge leads to
	hasCycle          bool  // an edge stays within the component
	hasExit           bool  // an edge leads out of the component, or the node is an end
}

func (f *componentFinder) searchFrom(root node) {
	f.enter(root)
	for len(f.path) > 0 {
		top := &f.path[len(f.path)-1]
		if top.nextEdge == top.endEdge {
			f.leave()
			continue
		}
		e := f.graph.edges.at(int(top.nextEdge))
		next := e.target()
		switch {
		case int(next) >= len(f.heights) || f.heights[next] == reported:
			top.hasExit = true
		case f.heights[next] == impossible:
		case f.heights[next] == unvisited:
			f.enter(next)
			continue // this edge is looked at again on the way back
		default: // a node on the stack leads back here, so the edge is part of a cycle
			top.lowest = min(top.lowest, f.heights[next])
			top.hasCycle = true
			f.cycles.someCycle = true
			f.cycles.changingCycle = f.cycles.changingCycle || e.changesShared()
		}
		top.nextEdge++
	}
}

func (f *componentFinder) enter(n node) {
	f.stack = append(f.stack, n)
	f.heights[n] = int32(len(f.stack))
	first := f.graph.firstEdge(n)
	end := f.graph.ends.at(int(n))
	isEnd := first == end && f.graph.isFirm(n)
	f.path = append(f.path, frame{node: n, nextEdge: first, endEdge: end, lowest: f.heights[n], hasExit: isEnd})
}

// leave goes back from a node whose edges have all been followed.
func (f *componentFinder) leave() {
	top := f.path[len(f.path)-1]
	f.path = f.path[:len(f.path)-1]
	height := f.heights[top.node]
	if top.lowest < height { // it is in its parent's component
		parent := &f.path[len(f.path)-1]
		parent.lowest = min(parent.lowest, top.lowest)
		parent.hasExit = parent.hasExit || top.hasExit
		return
	}
	members := f.stack[height-1:]
	f.stack = f.stack[:height-1]
	if !top.hasExit && !slices.ContainsFunc(members, f.graph.isFirm) {
		for _, n := range members {
			f.heights[n] = impossible
		}
		return
	}
	for _, n := range members {
		f.heights[n] = reported
	}
	f.report(members, top.hasCycle && !top.hasExit)
}
