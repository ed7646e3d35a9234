package api

import "github.com/gridbroker/gridbroker/units"

// MaxAttemptsListed is how many attempts an AttemptList holds.
const MaxAttemptsListed = 100

// AttemptList has the latest attempts at a task that have ended, oldest first. A reused task has none.
type AttemptList struct {
	Attempts []Attempt `json:"attempts"`
}

// Attempt is one run of a task.
type Attempt struct {
	// Number counts from 1.
	Number int `json:"number"`
	// Outcome is succeeded, failed, timed_out, cut (by the end of its lease), outlived (the longest lease),
	// saved (its work), stalled (saved nothing new), lost or cancelled.
	Outcome string        `json:"outcome"`
	Reason  string        `json:"reason,omitempty"`
	Site    string        `json:"site"`
	Cluster string        `json:"cluster"`
	Runtime units.Seconds `json:"runtime_s"`
	// From is the checkpoint that it started from, and Saved the one that it left.
	From  *SavedWork `json:"from,omitempty"`
	Saved *SavedWork `json:"saved,omitempty"`
}
