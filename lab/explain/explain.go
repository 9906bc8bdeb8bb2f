// Package explain holds what a model says one cycle of a workload can do.
// Nothing in it is an observation.
package explain

// A Model is an assumption about the order in which memory accesses take effect.
type Model string

// The models, strongest first.
const (
	SC  Model = "sc"  // plain interleaving
	TSO Model = "tso" // store buffers, as on x86
)

// An Explanation lists what one cycle can do at one thread count.
type Explanation struct {
	Name          string    `json:"name"`
	Threads       int       `json:"threads"`
	OutcomeFields []string  `json:"outcome_fields"`
	Complete      bool      `json:"complete"`
	Deadlock      bool      `json:"deadlock"`
	Outcomes      []Outcome `json:"outcomes"`
}

// An Outcome is one that a cycle can have, with the weakest assumption that it needs.
type Outcome struct {
	Key   string `json:"key"`
	Model Model  `json:"model"`
}
