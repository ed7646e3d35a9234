package world

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin/schedule"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

// localJob is a job of one of the site's own users.
type localJob struct {
	id      string
	runtime time.Duration
	// cores is how many cores the job holds, once it has started.
	cores int
}

// AddLocalJobs has a cluster's own users submit jobs. Their Submit times count from now, and must be sorted.
// A job that is larger than the cluster takes all of it. Jobs that arrive while the site is dead are lost.
func (s *Site) AddLocalJobs(cluster string, jobs []workload.Job) {
	start, described := s.world.now, s.cluster(cluster)
	var submitNext func()
	submitNext = func() {
		if len(jobs) > 0 {
			s.world.After(start.Add(jobs[0].Submit).Sub(s.world.now), func() {
				s.manager.submitLocal(described, jobs[0])
				jobs = jobs[1:]
				submitNext()
			})
		}
	}
	submitNext()
}

func (s *Site) cluster(name string) *sites.Cluster {
	return &s.Clusters[slices.IndexFunc(s.Clusters, func(c sites.Cluster) bool { return c.Name == name })]
}

// submitLocal spreads a job's cores evenly over as few nodes as hold them.
func (m *manager) submitLocal(cluster *sites.Cluster, asked workload.Job) {
	if m.site.dead {
		return
	}
	m.submitted++
	walltime := max(cmp.Or(asked.Request, asked.Run), time.Second)
	j := &localJob{id: fmt.Sprint("local-", m.submitted), runtime: min(asked.Run, walltime)}
	m.local[j.id] = j
	cores := min(max(asked.Cores, 1), cluster.Nodes*cluster.CoresPerNode)
	nodes := (cores + cluster.CoresPerNode - 1) / cluster.CoresPerNode
	job := oar.Job{ID: j.id, Nodes: nodes, PerNode: units.Resources{Cores: (cores + nodes - 1) / nodes}, Walltime: walltime}
	m.site.world.fail(m.schedule.SubmitForeign(cluster.Name, job))
	m.reschedule()
}

func (m *manager) startLocal(j *localJob, start schedule.Start) {
	j.cores = start.Cores * len(start.Nodes)
	m.site.world.After(j.runtime, func() {
		delete(m.local, j.id)
		m.schedule.End(j.id, "")
		m.reschedule()
	})
}
