package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

// noShells says why a site is not used for a shell.
const noShells = "it forbids shells (shells: false)"

// RunningAttempt says where a task runs.
type RunningAttempt struct {
	Site    SiteID
	Cluster string
	Lease   market.LeaseID
	Tag     wire.Tag
	Ticket  wire.Ticket
	Attempt int
}

// FindAttempt gives the attempt that a session would connect to. Of two copies it gives the older.
// Tasks count from 1 through all the stages.
func (c *Core) FindAttempt(now time.Time, id ApplicationID, task int, forShell bool) (RunningAttempt, error) {
	app, err := c.find(id)
	if err != nil {
		return RunningAttempt{}, err
	}
	if task < 1 || task > app.Total {
		return RunningAttempt{}, refuse(api.CodeNotFound, "application %s has no task %d; its tasks go from 1 to %d", id, task, app.Total)
	}
	if forShell {
		app.awaitedAt = now
	}
	refusal := refuse(api.CodeConflict, "the task is not running")
	for _, l := range app.leases {
		index := task - l.stage.Offset
		at := slices.IndexFunc(l.Assignments, func(a Assignment) bool { return a.Task == index && a.running() })
		switch {
		case at < 0:
		case l.outOfTouch(now):
			refusal = refuse(api.CodeConflict, "the task is at %s, whose agent is away", l.site.id.Name)
		case forShell && l.site.catalogue.NoShells:
			refusal = refuse(api.CodeForbidden, "the task runs at %s, and %s; its output can still be followed", l.site.id.Name, noShells)
		default:
			return RunningAttempt{
				Site: l.site.id, Cluster: l.Cluster, Lease: l.ID, Tag: l.Tag, Ticket: l.Assignments[at].Ticket, Attempt: l.stage.tried[index].attempts + 1,
			}, nil
		}
	}
	return RunningAttempt{}, refusal
}
