package world

import (
	"container/heap"
	"time"
)

// clock is virtual time, with the queue of future events.
type clock struct {
	now    time.Time
	events eventQueue
	// scheduled numbers the events, so that events of one moment happen in the order that they were scheduled.
	scheduled int64
}

type event struct {
	at     int64
	number int64
	happen func()
}

type eventQueue []event

func (a eventQueue) Len() int      { return len(a) }
func (a eventQueue) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a eventQueue) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].number < a[j].number
}
func (a *eventQueue) Push(item any) { *a = append(*a, item.(event)) }
func (a *eventQueue) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

// Now gives the virtual time.
func (c *clock) Now() time.Time { return c.now }

// After schedules a function to run after a delay.
func (c *clock) After(delay time.Duration, happen func()) {
	c.scheduled++
	heap.Push(&c.events, event{c.now.Add(max(delay, 0)).UnixNano(), c.scheduled, happen})
}

// step lets the next event happen, and reports false if there is none.
func (c *clock) step() bool {
	if len(c.events) == 0 {
		return false
	}
	next := heap.Pop(&c.events).(event)
	c.now = time.Unix(0, next.at).UTC()
	next.happen()
	return true
}

// timer calls a function at a time that can be moved. It only ever moves earlier, so it may fire too soon.
type timer struct {
	clock *clock
	fire  func()
	at    time.Time
}

func (a *timer) set(delay time.Duration) {
	at := a.clock.now.Add(max(delay, 0))
	if !a.at.IsZero() && !a.at.After(at) {
		return
	}
	a.at = at
	a.clock.After(delay, func() {
		if a.at.Equal(at) {
			a.at = time.Time{}
			a.fire()
		}
	})
}
