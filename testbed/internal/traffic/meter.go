package traffic

import (
	"time"

	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// meter measures what jobs do to the nodes and the links. Its sums are in seconds.
type meter struct {
	network *Network
	// started is by job, and starts counts those that are true.
	started []bool
	starts  int
	// spread sums the mean pairwise hops of the jobs that have more than one core.
	spread, parallelJobs float64
	// load has, by node, the time that its cores were busy, over their number.
	load []float64
	// jobsOn counts the jobs on each channel. uses is the sum of the counts, and inUse is how many are above zero.
	jobsOn      []int
	uses, inUse int
	since       time.Duration
	// usesTime and inUseTime are the integrals of uses and inUse.
	usesTime, inUseTime float64
}

func newMeter(network *Network, jobs int) meter {
	return meter{network: network, started: make([]bool, jobs), load: make([]float64, len(network.nodes)), jobsOn: make([]int, len(network.rates))}
}

// placed counts a job once, however often it is stopped.
func (m *meter) placed(index int, j *job) {
	if m.started[index] {
		return
	}
	m.started[index] = true
	m.starts++
	if len(j.placeOf) > 1 {
		m.spread += m.network.graph.MeanHops(j.nodes, j.cores)
		m.parallelJobs++
	}
}

// Started is the number of jobs that have started so far.
func (m *meter) Started() int { return m.starts }

// count takes a change of +1 for a job that starts, and of -1 for one that stops.
func (m *meter) count(now time.Duration, j *job, change int) {
	elapsed := (now - m.since).Seconds()
	m.usesTime += float64(m.uses) * elapsed
	m.inUseTime += float64(m.inUse) * elapsed
	m.since = now
	for _, channel := range j.channels {
		before := m.jobsOn[channel]
		m.jobsOn[channel] += change
		m.uses += change
		m.inUse += min(before+change, 1) - min(before, 1)
	}
	for i, node := range j.nodes {
		m.load[node] -= now.Seconds() * float64(change*j.cores[i]) / float64(m.network.nodes[node].Size.Cores)
	}
}

// Figures gives the spread, the contention and the balance of a run that has ended.
func (m *meter) Figures() metrics.Summary {
	var sum, busiest float64
	for _, load := range m.load {
		sum, busiest = sum+load, max(busiest, load)
	}
	return metrics.Summary{
		metrics.Quotient("mean_spread", "Mean spread of a job, in hops", metrics.Number, m.spread, m.parallelJobs),
		metrics.Quotient("link_contention", "Jobs on a busy link", metrics.Number, m.usesTime, m.inUseTime),
		metrics.Quotient("load_balance", "Balance of load over nodes", metrics.Fraction, sum, float64(len(m.load))*busiest),
	}
}
