package runs

import "github.com/contentionlab/contentionlab/lab"

// An Update is what a run has done since its last update.
type Update struct {
	// Result replaces the run's last checkpoint, unless it is nil. A status
	// that is Done ends the run.
	Result *lab.Result `json:"result,omitempty"`
	// RecommendedThreads and Finding are stored with Result, and only with it.
	RecommendedThreads int      `json:"recommended_threads,omitempty"`
	Finding            *Finding `json:"finding,omitempty"`

	Records Batch    `json:"records,omitzero"`
	Log     []string `json:"log,omitempty"`
}

// Final reports whether the update ends its run.
func (u Update) Final() bool { return u.Result != nil && u.Result.Status.Done() }

// A Mark says how far a run has got. It costs far less to read than the run.
type Mark struct {
	ID       int64
	UID      string
	Status   lab.Status
	Revision int64 // grows whenever the run's result changes
	Records  int64
}

// A Submission says what became of the latest attempts to add runs to a store.
type Submission int

// The states of a store's submissions.
const (
	Stored  Submission = iota // the newest runs are those of the latest submission
	Loading                   // a submission has begun, and its runs are not stored yet
	Refused                   // the latest submission ended without storing a run
)
