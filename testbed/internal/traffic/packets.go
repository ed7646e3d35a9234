package traffic

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// MaxPacketSize is the largest size of a packet.
const MaxPacketSize = units.GiB

// maxRemembered bounds the memory of past samples, in jobs.
const maxRemembered = 1 << 18

// Packets are the settings of the packet model.
type Packets struct {
	// Size is from one byte to MaxPacketSize.
	Size units.Bytes
	// RouterDelay is how long a node or a switch takes to hand on one packet.
	RouterDelay time.Duration
	// Rounds is the least number of rounds of each job that a sample times. It is above zero.
	Rounds int
}

// InMessage is the number of packets that a message is cut into. An empty message still takes one.
func (p Packets) InMessage(message units.Bytes) int64 {
	return max(1, int64((message+p.Size-1)/p.Size))
}

// InSample is the least number of rounds that a job plays in a sample with others. The first is not timed.
func (p Packets) InSample() int { return 1 + p.Rounds }

// NewPacketModel is [NewModel] with packets in place of flows. The seed also draws the order of a job's messages, and
// the moments at which jobs send. Once the context ends, the model answers at once, with paces that mean nothing.
func NewPacketModel(ctx context.Context, network *Network, round Round, packets Packets, jobs int, seed uint64) *Model {
	m := NewModel(network, round, jobs, seed)
	timer := &packetTimer{sampler: newSampler(network, round, packets), round: round, rounds: packets.Rounds, seed: seed, known: map[string][]float64{}}
	m.timeRounds = func() { timer.timeRounds(ctx, m.sending) }
	return m
}

// packetTimer times the rounds of jobs by samples. A job has thousands of rounds, which are too many to play.
type packetTimer struct {
	sampler
	round  Round
	rounds int
	seed   uint64
	// known has the result of each group of jobs that was sampled, and remembered counts their jobs.
	known      map[string][]float64
	remembered int
}

func (t *packetTimer) timeRounds(ctx context.Context, sending []*job) {
	for _, group := range t.groups(sending) {
		for i, seconds := range t.sample(ctx, group) {
			group[i].lastArrival = seconds
		}
	}
}

// groups splits jobs so that the packets of two groups never meet. Each group is in the order of the jobs' indexes.
func (t *packetTimer) groups(sending []*job) (groups [][]*job) {
	// Each router points to another of its group, and the group's root points to itself.
	parent := make([]int, len(t.routerFree))
	for router := range parent {
		parent[router] = router
	}
	root := func(router int) int {
		for parent[router] != router {
			router, parent[router] = parent[router], parent[parent[router]]
		}
		return router
	}
	home := func(j *job) int { return root(t.channels[j.channels[0]].From) }
	for _, j := range sending {
		for _, channel := range j.channels {
			parent[root(t.channels[channel].From)] = home(j)
			parent[root(t.channels[channel].To)] = home(j)
		}
	}
	byRoot := make([][]*job, len(parent))
	for _, j := range slices.SortedFunc(slices.Values(sending), func(a, b *job) int { return a.index - b.index }) {
		byRoot[home(j)] = append(byRoot[home(j)], j)
	}
	return slices.DeleteFunc(byRoot, func(group []*job) bool { return group == nil })
}

// sample gives the seconds that each job of a group communicates in a round. A job keeps its nodes for
// life, so the result depends only on the seed and on which jobs they are.
func (t *packetTimer) sample(ctx context.Context, group []*job) []float64 {
	var key []byte
	for _, j := range group {
		key = binary.AppendUvarint(key, uint64(j.index))
	}
	if seconds, ok := t.known[string(key)]; ok {
		return seconds
	}
	senders := make([]sender, len(group))
	for i, j := range group {
		senders[i] = newSender(j, t.round, rand.New(rand.NewPCG(^t.seed, uint64(j.index))))
	}
	// All the rounds of a lone job are the same.
	warmUp, rounds := 0.0, 1
	if len(group) > 1 {
		rounds = t.rounds
		hash := fnv.New64a()
		hash.Write(key)
		random := rand.New(rand.NewPCG(t.seed, hash.Sum64()))
		for i := range senders {
			s := &senders[i]
			s.alone = t.sample(ctx, group[i:i+1])[0]
			s.sent = random.Float64() * (s.compute + s.alone)
			// Earlier rounds would miss the jobs that have not begun.
			warmUp = max(warmUp, s.compute+s.alone)
		}
	}
	if t.remembered += len(group); t.remembered > maxRemembered {
		t.known, t.remembered = map[string][]float64{}, len(group)
	}
	t.known[string(key)] = t.play(ctx, senders, warmUp, rounds)
	return t.known[string(key)]
}
