package results

// Turns describes a run that `lab compare` carried out in turns with another.
// Each turn was a short run of its own. The run's sets are the sums of all its
// turns, and have one sample for each.
type Turns struct {
	Side string `json:"side"` // "A" or "B"
	// Match is shared by the two runs of a group that took turns with each other. It counts from 1.
	Match int `json:"match"`
	Runs  int `json:"runs"` // in the whole comparison, on both sides
	// Long has the positions, from 0, of the samples that come from long turns.
	Long []int `json:"long,omitempty"`
}
