package traffic

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/units"
)

// Round is what every job does over and over.
type Round struct {
	// Compute is the time that it computes on a node of speed 1. It is above zero.
	Compute time.Duration
	Pattern Pattern
	// Message is the size of each message, and HopDelay what each link adds to its time.
	Message  units.Bytes
	HopDelay time.Duration
}

// Model is the [elastic.Model] of one run. A job's Run is the time that it computes at speed 1.
type Model struct {
	meter
	round Round
	seed  uint64
	// running is indexed by job, and nil for a job that does not run. Jobs that send messages are also in sending.
	running, sending []*job
	// stale says that a job that sends has come or gone since the links were shared.
	stale bool
	// timeRounds sets the lastArrival of every job that sends.
	timeRounds func()
	sharing    sharing
	// spare has ended jobs, whose memory can be reused. contending is scratch space for shareLinks.
	spare      []*job
	contending []flow
}

// NewModel gives the flow model of a run of this many jobs. The seed draws the peers of [Random].
func NewModel(network *Network, round Round, jobs int, seed uint64) *Model {
	m := &Model{meter: newMeter(network, jobs), round: round, seed: seed, running: make([]*job, jobs), sharing: newSharing(network.rates, network.routes)}
	m.timeRounds = m.shareLinks
	return m
}

// Start lays a job's flows on the network.
func (m *Model) Start(now time.Duration, index int, on []elastic.Share) {
	if len(m.spare) == 0 {
		m.spare = append(m.spare, &job{})
	}
	j := m.spare[len(m.spare)-1]
	m.running[index], m.spare = j, m.spare[:len(m.spare)-1]
	j.place(m.network, on, m.round.Pattern, rand.New(rand.NewPCG(m.seed, uint64(index)+1)))
	j.index = index
	m.placed(index, j)
	m.count(now, j, +1)
	if len(j.flows) > 0 {
		m.sending, m.stale = append(m.sending, j), true
	}
}

// Stop takes a job's flows off the network.
func (m *Model) Stop(now time.Duration, index int) {
	j := m.running[index]
	m.running[index], m.spare = nil, append(m.spare, j)
	m.count(now, j, -1)
	if at := slices.Index(m.sending, j); at >= 0 {
		m.sending, m.stale = slices.Delete(m.sending, at, at+1), true
	}
}

// Pace is the time that a round would compute at speed 1, over the time that it takes.
func (m *Model) Pace(index int) float64 {
	if m.stale {
		m.timeRounds()
		m.stale = false
	}
	j, compute := m.running[index], m.round.Compute.Seconds()
	return compute / (compute/j.slowest + j.lastArrival)
}

// shareLinks computes how long each job's messages take. It skips the jobs that were alone on their channels and still are.
func (m *Model) shareLinks() {
	m.contending = m.contending[:0]
	for _, j := range m.sending {
		alone := !slices.ContainsFunc(j.channels, func(channel int) bool { return m.jobsOn[channel] > 1 })
		j.timed, j.alone = j.alone && alone, alone
		if !j.timed {
			m.contending = append(m.contending, j.flows...)
		}
	}
	m.sharing.divide(m.contending)
	rated := m.contending
	for _, j := range m.sending {
		if !j.timed {
			j.lastArrival, rated = m.lastArrival(rated[:len(j.flows)]), rated[len(j.flows):]
		}
	}
}

func (m *Model) lastArrival(flows []flow) (seconds float64) {
	size, delay := float64(m.round.Message), m.round.HopDelay.Seconds()
	for _, f := range flows {
		seconds = max(seconds, size/f.rate+float64(len(m.network.routes[f.route]))*delay)
	}
	return seconds
}
