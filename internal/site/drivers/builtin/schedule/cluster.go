package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// priorityQueue holds the jobs of class priority.
const priorityQueue = "priority"

// cluster is a local manager, with what it offers.
type cluster struct {
	capacity  agent.Capacity
	manager   *oar.Manager
	nodeIndex map[string]int
	// foreignJobs counts those that wait or run. foreignRunning leaves out best effort, which is in nobody's way.
	foreignJobs    int
	foreignRunning []oar.Booking
}

// classesUnder gives the classes that a policy enforces. Priority cannot pass a
// promise of conservative backfilling, and MPFS keeps no room for it. Gang
// scheduling gives every job the same turns.
func classesUnder(policy oar.Policy) []market.Class {
	switch policy {
	case oar.Gang:
		return nil
	case oar.Conservative, oar.MPFS:
		return []market.Class{market.BestEffort}
	}
	return []market.Class{market.Priority, market.BestEffort}
}

// submit keeps a job of several nodes under one switch, if any switch can hold it.
func (c *cluster) submit(now time.Time, asked agent.Job) error {
	if !(market.Offer{Classes: c.capacity.Classes}).Sells(asked.Class) {
		return fmt.Errorf("its queue policy cannot enforce the class %s", asked.Class)
	}
	enter := c.manager.Submit
	if !asked.Start.IsZero() {
		enter = func(job oar.Job) error {
			_, err := c.manager.Reserve(now, job, asked.Start)
			return err
		}
	}
	job := c.request(asked)
	gathered := job
	gathered.Switches = 1
	if job.Nodes > 1 && enter(gathered) == nil {
		return nil
	}
	return enter(job)
}

func (c *cluster) request(job agent.Job) oar.Job {
	request := oar.Job{ID: job.Tag, Nodes: max(job.Nodes, 1), PerNode: job.Resources, Threshold: job.Threshold, Walltime: job.Walltime}
	request.BestEffort = job.Class == market.BestEffort && slices.Contains(c.capacity.Classes, job.Class)
	if job.Class == market.Priority {
		request.Queue = priorityQueue
	}
	// What is larger than a node stays so, and is refused.
	if size := c.capacity.NodeSize; job.Exclusive && size.Count(job.Resources) > 0 {
		request.PerNode = size
		request.PerNode.Bandwidth = job.Resources.Bandwidth
	}
	return request
}
