package traffic

import (
	"context"
	"math"
	"math/rand/v2"
)

// A job with short rounds keeps sending while those with long rounds are timed. To bound the work, a sample
// that has played this many times the least number of packets plays only the rounds that it still must time.
const maxOverrun = 16

// sender is a job in a sample.
type sender struct {
	// messages has the route of each message of a round, in the order in which they take turns.
	messages []int32
	// compute is the seconds from the end of one round to the sending of the next.
	compute float64
	// alone is the seconds that it communicates on an empty network, or infinity if that is not known.
	alone float64

	// sent is when the present round's messages left, and arrived is when the latest of their packets
	// was delivered. missing counts the others.
	sent, arrived float64
	missing       int
	// timed counts the rounds that were timed, and waited sums the time that they took to communicate.
	timed  int
	waited float64
}

// sampler plays some rounds of some jobs, packet by packet.
type sampler struct {
	fabric
	// A message has count packets. They have the given size, except the last.
	count          int
	size, lastSize int32
	// sends has the next sending of each job that computes.
	sends agenda
	// delivered is when the latest packet got to its core.
	delivered float64
}

func newSampler(network *Network, round Round, packets Packets) sampler {
	count := packets.InMessage(round.Message)
	return sampler{
		fabric: newFabric(network, packets.RouterDelay, round.HopDelay),
		count:  int(count), size: int32(packets.Size), lastSize: int32(int64(round.Message) - (count-1)*int64(packets.Size)),
	}
}

// newSender puts a job's messages in a random order, since all its processes send at the same instant.
func newSender(j *job, round Round, random *rand.Rand) sender {
	s := sender{compute: round.Compute.Seconds() / j.slowest, alone: math.Inf(1)}
	for _, f := range j.flows {
		for range f.messages {
			s.messages = append(s.messages, int32(f.route))
		}
	}
	random.Shuffle(len(s.messages), func(a, b int) { s.messages[a], s.messages[b] = s.messages[b], s.messages[a] })
	return s
}

// play starts each sender at the time in its field sent, and gives the mean seconds that each communicates in a round.
// It times the rounds that are sent after warmUp seconds, and goes on until every sender has had the given number
// of them. If the context ends, it returns early, and the result means nothing.
func (s *sampler) play(ctx context.Context, senders []sender, warmUp float64, rounds int) []float64 {
	s.reset()
	s.sends, s.delivered = s.sends[:0], 0
	spareMessages := 0
	for i, j := range senders {
		s.sends.push(event{j.sent, i})
		spareMessages += maxOverrun * (1 + rounds) * len(j.messages)
	}
	for unfinished := len(senders); unfinished > 0 && ctx.Err() == nil; {
		i := s.endRound(senders)
		j := &senders[i]
		spareMessages -= len(j.messages)
		if j.sent >= warmUp || spareMessages < 0 {
			j.waited += j.arrived - j.sent
			if j.timed++; j.timed == rounds {
				unfinished--
			}
		}
		if j.timed < rounds || spareMessages >= 0 {
			s.sends.push(event{j.arrived + j.compute, i})
		}
	}
	seconds := make([]float64, len(senders))
	for i, j := range senders {
		seconds[i] = j.waited / float64(max(j.timed, 1))
	}
	return seconds
}

// endRound goes on until all the processes of some job have all their messages, and gives that job's index.
func (s *sampler) endRound(senders []sender) int {
	for {
		if p, ok := s.advance(s.nextSending()); ok {
			j := &senders[p.owner]
			j.arrived, s.delivered = later(j.arrived, p.at), later(s.delivered, p.at)
			if j.missing--; j.missing == 0 {
				return int(p.owner)
			}
			continue
		}
		due := s.sends[0]
		s.sends.dropFirst()
		j := &senders[due.source]
		// A round that has the network to itself from start to end need not be played again.
		if len(s.arrivals) == 0 && s.delivered <= due.at && due.at+j.alone < s.nextSending() {
			j.sent, j.arrived = due.at, due.at+j.alone
			return due.source
		}
		s.sendRound(j, due)
	}
}

func (s *sampler) nextSending() float64 {
	if len(s.sends) == 0 {
		return math.Inf(1)
	}
	return s.sends[0].at
}

// sendRound cuts all of a job's messages into packets at once. The messages take turns, a packet each.
func (s *sampler) sendRound(j *sender, due event) {
	j.sent, j.missing = due.at, s.count*len(j.messages)
	p := packet{at: due.at, size: s.size, owner: int32(due.source)}
	for left := s.count; left > 0; left-- {
		if left == 1 {
			p.size = s.lastSize
		}
		for _, p.route = range j.messages {
			s.send(p)
		}
	}
}
