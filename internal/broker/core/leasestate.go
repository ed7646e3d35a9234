package core

import (
	"encoding/json"
	"fmt"
	"slices"
)

// LeaseState is where a lease stands between its purchase and its settlement.
type LeaseState uint8

const (
	// LeaseQueued waits for its site to start it.
	LeaseQueued LeaseState = iota
	// LeaseRunning has a worker, and takes tasks.
	LeaseRunning
	// LeaseDraining ends with its running tasks, whatever a plan says.
	LeaseDraining
	// LeaseStopping was told to stop. Its site has yet to report the end, and may even start it first.
	LeaseStopping
	// LeaseRevoked was both drained and told to stop, so plans no longer change it.
	LeaseRevoked
	// LeaseSettled was charged when its site reported the end.
	LeaseSettled
	// LeaseWrittenOff was charged with no word from its site.
	LeaseWrittenOff
)

// leaseMoves lists the states that may follow each state. No move leads back.
var leaseMoves = map[LeaseState][]LeaseState{
	LeaseQueued:   {LeaseRunning, LeaseStopping, LeaseRevoked, LeaseSettled, LeaseWrittenOff},
	LeaseRunning:  {LeaseDraining, LeaseStopping, LeaseSettled, LeaseWrittenOff},
	LeaseDraining: {LeaseRevoked, LeaseSettled, LeaseWrittenOff},
	LeaseStopping: {LeaseRevoked, LeaseSettled, LeaseWrittenOff},
	LeaseRevoked:  {LeaseSettled, LeaseWrittenOff},
}

func (s LeaseState) String() string {
	return [...]string{"queued", "running", "draining", "stopping", "revoked", "settled", "written off"}[s]
}

// move is the only way in which a lease changes state. A forbidden move is a defect:
// the lease stays as it was, and the core's changes can no longer be stored.
func (c *Core) move(l *lease, to LeaseState) {
	if !slices.Contains(leaseMoves[l.State], to) {
		c.noteDefect(fmt.Errorf("lease %d cannot go from %s to %s", l.ID, l.State, to))
		return
	}
	l.endedAfterStop = l.stopping() && (to == LeaseSettled || to == LeaseWrittenOff)
	l.State = to
	c.saveLease(l)
}

// stop tells a lease's site to end it now.
func (c *Core) stop(l *lease) {
	switch {
	case l.stopping():
	case l.State == LeaseDraining:
		c.move(l, LeaseRevoked)
	default:
		c.move(l, LeaseStopping)
	}
}

// drain recalls the tasks that a lease has not started, and gives it no more.
func (c *Core) drain(l *lease) {
	l.quotas, l.Recall = nil, l.LastTicket
	c.saveLease(l)
	switch {
	case l.draining():
	case l.State == LeaseRunning:
		c.move(l, LeaseDraining)
	default:
		c.move(l, LeaseRevoked)
	}
}

// Settled reports whether a lease has been charged, with or without word from its site.
func (l *Lease) Settled() bool { return l.State == LeaseSettled || l.State == LeaseWrittenOff }

func (l *Lease) stopping() bool { return l.State == LeaseStopping || l.State == LeaseRevoked }

func (l *Lease) draining() bool { return l.State == LeaseDraining || l.State == LeaseRevoked }

// started reports whether a lease's worker has ever run, whatever its state is now.
func (l *Lease) started() bool { return !l.Started.IsZero() }

// leaseFields is a Lease without its JSON methods.
type leaseFields Lease

// LeaseJSON is the stored form of a lease, which spells the state as three flags and the time of the start.
// Draining is not stored: the first plan after a restart decides that again.
type LeaseJSON struct {
	*leaseFields
	Stop       bool `json:"stop,omitempty"`
	Settled    bool `json:"settled,omitempty"`
	WrittenOff bool `json:"written_off,omitempty"`
}

// JSON gives the stored form. Marshalling that form saves encoding/json a second pass over the text.
func (l *Lease) JSON() LeaseJSON {
	return LeaseJSON{(*leaseFields)(l), l.stopping() || l.endedAfterStop, l.Settled(), l.State == LeaseWrittenOff}
}

// MarshalJSON writes the stored form.
func (l Lease) MarshalJSON() ([]byte, error) { return json.Marshal(l.JSON()) }

// UnmarshalJSON reads the stored form.
func (l *Lease) UnmarshalJSON(text []byte) error {
	stored := LeaseJSON{leaseFields: (*leaseFields)(l)}
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	switch {
	case stored.WrittenOff:
		l.State = LeaseWrittenOff
	case stored.Settled:
		l.State = LeaseSettled
	case stored.Stop:
		l.State = LeaseStopping
	case l.started():
		l.State = LeaseRunning
	default:
		l.State = LeaseQueued
	}
	l.endedAfterStop = stored.Stop && l.Settled()
	return nil
}

// undrained forgets that a lease was drained, so that Open acts alike on a store that keeps JSON and one that keeps values.
func (l Lease) undrained() Lease {
	switch l.State {
	case LeaseDraining:
		l.State = LeaseRunning
	case LeaseRevoked:
		l.State = LeaseStopping
	}
	return l
}
