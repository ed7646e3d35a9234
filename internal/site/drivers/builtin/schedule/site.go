package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// defaultQuantum is the turn of a site that names none.
const defaultQuantum = 10 * time.Second

// Site holds the jobs of a site's clusters. A job's ID is its tag, so a lease
// has one job at most. It is not safe for concurrent use.
type Site struct {
	clusters []*cluster
	jobs     map[string]*job
	quantum  time.Duration
	// preempted holds the tags that [Site.Preempted] has yet to give.
	preempted []string
	// explained says that the reasons of the queued jobs are up to date.
	explained bool
	// left is what the host's owner leaves, and held has the tags of the jobs that wait for more.
	// stalledSince is when one began to wait while nothing ran.
	left         *units.Resources
	held         []string
	stalledSince time.Time
	// tenant is nil for a site that shares its host with no other grid.
	tenant *Tenant
}

type job struct {
	agent.Job
	status agent.JobStatus
	// ran is the walltime that it had used at the moment since.
	ran   time.Duration
	since time.Time
	// foreign says that it belongs to one of the site's own users.
	foreign, preempted bool
}

func (j *job) used(now time.Time) time.Duration {
	if j.status.Suspended {
		return j.ran
	}
	return j.ran + now.Sub(j.since)
}

// Start is a job that must be started now.
type Start struct {
	Job   agent.Job
	Nodes []string
	// Cores is how many cores the job has on each node.
	Cores int
	// Foreign says that it came by [Site.SubmitForeign]. Job then has only its Tag, Cluster and Walltime.
	Foreign bool
}

// New returns a site with no job.
func New(options Options) (*Site, error) {
	s := &Site{jobs: map[string]*job{}, quantum: cmp.Or(options.Site.Quantum.Duration(), defaultQuantum)}
	for _, described := range options.Site.Clusters {
		c := &cluster{capacity: options.capacity(described), nodeIndex: map[string]int{}}
		var err error
		if c.manager, err = options.manager(described, c.capacity.NodeSize, s.quantum); err != nil {
			return nil, fmt.Errorf("cluster %s: %w", described.Name, err)
		}
		for i, node := range c.capacity.Nodes {
			c.nodeIndex[node.Name] = i
		}
		s.clusters = append(s.clusters, c)
	}
	return s, nil
}

func (s *Site) cluster(name string) (*cluster, error) {
	for _, c := range s.clusters {
		if c.capacity.Cluster == name {
			return c, nil
		}
	}
	return nil, fmt.Errorf("there is no cluster %q", name)
}

// Submit queues a job, unless its tag waits or runs already. A reservation is
// granted at once, or refused. An error wraps [agent.ErrRefused].
func (s *Site) Submit(now time.Time, asked agent.Job) error {
	if s.Live(asked.Tag) {
		return nil
	}
	if asked.Start.IsZero() && (s.left != nil || s.Holds() && s.tenant != nil || !s.mayTake(asked)) {
		s.hold(asked)
		return nil
	}
	if err := s.enqueue(now, asked); err != nil {
		return fmt.Errorf("%w: %w", agent.ErrRefused, err)
	}
	s.add(asked).status.Reserved = !asked.Start.IsZero()
	return nil
}

func (s *Site) enqueue(now time.Time, asked agent.Job) error {
	c, err := s.cluster(asked.Cluster)
	if err != nil {
		return err
	}
	return c.submit(now, asked)
}

// Adopt records a job that is found running. Its walltime counts from now.
func (s *Site) Adopt(now time.Time, found agent.Job, nodes []string) {
	adopted := s.add(found)
	adopted.status.State, adopted.since = agent.JobRunning, now
	// One whose nodes are unknown, or no longer exist, takes no room.
	if c, err := s.cluster(found.Cluster); err == nil && c.manager.Adopt(oar.Booking{Job: c.request(found), Start: now, Nodes: nodes}) == nil {
		adopted.status.Nodes = nodes
	}
}

// Schedule gives the jobs that start now. Call it after each submission or end, and at [Site.Wake].
// It may also change which jobs are [Site.Preempted] and [Site.Suspended]: see to those first.
func (s *Site) Schedule(now time.Time) []Start {
	s.release(now)
	if s.tenant != nil {
		s.tenant.note(s.taken(), s.Holds())
	}
	var starts []Start
	for _, c := range s.clusters {
		for _, booking := range c.manager.Schedule(now) {
			started := s.jobs[booking.Job.ID]
			started.status = agent.JobStatus{Tag: started.Tag, ID: started.Tag, State: agent.JobRunning, Nodes: booking.Nodes}
			started.since, s.explained = now, false
			starts = append(starts, Start{Job: started.Job, Nodes: booking.Nodes, Cores: booking.Job.PerNode.Cores, Foreign: started.foreign})
			if started.foreign && !booking.Job.BestEffort {
				c.foreignRunning = append(c.foreignRunning, booking)
			}
		}
		for _, signal := range c.manager.Signals() {
			j := s.jobs[signal.Job]
			j.ran, j.since, j.status.Suspended = j.used(now), now, signal.Kind == oar.Stop
			if signal.Kind == oar.Preempt {
				j.preempted, s.preempted = true, append(s.preempted, j.Tag)
			}
		}
	}
	return starts
}

