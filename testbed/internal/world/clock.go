package world

import "time"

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

func (e event) before(other event) bool {
	return e.at < other.at || e.at == other.at && e.number < other.number
}

// eventQueue is a binary heap. It does without container/heap, which would allocate twice for each event.
type eventQueue []event

func (q *eventQueue) push(e event) {
	*q = append(*q, e)
	events, i := *q, len(*q)-1
	for ; i > 0 && e.before(events[(i-1)/2]); i = (i - 1) / 2 {
		events[i] = events[(i-1)/2]
	}
	events[i] = e
}

func (q *eventQueue) pop() event {
	events, size := *q, len(*q)-1
	first, last, i := events[0], events[size], 0
	for child := 1; child < size; i, child = child, 2*child+1 {
		if child+1 < size && events[child+1].before(events[child]) {
			child++
		}
		if !events[child].before(last) {
			break
		}
		events[i] = events[child]
	}
	events[i] = last
	events[size], *q = event{}, events[:size]
	return first
}

// Now gives the virtual time.
func (c *clock) Now() time.Time { return c.now }

// After schedules a function to run after a delay.
func (c *clock) After(delay time.Duration, happen func()) {
	c.scheduled++
	c.events.push(event{c.now.UnixNano() + int64(max(delay, 0)), c.scheduled, happen})
}

// step lets the next event happen, and reports false if there is none.
func (c *clock) step() bool {
	if len(c.events) == 0 {
		return false
	}
	next := c.events.pop()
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

// stop lets go of the function for good, so that the events which are still queued keep nothing else in memory.
func (a *timer) stop() { a.fire = func() {} }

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
