package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/sites"
)

// Pause stops an application and its leases, until it is resumed.
func (c *Core) Pause(id ApplicationID) {
	if app, err := c.find(id); err == nil && app.buying() {
		c.pause(app, "the run was interrupted")
	}
}

// Unattend stops buying for an application whose command has fallen silent. Its leases finish the tasks that they
// have, within their paid time, as they do when the broker itself dies. One that takes tasks goes by their watchers instead.
func (c *Core) Unattend(id ApplicationID) {
	if app, err := c.find(id); err == nil && !app.accepting() {
		app.attended = false
	}
}

// Abandon is like Unattend, for a command that is gone. If other applications are running, they may need the cores
// or the allocation, so it also stops the leases, and reports that. An interactive application ends for good.
func (c *Core) Abandon(now time.Time, id ApplicationID) (stopped bool) {
	c.Unattend(id)
	app, err := c.find(id)
	if err == nil && app.Interactive && app.Outcome == "" {
		c.end(now, app, api.Cancelled, "the command that ran it has ended")
		return true
	}
	if err != nil || app.accepting() || !c.Buying() {
		return false
	}
	c.stopLeases(app)
	return true
}

// Reattend goes on with an application that stopped only because its command or its broker was away.
func (c *Core) Reattend(id ApplicationID) {
	if app, err := c.find(id); err == nil && app.paused() && app.Reason == "" {
		c.startBuying(app)
	}
}

// Buying reports whether leases are bought for any application.
func (c *Core) Buying() bool {
	return slices.ContainsFunc(c.active, func(app *application) bool { return app.buying() && !app.awaitsTasks() })
}

// needsCommand reports whether a lease's job has yet to be given the environment of the command that runs its
// application. The queue of a built-in site does not outlive its agent, so there that holds until the job starts.
func (l *lease) needsCommand() bool {
	catalogue := l.site.catalogue
	return l.site.id.Grid != SharedGrid && !l.started() && !l.site.offered.IsZero() && !catalogue.Detached &&
		(l.Job == "" || catalogue.Manager == string(sites.Builtin))
}
