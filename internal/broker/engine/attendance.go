package engine

import (
	"context"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// Attendant is a command that runs applications on a broker that it shares with other commands. An application is
// bought for while any of its attendants is there. Only the committer touches its fields.
type Attendant struct {
	applications []core.ApplicationID
	silent, gone bool
}

type attendanceKey struct{}

// attendance is an attendant, and what to call when a request gives it an application.
type attendance struct {
	*Attendant
	started func(core.ApplicationID)
}

// WithAttendant gives a context under which Submit and Resume put their application in an attendant's care. They
// call started before any lease is bought. It must not call the engine. They
// return only after that, even if the context ends.
func WithAttendant(ctx context.Context, a *Attendant, started func(core.ApplicationID)) context.Context {
	return context.WithValue(ctx, attendanceKey{}, attendance{a, started})
}

// attendRequest puts an application in the care of a request's attendant, if it has one.
func (e *Engine) attendRequest(ctx context.Context, c *core.Core, id core.ApplicationID) {
	if by, attended := ctx.Value(attendanceKey{}).(attendance); attended {
		by.started(id)
		e.attend(c, by.Attendant, id)
	}
}

func (e *Engine) attend(c *core.Core, a *Attendant, id core.ApplicationID) {
	if !a.gone && !slices.Contains(e.attendants, a) {
		e.attendants = append(e.attendants, a)
	}
	if !slices.Contains(a.applications, id) {
		a.applications = append(a.applications, id)
	}
	if e.isAttended(id) {
		c.Reattend(id)
	} else {
		c.Unattend(id)
	}
}

func (e *Engine) isAttended(id core.ApplicationID) bool {
	return slices.ContainsFunc(e.attendants, func(a *Attendant) bool { return !a.silent && slices.Contains(a.applications, id) })
}

// Attend goes on with the applications of an attendant that was silent, and with any more that it ran under an
// earlier broker.
func (e *Engine) Attend(ctx context.Context, a *Attendant, more ...core.ApplicationID) error {
	return e.do(ctx, func(c *core.Core, _ time.Time) error {
		a.silent = false
		for _, id := range slices.Concat(a.applications, more) {
			e.attend(c, a, id)
		}
		return nil
	})
}

// Unattend stops buying for an attendant that has fallen silent, until Attend.
func (e *Engine) Unattend(ctx context.Context, a *Attendant) error {
	return e.do(ctx, func(c *core.Core, _ time.Time) error {
		a.silent = true
		for _, id := range slices.DeleteFunc(slices.Clone(a.applications), e.isAttended) {
			c.Unattend(id)
		}
		return nil
	})
}

// release takes an attendant's applications from it, and gives those that no other attends.
func (e *Engine) release(a *Attendant) []core.ApplicationID {
	released := a.applications
	a.applications, e.attendants = nil, slices.DeleteFunc(e.attendants, func(other *Attendant) bool { return other == a })
	return slices.DeleteFunc(released, e.isAttended)
}

// Pause stops the applications that only this attendant runs, and waits until their leases are settled.
func (e *Engine) Pause(ctx context.Context, a *Attendant) error {
	paused, err := ask(ctx, e, func(c *core.Core, _ time.Time) ([]core.ApplicationID, error) {
		released := e.release(a)
		for _, id := range released {
			c.Pause(id)
		}
		return released, nil
	})
	if err != nil {
		return err
	}
	return e.AwaitSettlement(ctx, paused)
}

// Abandon ends an attendant. It gives the applications whose leases were stopped; see [core.Core.Abandon].
func (e *Engine) Abandon(ctx context.Context, a *Attendant) ([]core.ApplicationID, error) {
	return ask(ctx, e, func(c *core.Core, now time.Time) (stopped []core.ApplicationID, _ error) {
		a.gone = true
		released := e.release(a)
		// None of them must count as another application that is running.
		for _, id := range released {
			c.Unattend(id)
		}
		for _, id := range released {
			if c.Abandon(now, id) {
				stopped = append(stopped, id)
			}
		}
		return stopped, nil
	})
}

// Application gives that of an open lease.
func (l Link) Application(ctx context.Context, tag wire.Tag) (core.ApplicationID, error) {
	return ask(ctx, l.engine, func(c *core.Core, _ time.Time) (core.ApplicationID, error) { return c.ApplicationOfLease(l.site, tag) })
}

// Buying reports whether leases are bought for any application.
func (e *Engine) Buying(ctx context.Context) (bool, error) {
	return ask(ctx, e, func(c *core.Core, _ time.Time) (bool, error) { return c.Buying(), nil })
}

// AwaitSettlement waits until the leases of stopped applications are settled. It does not wait for a site that is
// silent or takes too long, nor for an application that has been resumed.
func (e *Engine) AwaitSettlement(ctx context.Context, stopped []core.ApplicationID) error {
	for began, grace := time.Now(), time.Duration(0); len(stopped) > 0 && time.Since(began) < core.SettleTimeout+grace; {
		status, err := e.Status(ctx, stopped[0])
		if err != nil {
			return err
		}
		grace = max(grace, status.Grace.Duration())
		record, err := e.Record(ctx, stopped[0])
		if err != nil {
			return err
		}
		if resumed := !status.Paused && record.Outcome == ""; resumed || status.OpenLeases == status.SilentLeases {
			stopped = stopped[1:]
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}
