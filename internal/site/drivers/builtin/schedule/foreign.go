package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// leastTimeLeft is given to a job that is past its walltime, and still there.
const leastTimeLeft = time.Second

// SubmitForeign queues a job of the site's own users. Its ID serves as its tag:
// [Site.Schedule] starts it, and [Site.End] ends and forgets it.
func (s *Site) SubmitForeign(cluster string, asked oar.Job) error {
	c, err := s.cluster(cluster)
	if err != nil {
		return err
	}
	if s.Knows(asked.ID) {
		return fmt.Errorf("there is already a job %q", asked.ID)
	}
	if err := c.manager.Submit(asked); err != nil {
		return err
	}
	s.add(agent.Job{Tag: asked.ID, Cluster: cluster, Walltime: asked.Walltime}).foreign = true
	c.foreignJobs++
	return nil
}

// Capacities describes the clusters, with what the site's own users take and
// are guaranteed. The caller must not change the result.
func (s *Site) Capacities(now time.Time) []agent.Capacity {
	capacities := make([]agent.Capacity, len(s.clusters))
	for i, c := range s.clusters {
		capacities[i] = c.capacity
		if c.foreignJobs > 0 {
			capacities[i].Nodes = s.busyNodes(now, c)
		}
	}
	return capacities
}

func (s *Site) busyNodes(now time.Time, c *cluster) []market.Node {
	nodes := slices.Clone(c.capacity.Nodes)
	// Most nodes have one use, so their first ones share an allocation.
	firstUses := make([]market.Use, len(nodes))
	take := func(b oar.Booking, after, until time.Duration) {
		for i, name := range b.Nodes {
			use := market.Use{Resources: b.Job.PerNode, After: after, For: until}
			if b.Job.Cores > 0 {
				use.Resources = b.Job.PerCore.Times(b.Cores[i])
				use.Cores = b.Cores[i]
			}
			at := c.nodeIndex[name]
			if nodes[at].Busy == nil {
				nodes[at].Busy = firstUses[at : at : at+1]
			}
			nodes[at].Busy = append(nodes[at].Busy, use)
		}
	}
	for _, b := range c.foreignRunning {
		take(b, 0, max(b.Job.Walltime-s.jobs[b.Job.ID].used(now), leastTimeLeft))
	}
	for _, b := range c.manager.Guaranteed(now) {
		if wait := max(b.Start.Sub(now), 0); s.jobs[b.Job.ID].foreign {
			take(b, wait, wait+b.Job.Walltime)
		}
	}
	return nodes
}

func (c *cluster) endForeign(tag string) {
	c.foreignJobs--
	c.foreignRunning = slices.DeleteFunc(c.foreignRunning, func(b oar.Booking) bool { return b.Job.ID == tag })
}
