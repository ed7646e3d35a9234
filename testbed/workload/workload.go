package workload

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// The largest workload, and the largest machine.
const (
	maxJobs  = 10_000_000
	maxCores = 10_000_000
)

// Workload is the jobs of one machine, in order of submission.
type Workload struct {
	// Cores is the size of the machine.
	Cores int
	// CoresGuessed says that nothing gave the size, so that Cores is that of the widest job. Tell the user.
	CoresGuessed bool
	Jobs         []Job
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
	// User, Program and Queue are the log's numbers for them, from 1. Zero is unknown.
	User, Program, Queue int
}
