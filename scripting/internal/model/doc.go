// Package model is an explicit-state model checker for one cycle of a compiled
// workload. It lists every outcome and fault that some schedule gives, under plain
// interleaving (SC), with store buffers (x86-TSO) and on ARMv8, and every data race.
// Each has a witness: a timeline of the steps that lead to it.
//
// "The cycle" means the workload's. A "cycle of states" is a loop in the graph of
// moves, as a spin wait makes.
//
// # The parts, in reading order
//
//   - program.go prepares the code. constants.go and sharing.go work out which
//     cells each instruction may use, and which of those other threads use too.
//   - machine.go gives the code its meaning, as moves from one [state] to the next.
//     What a load or a store does is up to a [memory]: sc.go, tso.go or arm.go. What a lock
//     or a channel does is up to package primitive, through sync.go.
//   - search.go visits the states breadth first, and notes each [finding]. expander.go works
//     out the states that follow one, and table.go and sets.go store them.
//   - parallel.go shares a large search among the CPUs, and move_cache.go spares it most moves.
//   - walk.go follows random schedules, where a search has been cut short.
//   - race.go makes a search look for races in place of those. race_candidates.go says
//     which are worth looking for, and race_report.go runs those searches.
//   - graph.go, divergence.go and livelock.go find the ways in which a cycle may
//     never end.
//   - growth.go names the counter, if there is one, that keeps a search from finishing.
//   - replay.go, arrange.go and timeline.go turn the way to a finding into a witness.
//     advice.go finds the orders and fences that remove it.
//   - explain.go is the entry point. It searches under each memory model in turn, and
//     gathers the answer. A weak model may take several searches (bounds.go).
//
// # The reductions
//
// These keep the states few. None changes the set of findings, which a property
// test checks against a search without them.
//
//	dead registers      encoding.go    a register that will not be read again is no part of the state
//	private steps       sharing.go     a step that no other thread can observe joins the move before it
//	symmetry            symmetry.go    states that differ only in which copy is which are one state
//	stubborn sets       stubborn.go    of moves that commute, one order is tried
//	strides             stride.go      a state with only one way on is not stored
//	needless buffering  tso_delays.go  a store that no load can overtake is not buffered
//	needless history    arm_sites.go   an access that can overtake none takes effect in its turn
//	urgent threads      arm_promise.go a thread that is behind on its promises moves alone
//
// Folding (bounds.go) is different: it makes an infinite set of states finite, and
// may add findings. It only ever serves to show that a search has missed nothing.
package model
