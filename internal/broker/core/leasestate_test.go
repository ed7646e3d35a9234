package core

import (
	"encoding/json"
	"maps"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/market"
)

func TestAForbiddenMoveKeepsChangesFromBeingStored(t *testing.T) {
	for _, move := range [][2]LeaseState{
		{LeaseSettled, LeaseSettled}, {LeaseWrittenOff, LeaseSettled}, {LeaseSettled, LeaseStopping},
		{LeaseStopping, LeaseRunning}, {LeaseRunning, LeaseQueued}, {LeaseQueued, LeaseDraining},
	} {
		c, l := &Core{ledger: market.NewLedger(nil, nil)}, &lease{Lease: Lease{State: move[0]}}
		c.move(l, move[1])
		if _, err := c.TakeChanges(); err == nil || l.State != move[0] {
			t.Errorf("from %s to %s: the lease is %s, and the error is %v", move[0], move[1], l.State, err)
		}
	}
}

func TestEachStateKeepsItsStoredFlags(t *testing.T) {
	type flags = map[string]bool
	for _, test := range []struct {
		moves []LeaseState
		want  flags
	}{
		{[]LeaseState{LeaseRunning}, flags{}},
		{[]LeaseState{LeaseRunning, LeaseDraining}, flags{}},
		{[]LeaseState{LeaseStopping}, flags{"stop": true}},
		{[]LeaseState{LeaseRunning, LeaseDraining, LeaseRevoked}, flags{"stop": true}},
		{[]LeaseState{LeaseSettled}, flags{"settled": true}},
		{[]LeaseState{LeaseStopping, LeaseSettled}, flags{"stop": true, "settled": true}},
		{[]LeaseState{LeaseWrittenOff}, flags{"settled": true, "written_off": true}},
		{[]LeaseState{LeaseRevoked, LeaseWrittenOff}, flags{"stop": true, "settled": true, "written_off": true}},
	} {
		c, l := &Core{}, &lease{Lease: Lease{Started: time.Unix(1, 0)}}
		for _, to := range test.moves {
			c.move(l, to)
		}
		text, err := json.Marshal(l.Lease)
		var keys map[string]any
		var read Lease
		if c.broken != nil || err != nil || json.Unmarshal(text, &keys) != nil || json.Unmarshal(text, &read) != nil {
			t.Fatalf("%v: %v, %v, %s", test.moves, c.broken, err, text)
		}
		got := flags{}
		for key, value := range keys {
			if flag, isFlag := value.(bool); isFlag {
				got[key] = flag
			}
		}
		if !maps.Equal(got, test.want) {
			t.Errorf("%v is stored as %v, want %v", test.moves, got, test.want)
		}
		if want := l.undrained(); read.State != want.State || read.endedAfterStop != want.endedAfterStop {
			t.Errorf("%v is read back as %s from %s", test.moves, read.State, text)
		}
	}
}
