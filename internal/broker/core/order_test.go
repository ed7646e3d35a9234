package core

import (
	"testing"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestOnlyAnOrderThatReachesTheLastTicketIsTheLast(t *testing.T) {
	l, two := &lease{Lease: Lease{LastTicket: 5}}, make([]wire.Task, 2)
	if l.endsWith(3, two) {
		t.Error("a lease that may get more tasks is told to leave")
	}
	l.last = true
	if !l.endsWith(3, two) || !l.endsWith(5, nil) || l.endsWith(2, two) {
		t.Error("Last does not go with the last ticket")
	}
	l.Lead = 1
	if l.endsWith(5, nil) {
		t.Error("a lease of a co-allocation is told to leave")
	}
}
