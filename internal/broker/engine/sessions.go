package engine

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

// OpenSession connects an account to a running task. The committer only finds the task: no message passes through it.
func (e *Engine) OpenSession(ctx context.Context, account market.Account, id core.ApplicationID, task int, request api.SessionRequest) (api.Session, error) {
	if err := application.CheckSession(request); err != nil {
		return api.Session{}, invalid(err)
	}
	target, err := ask(ctx, e, func(c *core.Core, now time.Time) (core.RunningAttempt, error) {
		return c.FindAttempt(now, id, task, request.Shell != nil)
	})
	if err != nil {
		return api.Session{}, err
	}
	defer e.news.post(func(site core.SiteID) bool { return site == target.Site })
	return e.Sessions.Open(account, target, request)
}

// Session gives the line to the user of one of the site's sessions.
func (l Link) Session(id wire.SessionID) channel.Line { return l.engine.Sessions.ToUser(l.site, id) }
