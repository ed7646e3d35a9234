package oar

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// trial plays random jobs on a manager, a second at a time. It checks the
// answers against its own record, and uses nothing but the exported API.
type trial struct {
	*testing.T
	seed    uint64
	manager *Manager
	random  *rand.Rand
	options Options
	// rough lets jobs overrun, and nodes leave. reserves makes reservations,
	// and hungry makes jobs ask for bandwidth and disk.
	rough, reserves, hungry bool
	now                     time.Time
	jobs                    int
	away                    map[string]bool
	waiting                 map[string]bool
	begun                   map[string]*process
	// latest is the start that a job was promised, and exactly that of its reservation.
	latest, exactly map[string]time.Time
}

type process struct {
	Booking
	left    time.Duration
	stopped bool
}

func newTrial(t *testing.T, seed uint64, policy Policy) *trial {
	r := &trial{
		T: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)),
		options: Options{Policy: policy, Quantum: 3 * time.Second, Rows: 3, Queues: map[string]int{"high": 1}},
		away:    map[string]bool{}, waiting: map[string]bool{}, begun: map[string]*process{},
		latest: map[string]time.Time{}, exactly: map[string]time.Time{},
	}
	for i := range 2 + r.random.IntN(4) {
		size := units.Resources{Cores: 4, Memory: 8 * units.GiB}
		r.options.Nodes = append(r.options.Nodes, Node{Name: fmt.Sprint(i), Size: size, Switch: fmt.Sprint(i / 2), Labels: []string{fmt.Sprint(i % 2)}})
	}
	r.manager = mustNew(t, r.options)
	return r
}

func (r *trial) require(holds bool, format string, args ...any) {
	if !holds {
		r.Fatalf("%s, seed %d, at %v: %s", r.options.Policy, r.seed, r.now.Sub(epoch), fmt.Sprintf(format, args...))
	}
}

func (r *trial) oneIn(n int) bool { return r.random.IntN(n) == 0 }

// randomJob asks only for cores at first, so that the Gantt changes form under way.
func (r *trial) randomJob() Job {
	r.jobs++
	job := counted(fmt.Sprint(r.jobs), 1+r.random.IntN(4*len(r.options.Nodes)), 1+r.random.IntN(12))
	job.BestEffort = r.options.Policy != Gang && r.oneIn(6)
	if r.jobs <= int(r.seed%30) {
		return job
	}
	if r.oneIn(2) {
		job.Cores, job.Nodes = 0, 1+r.random.IntN(len(r.options.Nodes))
		job.PerNode = units.Resources{Cores: 1 + r.random.IntN(4), Memory: units.Bytes(r.random.IntN(9)) * units.GiB}
	}
	if r.oneIn(5) {
		job.Switches = 1
	}
	if r.oneIn(5) {
		job.Labels = []string{"0"}
	}
	if r.options.Policy != EASY || r.rough {
		if r.oneIn(5) {
			job.Alternatives = []Shape{{Cores: 2, Walltime: 2 * job.Walltime}}
		}
		if r.oneIn(5) {
			job.Queue = "high"
		}
	}
	return job
}

func (r *trial) arrive() {
	job := r.randomJob()
	if r.hungry && r.jobs > int(r.seed%5) {
		r.askForBandwidth(&job)
	}
	var err error
	if r.reserves && !job.BestEffort && r.oneIn(4) {
		start := r.now.Add(time.Duration(r.random.IntN(25)) * time.Second)
		if _, err = r.manager.Reserve(r.now, job, start); err == nil {
			r.exactly[job.ID] = start
		}
	} else {
		err = r.manager.Submit(job)
	}
	r.require(err == nil || errors.Is(err, ErrNeverFits) || errors.Is(err, ErrNoRoom), "%v", err)
	if err == nil {
		r.waiting[job.ID] = true
	}
}

// setAway voids every promise when a node leaves.
func (r *trial) setAway(node string, away bool) {
	change := r.manager.Return
	r.away[node] = away
	if away {
		change = r.manager.Leave
		clear(r.exactly)
	}
	r.require(change(node) == nil, "node %s is unknown", node)
}

// play calls the manager only when it must, so that a missing Wake shows.
func (r *trial) play(afterPass func()) {
	const busy = 30
	for second := 0; second <= busy || len(r.waiting)+len(r.begun) > 0; second++ {
		r.now = at(second)
		r.require(second < 2000, "jobs %v never start", r.waiting)
		due := r.endJobs() || r.now.Equal(r.manager.Wake())
		for second < busy && r.random.IntN(5) < 2 {
			r.arrive()
			due = true
		}
		for _, node := range r.options.Nodes {
			if r.rough && second <= busy && (second == busy || r.oneIn(60)) {
				r.setAway(node.Name, second < busy && !r.away[node.Name])
				due = true
			}
		}
		if due {
			r.pass()
			afterPass()
		}
	}
}

