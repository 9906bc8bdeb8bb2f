package results

// A Mode is a way to run a workload's threads against each other.
type Mode string

// The modes.
const (
	// Lockstep starts the threads of each cycle together, and lets all finish before the next.
	Lockstep Mode = "lockstep"
	// Stress keeps many fresh cycles in flight, under a schedule that seeks rare outcomes.
	Stress Mode = "stress"
	// Throughput lets threads call their actors freely on one state. A cycle is one call.
	Throughput Mode = "throughput"
)
