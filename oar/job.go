package oar

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Node is one machine of a cluster.
type Node struct {
	Name string
	Size units.Resources
}

// Job asks for the same resources on each of a number of nodes.
type Job struct {
	// ID is unique among the jobs that wait or run.
	ID      string
	Nodes   int
	PerNode units.Resources
	// Walltime is how long the job is expected to run at most.
	Walltime time.Duration
}

// Booking is when and where a job runs.
type Booking struct {
	Job   Job
	Start time.Time
	// Nodes holds the names of the job's nodes.
	Nodes []string
}

// Wait is the outlook of a job in the queue.
type Wait struct {
	// Booking is what to expect if every job uses all its walltime and none is
	// submitted. It is no promise.
	Booking
	// Reason says in plain words why the job has not started.
	Reason string
}

// placement is a job's rectangle in the Gantt.
type placement struct {
	job        Job
	start, end time.Time
	nodes      []int
}
