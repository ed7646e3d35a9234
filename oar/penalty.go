package oar

import "github.com/gridbroker/gridbroker/units"

// Penalty is how much a job is slowed now, by the worst of its nodes. It is 1
// for a job that asks for no bandwidth, or does not run.
func (m *Manager) Penalty(id string) units.Slowdown {
	if e, known := m.jobs[id]; known {
		return m.penalty(e)
	}
	return 1
}

// Demand is the memory bandwidth that the jobs running on a node ask for. It is
// zero for a node that is unknown, or has left.
func (m *Manager) Demand(node string) units.Bandwidth {
	if at, known := m.byName[node]; known && m.present[at].Cores > 0 {
		return m.scheduler.demand(at)
	}
	return 0
}

func (m *Manager) penalty(e *entry) units.Slowdown {
	worst := units.Slowdown(1)
	if e.status == running && e.request.part().Bandwidth > 0 {
		for _, s := range e.shares {
			worst = max(worst, m.sizes[s.node].Bandwidth.Penalty(m.scheduler.demand(s.node)))
		}
	}
	return worst
}

func (p *planner) demand(node int) units.Bandwidth { return p.demandOn(node, p.idle.free) }

func (x *matrix) demand(node int) (sum units.Bandwidth) {
	for _, jobs := range x.rows {
		for _, e := range jobs {
			for _, s := range e.shares {
				if s.node == node && e.status == running {
					sum += s.Bandwidth
				}
			}
		}
	}
	return sum
}

// limits gives the slowdown that a job accepts, and the part of it that later
// jobs may cause. Zero is any.
func (m *Manager) limits(job Job) (threshold, tolerance units.Slowdown) {
	switch {
	case m.selector == Consumable:
		return 0, 0
	case m.raisesPenalties:
		return job.Threshold, job.Threshold
	}
	return job.Threshold, 1
}
