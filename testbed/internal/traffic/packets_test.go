package traffic

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/units"
)

var patterns = []Pattern{Random, Pairs, Ring, OneToAll, AllToAll}

// shapes are networks of 12 nodes.
var shapes = []topology.Spec{
	{},
	{Kind: topology.Torus, Width: 3, Height: 4},
	{Kind: topology.FatTree, NodesPerLeaf: 4, Uplinks: 2},
}

// waits starts jobs, and gives the seconds that each communicates in a round. Its nodes must have the speed 1.
func waits(m *Model, jobs ...[]elastic.Share) (seconds []float64) {
	for job, shares := range jobs {
		m.Start(0, job, shares)
	}
	for job := range jobs {
		seconds = append(seconds, m.round.Compute.Seconds()*(1/m.Pace(job)-1))
	}
	return seconds
}

func TestAMessageOnAnIdlePathTakesTheTimeOfStoreAndForward(t *testing.T) {
	const rate, size, latency = 10e6, 1000, 30 * time.Microsecond
	for _, shape := range shapes {
		n := network(t, shape, like(12)...)
		for to := 1; to < 12; to++ {
			// A link takes 100 µs a packet, so the slowest router is slower than the links.
			for _, delay := range []time.Duration{0, 7 * time.Microsecond, 250 * time.Microsecond} {
				for _, count := range []float64{1, 2, 50} {
					r := Round{Compute: time.Second, Pattern: OneToAll, Message: units.Bytes(count * size), HopDelay: latency}
					got := waits(NewPacketModel(t.Context(), n, r, Packets{size, delay, 1}, 1, 1), on(1, 0, to))[0]
					hops := float64(n.graph.Hops(0, to))
					want := hops*(size/rate+latency.Seconds()) + (hops+1)*delay.Seconds() + (count-1)*max(size/rate, delay.Seconds())
					if math.Abs(got-want) > 1e-12 {
						t.Errorf("%v packets over %v hops with routers of %v take %v s, want %v", count, hops, delay, got, want)
					}
				}
			}
		}
	}
}

func TestTheLastPacketHasOnlyTheRestOfTheMessage(t *testing.T) {
	star := network(t, topology.Spec{}, like(2)...)
	// The first packet crosses one link at 10 MB/s, and then the whole message the other.
	for message, want := range map[units.Bytes]float64{0: 0, 300: 60e-6, 2300: 330e-6} {
		r := Round{Compute: time.Second, Pattern: OneToAll, Message: message}
		if got := waits(NewPacketModel(t.Context(), star, r, Packets{1000, 0, 1}, 1, 1), on(1, 0, 1))[0]; math.Abs(got-want) > 1e-12 {
			t.Errorf("%d bytes take %v s, want %v", message, got, want)
		}
	}
}

// deliveries is the model as it is defined, with no short cut: a packet visits one queue after another.
func deliveries(n *Network, packets []packet, routerDelay, latency float64) []float64 {
	times, stages := make([]float64, len(packets)), make([]int, len(packets))
	var travelling []int
	for i, p := range packets {
		times[i], travelling = p.at, append(travelling, i)
	}
	routerFree, linkFree := map[int]float64{}, map[int]float64{}
	for len(travelling) > 0 {
		i := slices.MinFunc(travelling, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
		route, hop := n.routes[packets[i].route], stages[i]/2
		if stages[i]++; stages[i]%2 == 0 {
			linkFree[route[hop]] = max(times[i], linkFree[route[hop]]) + float64(packets[i].size)/n.rates[route[hop]]
			times[i] = linkFree[route[hop]] + latency
			continue
		}
		router := int(packets[i].route) / len(n.nodes)
		if hop > 0 {
			router = n.channels[route[hop-1]].To
		}
		routerFree[router] = max(times[i], routerFree[router]) + routerDelay
		if times[i] = routerFree[router]; hop == len(route) {
			travelling = slices.DeleteFunc(travelling, func(other int) bool { return other == i })
		}
	}
	return times
}

func TestEveryPacketIsDeliveredOnceAndOnTime(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		n := network(t, shapes[seed%3], like(12)...)
		for channel := range n.rates {
			n.rates[channel] *= 0.2 + random.Float64()
		}
		f := newFabric(n, time.Duration(random.IntN(3))*20*time.Microsecond, time.Duration(random.IntN(100_000)))
		packets, now, crowding := make([]packet, 200), 0.0, math.Pow(10, -3-3*random.Float64())
		for i := range packets {
			now += crowding * random.Float64()
			ends := random.Perm(12)
			packets[i] = packet{now, position{route: int32(12*ends[0] + ends[1])}, 1 + random.Int32N(1500), int32(i)}
		}
		got := make([][]packet, len(packets))
		collect := func(until float64) {
			for p, ok := f.advance(until); ok; p, ok = f.advance(until) {
				got[p.owner] = append(got[p.owner], p)
			}
		}
		for _, p := range packets {
			collect(p.at)
			f.send(p)
		}
		collect(math.Inf(1))
		for i, at := range deliveries(n, packets, f.routerDelay, f.latency) {
			want := packets[i]
			want.hops = int32(len(n.routes[want.route]))
			if g := got[i]; len(g) != 1 || g[0].position != want.position || g[0].size != want.size || math.Abs(g[0].at-at) > 1e-12 {
				t.Fatalf("seed %d: packet %v was delivered as %v, want once at %v", seed, want, g, at)
			}
		}
	}
}