func (r *trial) endJobs() (ended bool) {
	for _, id := range slices.Sorted(maps.Keys(r.begun)) {
		if p := r.begun[id]; !p.stopped {
			p.left -= time.Second
			if p.left <= 0 {
				r.manager.End(id)
				delete(r.begun, id)
				ended = true
			}
		}
	}
	return ended
}

func (r *trial) pass() {
	bookings := r.manager.Schedule(r.now)
	for _, signal := range r.manager.Signals() {
		p := r.begun[signal.Job]
		r.require(p != nil, "%v for a job that does not run", signal)
		if signal.Kind == Preempt {
			r.require(p.Job.BestEffort || r.rough, "job %s is preempted", signal.Job)
			delete(r.begun, signal.Job)
		} else {
			r.require(p.stopped == (signal.Kind == Continue), "%v is repeated", signal)
			p.stopped = !p.stopped
		}
	}
	for _, b := range bookings {
		id := b.Job.ID
		r.require(r.waiting[id] && b.Start.Equal(r.now), "job %s starts twice, or at %v", id, b.Start)
		latest, promised := r.latest[id]
		r.require(!promised || !r.now.After(latest), "job %s was promised %v", id, latest.Sub(epoch))
		exactly, reserved := r.exactly[id]
		r.require(!reserved || r.now.Equal(exactly), "job %s was reserved for %v", id, exactly.Sub(epoch))
		r.checkShape(b)
		delete(r.waiting, id)
		r.begun[id] = &process{Booking: b, left: b.Job.Walltime - time.Duration(r.random.IntN(3)*r.random.IntN(4))*time.Second}
		if r.rough && r.oneIn(4) {
			r.begun[id].left += 5 * time.Second
		}
	}
	r.checkNodes()
}

func (r *trial) checkShape(b Booking) {
	cores, switches := 0, map[string]bool{}
	for _, node := range r.options.Nodes {
		if i := slices.Index(b.Nodes, node.Name); i >= 0 {
			cores, switches[node.Switch] = cores+b.Cores[i], true
			r.require(b.Job.Labels == nil || slices.Equal(b.Job.Labels, node.Labels), "%+v lacks its label", b)
		}
	}
	r.require(cores == b.Job.Cores+b.Job.Nodes*b.Job.PerNode.Cores, "%+v has %d cores", b, cores)
	r.require(b.Job.Switches == 0 || b.Job.Switches == len(switches), "%+v is under %v", b, switches)
}

func (r *trial) checkNodes() {
	for _, node := range r.options.Nodes {
		var used units.Resources
		for _, p := range r.begun {
			if i := slices.Index(p.Nodes, node.Name); i >= 0 {
				r.require(!r.away[node.Name], "job %s is on a node that has left", p.Job.ID)
				used = used.Plus(p.held(i))
				if p.stopped {
					used.Cores -= p.Cores[i]
				}
			}
		}
		r.require(node.Size.Holds(used), "node %s carries %+v", node.Name, used)
	}
}

// notePromises keeps the first start that was forecast for each of the first n waiting jobs.
func (r *trial) notePromises(n int) {
	waits := r.manager.Waiting(r.now)
	for _, wait := range waits[:min(n, len(waits))] {
		if _, noted := r.latest[wait.Job.ID]; !noted && !wait.Job.BestEffort {
			r.latest[wait.Job.ID] = wait.Start
		}
	}
}

const seeds = 120

func TestNoCoreIsBookedTwice(t *testing.T) {
	for _, policy := range []Policy{FCFS, EASY, Conservative, MPFS, Gang} {
		for seed := range uint64(seeds) {
			r := newTrial(t, seed, policy)
			r.rough, r.reserves = true, policy != Gang && seed%2 == 0
			r.play(func() {})
		}
	}
}

func TestConservativeKeepsItsFirstPromise(t *testing.T) {
	for seed := range uint64(seeds) {
		r := newTrial(t, seed, Conservative)
		r.reserves = seed%4 == 0
		r.play(func() { r.notePromises(len(r.waiting)) })
	}
}

func TestEASYNeverDelaysTheHeadOfTheQueue(t *testing.T) {
	for seed := range uint64(seeds) {
		r := newTrial(t, seed, EASY)
		r.play(func() { r.notePromises(1) })
	}
}

func TestAnAcceptedReservationIsKept(t *testing.T) {
	for _, policy := range []Policy{FCFS, EASY, Conservative, MPFS} {
		accepted := 0
		for seed := range uint64(seeds / 2) {
			r := newTrial(t, seed, policy)
			r.reserves = true
			r.play(func() {})
			accepted += len(r.exactly)
		}
		if accepted == 0 {
			t.Errorf("%s accepted no reservation", policy)
		}
	}
}
