package traffic

import "math"

// flow is the messages of one job that take the route with this index. Each gets rate, in bytes a second.
type flow struct {
	route, messages int
	rate            float64
}

// sharing divides the rates of channels among flows. It keeps its memory from one use to the next.
type sharing struct {
	rates    []float64
	routes   [][]int
	channels []claims
	// open has the channels that carry a flow with no rate yet.
	open []int
}

// claims are the flows of one channel, the number of their messages that have no rate yet, and the rate that is left.
type claims struct {
	flows   []int
	waiting int
	left    float64
}

func newSharing(rates []float64, routes [][]int) sharing {
	return sharing{rates: rates, routes: routes, channels: make([]claims, len(rates))}
}

// divide sets the rates of flows that have none. It is max-min fair: the channel with the least
// for each message fixes the rate of its flows, and what they leave elsewhere goes to the others.
func (s *sharing) divide(flows []flow) {
	s.claim(flows)
	for tightest, rate := s.tightest(); tightest != nil; tightest, rate = s.tightest() {
		for _, i := range tightest.flows {
			if f := &flows[i]; f.rate == 0 {
				f.rate = rate
				for _, channel := range s.routes[f.route] {
					s.channels[channel].left -= rate * float64(f.messages)
					s.channels[channel].waiting -= f.messages
				}
			}
		}
	}
}

func (s *sharing) claim(flows []flow) {
	for i, f := range flows {
		for _, channel := range s.routes[f.route] {
			c := &s.channels[channel]
			if c.waiting == 0 {
				c.flows, c.left = c.flows[:0], s.rates[channel]
				s.open = append(s.open, channel)
			}
			c.flows = append(c.flows, i)
			c.waiting += f.messages
		}
	}
}

// tightest finds the channel with the least rate for each message. It also drops finished channels from open.
func (s *sharing) tightest() (tightest *claims, rate float64) {
	kept, rate := 0, math.Inf(1)
	for _, channel := range s.open {
		if c := &s.channels[channel]; c.waiting > 0 {
			s.open[kept] = channel
			kept++
			if c.left < rate*float64(c.waiting) {
				tightest, rate = c, c.left/float64(c.waiting)
			}
		}
	}
	s.open = s.open[:kept]
	return tightest, rate
}
