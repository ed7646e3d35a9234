package ga

import (
	"math"
	"math/rand"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// hillClimb tries a number of random shifts, and keeps each one that makes the placement no worse.
func (p *planner) hillClimb(placed *placement, tries int, rng *rand.Rand, stop func() bool) *placement {
	const triesPerPoll = 64
	s := shift{planner: p, rng: rng}
	fitness := p.fitness(placed)
	for try := 1; try <= tries && (try%triesPerPoll > 0 || !stop()); try++ {
		s.aim(placed)
		s.chain()
		shifted := newPlacement(s.loads)
		if f := p.fitness(shifted); f <= fitness {
			placed, fitness, s.loads = shifted, f, nil
		}
	}
	return placed
}

// A shift moves any number of like tasks between pools, on a copy of a placement.
type shift struct {
	*planner
	rng           *rand.Rand
	loads         []load
	horizon       float64 // by when the pools that change should end
	forEarlierEnd bool    // it aims at an earlier end rather than a lower cost
}

func (s *shift) aim(placed *placement) {
	s.loads, s.horizon, s.forEarlierEnd = append(s.loads[:0], placed.loads...), placed.end, false
	switch goal, now := s.goal, placed.outcome; {
	case goal.Objective == Time && !goal.inBudget(now):
		s.horizon = math.Inf(1)
	case goal.Objective == Time || goal.Objective == Balanced || !goal.inTime(now):
		s.forEarlierEnd = s.rng.Intn(3) > 0
	default:
		s.forEarlierEnd = s.rng.Intn(4) == 0
		s.horizon = goal.Deadline * (1 + ranking.Rounding/2)
	}
	if s.forEarlierEnd {
		s.horizon = placed.end * (1 - 1000*ranking.Rounding)
	}
}

// chain moves some like tasks to another pool. If that pool then ends too
// late it passes on as much work, either back or to a third pool, and so on.
func (s *shift) chain() {
	const longestChain = 3
	origin := s.source()
	kind := s.otherKind(origin, -1)
	from, tasks := origin, s.amount(s.loads[origin].count(kind))
	to := s.destination(kind, from)
	for range longestChain {
		s.move(kind, tasks, from, to)
		if from == to || to == origin || s.loads[to].end <= s.horizon {
			break
		}
		work := float64(tasks) * s.time(kind, to)
		from, kind = to, s.otherKind(to, kind)
		tasks = s.tasksWorth(work, kind, from)
		to = origin
		if s.rng.Intn(2) == 0 || !s.runs(kind, origin) {
			to = s.destination(kind, from)
		}
	}
}

// source picks a pool that has tasks. To end earlier, it picks one that ends past the horizon.
func (s *shift) source() int {
	if s.forEarlierEnd {
		if pool, ok := sample(s.rng, len(s.loads), func(pool int) bool { return s.loads[pool].end > s.horizon }); ok {
			return pool
		}
	}
	pool, _ := sample(s.rng, len(s.loads), func(pool int) bool { return len(s.loads[pool].batches) > 0 })
	return pool
}

// otherKind picks a kind that the pool holds, and the given one only if there is no other.
func (s *shift) otherKind(pool, kind int) int {
	batches := s.loads[pool].batches
	if other, ok := sample(s.rng, len(batches), func(i int) bool { return batches[i].Kind != kind }); ok {
		return batches[other].Kind
	}
	return kind
}

// amount picks how many of the tasks to move: now and then all, else any order of magnitude.
func (s *shift) amount(tasks int) int {
	return min(tasks, int(math.Pow(float64(tasks+1), 1.2*s.rng.Float64())))
}

// tasksWorth is about how many of a pool's tasks of one kind make up the work.
func (s *shift) tasksWorth(work float64, kind, pool int) int {
	held, time := s.loads[pool].count(kind), s.time(kind, pool)
	if work >= float64(held)*time {
		return held
	}
	return min(held, max(1, int(work/time)+s.rng.Intn(2)))
}

// destination picks the more promising of two pools. It may return from, which
// then lays out the same tasks again for the horizon.
func (s *shift) destination(kind, from int) int {
	a, b := s.host(kind), s.host(kind)
	better := s.price(kind, b) < s.price(kind, a)
	if s.forEarlierEnd {
		better = s.loads[b].end+s.time(kind, b) < s.loads[a].end+s.time(kind, a)
	}
	if a == from || (better && b != from) {
		return b
	}
	return a
}

func (s *shift) host(kind int) int {
	for {
		if pool := s.rng.Intn(len(s.Pools)); s.runs(kind, pool) {
			return pool
		}
	}
}

func (s *shift) move(kind, tasks, from, to int) {
	if from == to {
		s.add(from, kind, 0)
		return
	}
	s.add(from, kind, -tasks)
	s.add(to, kind, tasks)
}

// add changes one count and lays the pool out again. Packing sometimes meets a
// horizon that spreading misses.
func (s *shift) add(pool, kind, tasks int) {
	l := s.spread(pool, append(slices.Clip(s.loads[pool].batches), Batch{kind, tasks}))
	if r := &s.timelines[pool]; l.end > s.horizon && ranking.Within(r.busy, r.capacity(s.horizon)) {
		if packed, ok := s.pack(pool, l.batches, s.horizon); ok {
			l = packed
		}
	}
	s.loads[pool] = l
}

// sample picks one of the numbers below n that qualify, all alike.
func sample(rng *rand.Rand, n int, qualifies func(int) bool) (chosen int, ok bool) {
	found := 0
	for i := range n {
		if qualifies(i) {
			found++
		}
	}
	if found == 0 {
		return 0, false
	}
	for skip := rng.Intn(found); ; chosen++ {
		if qualifies(chosen) {
			skip--
			if skip < 0 {
				return chosen, true
			}
		}
	}
}
