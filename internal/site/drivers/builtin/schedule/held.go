package schedule

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// patience is how long a site that runs nothing lets a job wait for the host's owner. The owner may never stop.
const patience = 10 * time.Second

// Leave says how much of all the nodes' cores and memory the host's owner leaves. Nil is all.
// Jobs that are submitted beyond that are held outside the queue, in their order.
func (s *Site) Leave(left *units.Resources) { s.left = left }

// Holds reports whether a job waits for the host's owner, or for another grid's jobs. [Site.Schedule] must then be called now and again.
func (s *Site) Holds() bool { return len(s.held) > 0 }

func (s *Site) hold(asked agent.Job) {
	reason := "another run is using the cores that it needs"
	if s.left != nil {
		reason = "the machine's owner is using the cores or the memory that it needs"
	}
	s.add(asked).status.Reason = reason
	s.held = append(s.held, asked.Tag)
}

// release queues the held jobs that what is left has room for.
func (s *Site) release(now time.Time) {
	for len(s.held) > 0 {
		next := s.jobs[s.held[0]]
		if !s.mayRelease(now, next.Job) || !s.mayTake(next.Job) {
			return
		}
		s.held, s.explained = s.held[1:], false
		if err := s.enqueue(now, next.Job); err != nil {
			s.End(next.Tag, err.Error())
		}
	}
}

func (s *Site) mayRelease(now time.Time, next agent.Job) bool {
	if s.left == nil {
		return true
	}
	taken := s.taken()
	// The time counts for the site and not for the job, since a broker may withdraw a lease that waits, and buy another.
	if taken.Cores > 0 {
		s.stalledSince = time.Time{}
	} else if s.stalledSince.IsZero() {
		s.stalledSince = now
	}
	wanted := taken.Plus(s.needs(next))
	wanted.GPUs = 0 // The owner's use of them is not known.
	if s.left.Holds(wanted) || taken.Cores == 0 && now.Sub(s.stalledSince) >= patience {
		s.stalledSince = time.Time{}
		return true
	}
	return false
}

// mayTake reports whether the other grids on the host leave room for a job, and then keeps it.
func (s *Site) mayTake(next agent.Job) bool {
	return s.tenant == nil || s.tenant.take(s.taken().Plus(s.needs(next)))
}

// taken adds up the jobs that run or wait in the queue.
func (s *Site) taken() (taken units.Resources) {
	for tag, j := range s.jobs {
		if s.Live(tag) && !slices.Contains(s.held, tag) && (j.Start.IsZero() || j.status.State == agent.JobRunning) {
			taken = taken.Plus(s.needs(j.Job))
		}
	}
	return taken
}

// needs gives the cores, the memory and the GPUs of a job on all its nodes.
func (s *Site) needs(asked agent.Job) units.Resources {
	c, err := s.cluster(asked.Cluster)
	if err != nil {
		return units.Resources{}
	}
	request := c.request(asked)
	return units.Resources{Cores: request.PerNode.Cores, Memory: request.PerNode.Memory, GPUs: request.PerNode.GPUs}.Times(request.Nodes)
}