// dumbbell has 4 nodes on each of two leaves, and a thin way between the leaves.
func dumbbell(t *testing.T) *Network {
	n := network(t, topology.Spec{Kind: topology.FatTree, NodesPerLeaf: 4, Uplinks: 1}, like(8)...)
	for channel, link := range n.channels {
		if min(link.From, link.To) < 8 {
			n.rates[channel] *= 20
		}
	}
	return n
}

func TestSmallPacketsAgreeWithFlowsOnOneBottleneck(t *testing.T) {
	n := dumbbell(t)
	check := func(r Round, jobs ...[]elastic.Share) {
		t.Helper()
		for seed := range uint64(3) {
			byFlows := waits(NewModel(n, r, len(jobs), seed), jobs...)
			byPackets := waits(NewPacketModel(t.Context(), n, r, Packets{1500, time.Microsecond, 20}, len(jobs), seed), jobs...)
			for job, want := range byFlows {
				if want == 0 || math.Abs(byPackets[job]/want-1) > 0.05 {
					t.Errorf("%s, seed %d: job %d of %d waits %v s with packets, and %v s with flows", r.Pattern, seed, job, len(jobs), byPackets[job], want)
				}
			}
		}
	}
	for _, pattern := range patterns {
		check(Round{time.Second, pattern, 150e3, 50 * time.Microsecond}, on(1, 0, 4, 1, 5, 2, 6))
		// Jobs that hardly compute are all on the link at once, as flows assume.
		check(Round{time.Microsecond, pattern, 150e3, 50 * time.Microsecond}, on(1, 0, 4), on(1, 1, 5), on(1, 2, 6, 3, 7))
	}
}

func TestJobsDelayEachOtherOnlyWhenTheirPacketsMeet(t *testing.T) {
	n, mean := dumbbell(t), 0.0
	for seed := range uint64(200) {
		m := NewPacketModel(t.Context(), n, round(Pairs), Packets{20e3, 0, 1}, 2, seed)
		mean += waits(m, on(1, 0, 4), on(1, 1, 5))[0] / 200
	}
	// Alone, the message takes 0.1 s, and one packet's time on each of three more links. Flows give 0.2 s.
	if !(mean > 0.1 && mean < 0.12) {
		t.Errorf("a round's messages take %v s on average", mean)
	}
}

func TestJobsWithNoLinkInCommonShareASlowRouter(t *testing.T) {
	star := network(t, topology.Spec{}, like(4)...)
	r := Round{Compute: time.Microsecond, Pattern: OneToAll, Message: 100e3}
	// The switch takes 0.1 s for each job's 100 packets.
	for _, got := range waits(NewPacketModel(t.Context(), star, r, Packets{1000, time.Millisecond, 5}, 2, 1), on(1, 0, 1), on(1, 2, 3)) {
		if math.Abs(got/0.2-1) > 0.05 {
			t.Errorf("a round's messages take %v s, want about 0.2", got)
		}
	}
}

// randomSenders has jobs of all patterns, which may share nodes.
func randomSenders(n *Network, count int, random *rand.Rand) (senders []sender) {
	for len(senders) < count {
		var j job
		r := Round{Compute: time.Duration(1+random.IntN(30)) * time.Millisecond, Pattern: patterns[random.IntN(len(patterns))]}
		j.place(n, on(1, random.Perm(12)[:2+random.IntN(4)]...), r.Pattern, random)
		senders = append(senders, newSender(&j, r, random))
	}
	return senders
}

