package workload

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Workload is the jobs of one machine, in order of submission.
type Workload struct {
	// Cores is the size of the machine.
	Cores int
	Jobs  []Job
	// Dropped counts, by reason, the jobs that cannot be replayed and were left out.
	Dropped map[string]int
}

// Job is one job as it was submitted, with the time that it proved to need.
type Job struct {
	ID string
	// Submit counts from the start of the log.
	Submit time.Duration
	// Run is the time that it needs, and Request its user's estimate. It is killed at Request.
	Run, Request time.Duration
	Cores        int
	// Memory is for each core. Zero is unknown.
	Memory units.Bytes
	// User and Program number those of the log from 1. Zero is unknown.
	User, Program int
}
