package traffic

import "time"

// maxKeptRoom is the most room, in packets, that a link keeps between samples.
// Otherwise every link would come to hold the memory of its longest queue.
const maxKeptRoom = 1 << 16

// packet is a piece of a message. With no more than four fields, the compiler keeps it in registers.
type packet struct {
	// at is when it reaches the next router, in seconds. Once it is delivered, it is when its core got it.
	at float64
	position
	size int32
	// owner means nothing to the fabric.
	owner int32
}

// position is a route of the network, and how many of its links a packet has entered.
type position struct{ route, hops int32 }

// fabric moves packets through routers and links, by store-and-forward. No queue has a limit.
//
// Every queue is first in, first out, and only one router feeds a link. So when a packet reaches a
// router, it is already certain when it will leave the link beyond, and a hop takes just one event.
type fabric struct {
	*Network
	routerDelay, latency float64
	// routerFree is when each node and switch will have served its input queue.
	routerFree []float64
	links      []link
	// arrivals has the first packet of every link that has any.
	arrivals agenda
	// events counts the packets that have reached a router.
	events int64
}

// link is one direction of a cable.
type link struct {
	// free is when it will have sent all its packets.
	free float64
	// packets are those that wait for it or cross it, from the index first on.
	packets []packet
	first   int
}

func newFabric(network *Network, routerDelay, latency time.Duration) fabric {
	return fabric{
		Network: network, routerDelay: routerDelay.Seconds(), latency: latency.Seconds(),
		routerFree: make([]float64, network.graph.Vertices()), links: make([]link, len(network.rates)),
	}
}

// reset empties the fabric, and sets its time back to zero.
func (f *fabric) reset() {
	clear(f.routerFree)
	for i := range f.links {
		f.links[i] = link{packets: f.links[i].packets[:0]}
		if cap(f.links[i].packets) > maxKeptRoom {
			f.links[i].packets = nil
		}
	}
	f.arrivals = f.arrivals[:0]
}

// send puts a packet for another node in its own node's input queue. The fabric must have been advanced to p.at.
func (f *fabric) send(p packet) {
	p.at = f.serve(f.channels[f.routes[p.route][0]].From, p.at)
	f.transmit(p)
}

// advance moves packets until one is delivered. It reports false if none reaches its last router by the time until.
func (f *fabric) advance(until float64) (packet, bool) {
	for len(f.arrivals) > 0 && f.arrivals[0].at <= until {
		channel := f.arrivals[0].source
		l := &f.links[channel]
		p := l.packets[l.first]
		if l.first++; l.first < len(l.packets) {
			f.arrivals.replaceFirst(event{l.packets[l.first].at, channel})
		} else {
			f.arrivals.dropFirst()
		}
		p.at = f.serve(f.channels[channel].To, p.at)
		if int(p.hops) == len(f.routes[p.route]) {
			return p, true
		}
		f.transmit(p)
	}
	return packet{}, false
}

// serve gives the time at which a router hands on a packet that reaches it now.
func (f *fabric) serve(router int, now float64) float64 {
	f.events++
	f.routerFree[router] = later(now, f.routerFree[router]) + f.routerDelay
	return f.routerFree[router]
}

// transmit queues a packet for the next link of its route.
func (f *fabric) transmit(p packet) {
	channel := f.routes[p.route][p.hops]
	l := &f.links[channel]
	l.free = later(p.at, l.free) + float64(p.size)/f.rates[channel]
	p.at, p.hops = l.free+f.latency, p.hops+1
	if l.first == len(l.packets) {
		f.arrivals.push(event{p.at, channel})
	}
	// The room of the packets that have left is used again, so a link that is never idle does not grow.
	if l.first > len(l.packets)/2 {
		l.packets, l.first = l.packets[:copy(l.packets, l.packets[l.first:])], 0
	}
	l.packets = append(l.packets, p)
}

// later is max without its care for NaN, which is slow.
func later(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}
