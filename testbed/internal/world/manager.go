package world

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin/schedule"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/oar"
	driver "github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// manager is the built-in local manager, run as a batch system that outlives the agent.
type manager struct {
	site     *Site
	schedule *schedule.Site
	// pass is the next round of scheduling.
	pass timer
	// jobs has the jobs that wait or run, in order. A lease that is submitted twice has two jobs.
	jobs  []*job
	byID  map[string]*job
	byTag map[wire.Tag][]*job
	// local has the jobs of the site's own users, by ID.
	local map[string]*localJob
	// lost has the jobs that ended by the site's fault.
	lost             map[wire.Tag][]driver.JobStatus
	submitted, calls int
}

type job struct {
	driver.Job
	lease  wire.Tag
	worker *worker
	// cores is how many cores the job holds, once it has started.
	cores int
}

func newManager(site *Site) (*manager, error) {
	scheduled, err := schedule.New(schedule.Options{Site: site.Site, Memory: 64 * units.GiB, Disk: units.TiB, StartDelay: site.world.options.StartDelay})
	m := &manager{
		site: site, schedule: scheduled, byID: map[string]*job{}, byTag: map[wire.Tag][]*job{},
		local: map[string]*localJob{}, lost: map[wire.Tag][]driver.JobStatus{},
	}
	m.pass = timer{clock: &site.world.clock, fire: m.startJobs}
	return m, err
}

func (m *manager) submit(asked agentcore.Job) error {
	m.submitted++
	m.calls++
	w := m.site.world
	j := &job{lease: asked.Tag, Job: driver.Job{
		Tag: fmt.Sprint(m.submitted), Cluster: asked.Cluster, Resources: asked.Resources, Nodes: asked.Nodes,
		Threshold: asked.Threshold, Exclusive: asked.Exclusive, Walltime: asked.Walltime, Class: asked.Class,
	}}
	if !asked.Start.IsZero() {
		j.Start = asked.Start.Add(-m.site.Skew)
		if err := m.schedule.Submit(w.now, j.Job); err != nil {
			return err
		}
	}
	m.jobs, m.byID[j.Tag], m.byTag[j.lease] = append(m.jobs, j), j, append(m.byTag[j.lease], j)
	w.After(m.site.QueueWait, func() {
		if m.byID[j.Tag] != nil {
			w.fail(m.schedule.Submit(w.now, j.Job))
			m.reschedule()
		}
	})
	return nil
}

// reschedule asks for a scheduling pass. A large world gathers the changes of a few seconds into one pass.
func (m *manager) reschedule() {
	if m.site.world.options.Large {
		m.pass.set(3 * time.Second)
	} else {
		m.startJobs()
	}
}

func (m *manager) startJobs() {
	w := m.site.world
	starts := m.schedule.Schedule(w.now)
	for _, id := range m.schedule.Preempted() {
		m.lose(m.byID[id], "it was preempted")
	}
	for _, start := range starts {
		if start.Foreign {
			m.startLocal(m.local[start.Job.Tag], start)
		} else if j := m.byID[start.Job.Tag]; j != nil {
			m.start(j, start)
		}
	}
	m.takeTurns()
	if wake := m.schedule.Wake(); !wake.IsZero() {
		m.pass.set(wake.Sub(w.now))
	}
}

func (m *manager) start(j *job, start schedule.Start) {
	j.cores = start.Cores * len(start.Nodes)
	m.site.world.After(m.site.world.options.StartDelay+m.site.Lateness, func() {
		if m.byID[j.Tag] != nil {
			j.worker = m.site.startWorker(j.lease, func() { m.end(j) })
			m.takeTurns()
		}
	})
	m.enforceWalltime(j.Tag, j.Walltime)
}

func (m *manager) takeTurns() {
	if m.site.Policy != oar.Gang {
		return
	}
	for _, j := range m.jobs {
		if j.worker != nil {
			j.worker.suspend(m.schedule.Suspended(j.Tag))
		}
	}
}

// enforceWalltime checks a job after a delay, and cancels it if it is past its walltime.
func (m *manager) enforceWalltime(id string, delay time.Duration) {
	w := m.site.world
	w.After(delay+1, func() {
		if m.schedule.PastWalltime(w.now, id) {
			m.cancel(id)
		} else if m.byID[id] != nil {
			m.enforceWalltime(id, m.schedule.Quantum())
		}
	})
}

// list forgets a job as soon as it ends, as a manager with no accounting does.
func (m *manager) list(asked []agentcore.Job) []driver.JobStatus {
	m.calls++
	if !m.site.world.options.Large {
		m.schedule.List(m.site.world.now, nil) // That renews the reasons why jobs wait.
	}
	statuses := make([]driver.JobStatus, 0, len(asked))
	for _, lease := range asked {
		for _, j := range m.byTag[lease.Tag] {
			status, known := m.schedule.Status(j.Tag)
			if !known {
				status.State = driver.JobQueued
			}
			status.Tag, status.ID = string(j.lease), j.Tag
			statuses = append(statuses, status)
		}
		statuses = append(statuses, m.lost[lease.Tag]...)
	}
	return statuses
}

// cancel warns a job's worker, and kills it a little later.
func (m *manager) cancel(id string) {
	const grace = 5 * time.Second
	switch j := m.byID[id]; {
	case j == nil:
	case j.worker == nil:
		m.end(j)
	default:
		j.worker.dismiss()
		m.site.world.After(grace, func() { m.end(j) })
	}
}

func (m *manager) end(j *job) {
	m.remove(j)
	m.reschedule()
}

// remove takes a job off its queue or its node, with whatever runs in it.
func (m *manager) remove(j *job) {
	if j.worker != nil {
		j.worker.die()
	}
	same := func(other *job) bool { return other == j }
	m.byTag[j.lease] = slices.DeleteFunc(m.byTag[j.lease], same)
	if len(m.byTag[j.lease]) == 0 {
		delete(m.byTag, j.lease)
	}
	if at := slices.Index(m.jobs, j); at >= 0 {
		m.jobs = slices.Delete(m.jobs, at, at+1)
	}
	delete(m.byID, j.Tag)
	m.schedule.End(j.Tag, "")
	m.schedule.Forget(j.Tag)
}

// lose removes a job by the site's own fault.
func (m *manager) lose(j *job, reason string) {
	m.remove(j)
	m.pass.set(0)
	m.lost[j.lease] = append(m.lost[j.lease], driver.JobStatus{Tag: string(j.lease), ID: j.Tag, State: driver.JobLost, Reason: reason})
}

// KillJob ends a job at random, if there is one, as kill -9 would; or, with lost, as a lost node would.
func (s *Site) KillJob(lost bool) {
	m := s.manager
	if len(m.jobs) == 0 {
		return
	}
	j := m.jobs[s.world.Random.IntN(len(m.jobs))]
	if lost {
		m.lose(j, "its node is down")
	} else {
		m.end(j)
	}
}

// loseAll ends every job at one instant, so that none starts in another's place.
func (m *manager) loseAll() {
	for _, j := range slices.Clone(m.jobs) {
		m.lose(j, "the site went down")
	}
	for _, id := range slices.Sorted(maps.Keys(m.local)) {
		m.schedule.End(id, "")
	}
	clear(m.local)
}
