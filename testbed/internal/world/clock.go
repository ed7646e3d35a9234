package world

import (
	"container/heap"
	"time"
)

// clock is virtual time, and what is to happen in it.
type clock struct {
	now    time.Time
	agenda agenda
	// booked breaks ties, so that events of one moment happen in the order that they were booked.
	booked int64
}

type appointment struct {
	at     int64
	number int64
	happen func()
}

type agenda []appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].number < a[j].number
}
func (a *agenda) Push(item any) { *a = append(*a, item.(appointment)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

// Now gives the virtual time.
func (c *clock) Now() time.Time { return c.now }

// After books something to happen.
func (c *clock) After(delay time.Duration, happen func()) {
	c.booked++
	heap.Push(&c.agenda, appointment{c.now.Add(max(delay, 0)).UnixNano(), c.booked, happen})
}

// step lets the next event happen, and reports false if there is none.
func (c *clock) step() bool {
	if len(c.agenda) == 0 {
		return false
	}
	next := heap.Pop(&c.agenda).(appointment)
	c.now = time.Unix(0, next.at).UTC()
	next.happen()
	return true
}

// alarm is a wake-up call that can be moved. Moving it later books nothing, so it may ring early.
type alarm struct {
	clock *clock
	ring  func()
	at    time.Time
}

func (a *alarm) set(delay time.Duration) {
	at := a.clock.now.Add(max(delay, 0))
	if !a.at.IsZero() && !a.at.After(at) {
		return
	}
	a.at = at
	a.clock.After(delay, func() {
		if a.at.Equal(at) {
			a.at = time.Time{}
			a.ring()
		}
	})
}
