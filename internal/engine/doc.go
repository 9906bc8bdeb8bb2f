// Package engine runs threads against each other, in stress, lockstep or throughput mode.
//
// It knows nothing of Lua or of Go workloads: both reach it as a [Subject].
// Start reading at subject.go and execute.go, then take one mode.
package engine
