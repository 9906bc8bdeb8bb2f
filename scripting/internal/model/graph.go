package model

import "slices"

// A graph holds the moves between states, to find waits that cannot end.
type graph struct {
	edges  list[node]
	ends   list[int32] // where each node's edges end
	cyclic bool        // it may have a cycle
}

// addEdge adds a move from the next node, and reports whether it leads back to
// that node or an earlier one, as some move of every cycle does.
func (g *graph) addEdge(to node) (back bool) {
	g.edges.push(to)
	back = int(to) <= g.ends.len
	g.cyclic = g.cyclic || back
	return back
}

// endNode closes the next node's list. A node that keeps no edges counts as an
// end: the cycle stops there, or the search has not looked beyond it.
func (g *graph) endNode(keep bool) {
	if !keep {
		g.edges.len = int(g.firstEdge(node(g.ends.len)))
	}
	g.ends.push(int32(g.edges.len))
}

func (g *graph) firstEdge(n node) int32 {
	if n == 0 {
		return 0
	}
	return g.ends.at(int(n - 1))
}

// size returns the bytes that the graph takes, with those that traps will need.
func (g *graph) size() int { return 4*g.edges.len + 12*g.ends.len }

// traps returns the first node of each set of states that all lead to each
// other and to nothing else. From any state that can reach no end, a cycle comes
// to one of these; a spin loop that another thread will release is in none.
//
// This is Tarjan's algorithm for strongly connected components, without recursion.
func (g *graph) traps() (traps []node) {
	if !g.cyclic || g.ends.len == 0 {
		return nil
	}
	type frame struct {
		node        node
		edge        int32
		low, height int32 // heights on the stack, from 1
		leaks       bool
	}
	const finished = -1
	heights := make([]int32, g.ends.len)
	var stack []node
	var path []frame
	enter := func(n node) {
		stack = append(stack, n)
		heights[n] = int32(len(stack))
		path = append(path, frame{n, g.firstEdge(n), heights[n], heights[n], g.firstEdge(n) == g.ends.at(int(n))})
	}
	for enter(0); len(path) > 0; {
		f := &path[len(path)-1]
		if f.edge < g.ends.at(int(f.node)) {
			switch next := g.edges.at(int(f.edge)); {
			case int(next) >= len(heights) || heights[next] == finished:
				f.leaks = true
			case heights[next] == 0:
				enter(next)
				continue // and meet this edge again on the way back
			default:
				f.low = min(f.low, heights[next])
			}
			f.edge++
			continue
		}
		if path = path[:len(path)-1]; f.low < f.height {
			parent := &path[len(path)-1]
			parent.low, parent.leaks = min(parent.low, f.low), parent.leaks || f.leaks
			continue
		}
		first := f.node
		for _, n := range stack[f.height-1:] {
			heights[n], first = finished, min(first, n)
		}
		if stack = stack[:f.height-1]; !f.leaks {
			traps = append(traps, first)
		}
	}
	slices.Sort(traps)
	return traps
}
