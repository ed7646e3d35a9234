package traffic

import (
	"math"
	"math/bits"
)

// event is something that is due from a source, such as a link or a job, at a time in seconds.
type event struct {
	at     float64
	source int
}

// before is 1 if e comes before the other, and else 0. Events of one instant go by their source, so that a run
// can be repeated. It subtracts, since a branch here cannot be predicted; times are never negative, so their bits are in order.
func (e event) before(other event) int {
	_, borrow := bits.Sub64(uint64(e.source), uint64(other.source), 0)
	_, borrow = bits.Sub64(math.Float64bits(e.at), math.Float64bits(other.at), borrow)
	return int(borrow)
}

// agenda is a binary heap with the earliest event first. Much of the packet model's time is spent
// here, which is why it does not go through the interface of container/heap.
type agenda []event

func (a *agenda) push(e event) {
	*a = append(*a, e)
	events, i := *a, len(*a)-1
	for ; i > 0 && e.before(events[(i-1)/2]) == 1; i = (i - 1) / 2 {
		events[i] = events[(i-1)/2]
	}
	events[i] = e
}

func (a *agenda) dropFirst() {
	last := (*a)[len(*a)-1]
	if *a = (*a)[:len(*a)-1]; len(*a) > 0 {
		a.replaceFirst(last)
	}
}

func (a agenda) replaceFirst(e event) {
	i := 0
	for child := 1; child < len(a); i, child = child, 2*child+1 {
		if child+1 < len(a) {
			child += a[child+1].before(a[child])
		}
		if a[child].before(e) == 0 {
			break
		}
		a[i] = a[child]
	}
	a[i] = e
}