func TestSkippingUndisturbedRoundsChangesNoTime(t *testing.T) {
	var skipping, playing int64
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		n := network(t, shapes[seed%3], like(12)...)
		s := newSampler(n, Round{Message: 4500, HopDelay: 10 * time.Microsecond}, Packets{Size: 1000, RouterDelay: time.Duration(seed%2) * 333333})
		played := randomSenders(n, 3, random)
		for i := range played {
			played[i].sent = random.Float64() / 100
		}
		skipped := slices.Clone(played)
		for i := range skipped {
			skipped[i].alone = s.play(t.Context(), []sender{{messages: played[i].messages, alone: math.Inf(1)}}, 0, 1)[0]
		}
		s.events = 0
		want := s.play(t.Context(), played, 0.03, 5)
		playing, s.events = playing+s.events, 0
		got := s.play(t.Context(), skipped, 0.03, 5)
		skipping += s.events
		// Rounding may turn two packets of one instant about, which moves a round's end by a packet's time.
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a/b-1) < 0.05 }) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		}
	}
	if skipping >= playing {
		t.Errorf("skipping took %d events, and playing %d", skipping, playing)
	}
}

func TestAJobWithShortRoundsDoesNotMakeASampleEndless(t *testing.T) {
	star := network(t, topology.Spec{}, like(4)...)
	s := newSampler(star, Round{Message: 1}, Packets{Size: 1})
	senders := []sender{{messages: []int32{0*4 + 1}, compute: 1e-6, alone: math.Inf(1)}, {messages: []int32{2*4 + 3}, compute: 1e6, alone: math.Inf(1)}}
	if got := s.play(t.Context(), senders, 1e6, 2); !near(1e3*got[0], 1e3*2e-7) || !near(1e3*got[1], 1e3*2e-7) || s.events > 3*7*maxOverrun {
		t.Errorf("got %v after %d events", got, s.events)
	}
}

func TestPacketPacesDependOnlyOnTheSeedAndOnWhatRunsNow(t *testing.T) {
	for i, pattern := range patterns {
		n := network(t, shapes[i%3], like(12)...)
		random := rand.New(rand.NewPCG(4, 0))
		places, running := make([][]elastic.Share, 5), make([]bool, 5)
		for job := range places {
			places[job] = on(1+job%2, random.Perm(12)[:2+random.IntN(4)]...)
		}
		model := func(seed uint64) *Model {
			return NewPacketModel(t.Context(), n, round(pattern), Packets{300e3, time.Millisecond, 2}, len(places), seed)
		}
		seasoned, seedMatters := model(1), false
		for range 60 {
			job := random.IntN(len(places))
			if running[job] = !running[job]; running[job] {
				seasoned.Start(0, job, places[job])
			} else {
				seasoned.Stop(0, job)
			}
			fresh, other := model(1), model(2)
			for job, shares := range places {
				if running[job] {
					fresh.Start(0, job, shares)
					other.Start(0, job, shares)
				}
			}
			for job := range places {
				if running[job] && seasoned.Pace(job) != fresh.Pace(job) {
					t.Fatalf("%s: job %d has the pace %v, want %v", pattern, job, seasoned.Pace(job), fresh.Pace(job))
				}
				seedMatters = seedMatters || running[job] && other.Pace(job) != fresh.Pace(job)
			}
		}
		if !seedMatters {
			t.Errorf("%s: another seed gives the same paces", pattern)
		}
	}
}

func TestACancelledModelPlaysNoPackets(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m := NewPacketModel(ctx, dumbbell(t), round(Pairs), Packets{1000, 0, 1}, 2, 1)
	if got := waits(m, on(1, 0, 4), on(1, 1, 5)); !slices.Equal(got, []float64{0, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestMessagesCountsThoseThatAreSent(t *testing.T) {
	for _, pattern := range patterns {
		for ranks := 1; ranks < 10; ranks++ {
			sent := 0
			if ranks > 1 {
				pattern.messages(ranks, rand.New(rand.NewPCG(1, 0)), func(int, int) { sent++ })
			}
			if got := pattern.Messages(ranks); got != sent {
				t.Errorf("%s among %d has %d messages, want %d", pattern, ranks, got, sent)
			}
		}
	}
}

// BenchmarkPackets plays a round of an all-to-all job on 24 cores. An event is one packet passing one router.
func BenchmarkPackets(b *testing.B) {
	for i, name := range []string{"star", "torus", "fat-tree"} {
		b.Run(name, func(b *testing.B) {
			n, random := network(b, shapes[i], like(12)...), rand.New(rand.NewPCG(1, 0))
			r := Round{time.Second, AllToAll, 2 * units.MiB, 50 * time.Microsecond}
			var j job
			j.place(n, on(2, random.Perm(12)...), r.Pattern, random)
			s := newSampler(n, r, Packets{Size: 1500, RouterDelay: time.Microsecond})
			for b.Loop() {
				s.play(b.Context(), []sender{newSender(&j, r, random)}, 0, 1)
			}
			b.ReportMetric(float64(s.events)/b.Elapsed().Seconds(), "events/s")
		})
	}
}
