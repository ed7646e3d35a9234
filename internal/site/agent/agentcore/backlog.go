package agentcore

import (
	"slices"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// Journals are read ahead of the broker only so far; the rest waits in the spool.
const (
	maxBacklogEvents = 2 * wire.MaxEvents
	maxBacklogBytes  = 2 * maxReportBytes
)

// backlog holds those events of a lease that are read and not yet stored.
type backlog struct {
	// after counts the events before the first of these.
	after  int
	events []wire.Event
	bytes  int
	// ready counts the leading events whose files the broker has.
	ready int
	// stored is the broker's count. After a restart it is ahead of what is read.
	stored int
	// sent counts the events up to the last that a report has carried.
	sent int
}

// hasRoom reports whether to read on, given the bytes of all the backlogs. An
// empty one always may, so that no lease can hold up another.
func (b *backlog) hasRoom(allBytes int) bool {
	return len(b.events) == 0 || len(b.events) < maxBacklogEvents && allBytes < maxBacklogBytes
}

func (b *backlog) add(events []wire.Event) {
	b.events = append(b.events, events...)
	for _, event := range events {
		b.bytes += sizeOf(event)
	}
	b.store(b.stored)
}

// store lets go of the events that the broker has stored.
func (b *backlog) store(count int) {
	b.stored = max(b.stored, count)
	done := min(b.stored-b.after, len(b.events))
	for _, event := range b.events[:done] {
		b.bytes -= sizeOf(event)
	}
	clear(b.events[:done])
	b.events, b.after, b.ready = b.events[done:], b.after+done, max(b.ready-done, 0)
}

// replace puts another event in place of one that is not ready.
func (b *backlog) replace(i int, event wire.Event) {
	b.bytes += sizeOf(event) - sizeOf(b.events[i])
	b.events[i] = event
}

// take gives the ready events that fit in a report's room, and the room left.
// The event that fills it is taken too, so even the largest goes through.
func (b *backlog) take(room int) ([]wire.Event, int) {
	count := 0
	for ; count < min(b.ready, wire.MaxEvents) && room > 0; count++ {
		room -= sizeOf(b.events[count])
	}
	b.sent = b.after + count
	if count == 0 {
		return nil, room
	}
	return slices.Clone(b.events[:count]), room
}

// unsent reports whether the latest report left out ready events.
func (b *backlog) unsent() bool { return b.ready > 0 && b.sent < b.after+b.ready }

// sizeOf estimates an event's size as JSON.
func sizeOf(event wire.Event) int {
	const perEvent, perFile = 80, 64
	size := perEvent + len(event.Reason)
	for key, value := range event.Result {
		size += 2 * (len(key) + len(value))
	}
	for _, file := range event.Files {
		size += perFile + len(file.Path) + len(file.Checksum) + len(file.Content)*4/3
	}
	return size
}