// Preempted gives, once, the tags of the jobs whose room has been given away. The
// caller must kill each and then [Site.End] it, which leaves it [agent.JobLost].
func (s *Site) Preempted() (tags []string) {
	tags, s.preempted = s.preempted, nil
	return tags
}

// Wake is when Schedule must be called even if nothing else happens. Zero is never.
func (s *Site) Wake() (first time.Time) {
	for _, c := range s.clusters {
		if wake := c.manager.Wake(); !wake.IsZero() && (first.IsZero() || wake.Before(first)) {
			first = wake
		}
	}
	return first
}

// Quantum is the length of a turn.
func (s *Site) Quantum() time.Duration { return s.quantum }

// Suspended reports whether a job that has started must stand still while others have their turn.
func (s *Site) Suspended(tag string) bool { return s.Knows(tag) && s.jobs[tag].status.Suspended }

// End takes a job off its queue or its nodes, if it is there.
func (s *Site) End(tag, reason string) {
	if !s.Live(tag) {
		return
	}
	s.held = slices.DeleteFunc(s.held, func(held string) bool { return held == tag })
	ended := s.jobs[tag]
	ended.status.State = agent.JobEnded
	if ended.preempted {
		ended.status.State, reason = agent.JobLost, "it was preempted"
	}
	ended.status.Reason, ended.status.Suspended, ended.status.Reserved, s.explained = reason, false, false, false
	if c, err := s.cluster(ended.Cluster); err == nil {
		c.manager.End(tag)
		if ended.foreign {
			c.endForeign(tag)
			s.Forget(tag)
		}
	}
}

// Forget drops the record of a job, if it has ended.
func (s *Site) Forget(tag string) {
	if !s.Live(tag) {
		delete(s.jobs, tag)
	}
}

// Knows reports whether a job has this tag, even one that has ended.
func (s *Site) Knows(tag string) bool { return s.jobs[tag] != nil }

// Live reports whether a job with this tag waits or runs.
func (s *Site) Live(tag string) bool {
	j := s.jobs[tag]
	return j != nil && (j.status.State == agent.JobQueued || j.status.State == agent.JobRunning)
}

// Overdue gives the tags of the jobs that run past their walltime, sorted. Suspended time does not count.
func (s *Site) Overdue(now time.Time) []string {
	var tags []string
	for tag := range s.jobs {
		if s.PastWalltime(now, tag) {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return tags
}

// PastWalltime reports whether one job is among [Site.Overdue].
func (s *Site) PastWalltime(now time.Time, tag string) bool {
	j := s.jobs[tag]
	return j != nil && j.status.State == agent.JobRunning && j.Walltime > 0 && j.used(now) > j.Walltime
}

// Status gives the state of one job at no cost. Only [Site.List] renews the reason why it waits.
func (s *Site) Status(tag string) (status agent.JobStatus, known bool) {
	if j := s.jobs[tag]; j != nil {
		return j.status, true
	}
	return status, false
}

// List is [agent.Driver.List]. It forgets the ended jobs that are no longer asked about.
func (s *Site) List(now time.Time, asked []agent.Job) []agent.JobStatus {
	s.explain(now)
	var statuses []agent.JobStatus
	wanted := make(map[string]bool, len(asked))
	for _, job := range asked {
		wanted[job.Tag] = true
		if s.Knows(job.Tag) {
			statuses = append(statuses, s.jobs[job.Tag].status)
		}
	}
	maps.DeleteFunc(s.jobs, func(tag string, _ *job) bool { return !wanted[tag] && !s.Live(tag) })
	return statuses
}

// explain says why each queued job waits. That takes a pass over the whole
// future, so it is done only after a change.
func (s *Site) explain(now time.Time) {
	if s.explained {
		return
	}
	s.explained = true
	for _, c := range s.clusters {
		for _, wait := range c.manager.Waiting(now) {
			s.jobs[wait.Job.ID].status.Reason = wait.Reason
		}
	}
}

func (s *Site) add(asked agent.Job) *job {
	added := &job{Job: asked, status: agent.JobStatus{Tag: asked.Tag, ID: asked.Tag, State: agent.JobQueued}}
	s.jobs[asked.Tag], s.explained = added, false
	return added
}
