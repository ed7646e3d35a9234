package localagents

import (
	"crypto/rand"
	"fmt"
	"io"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/sshsite"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

// The pause between failed logins doubles, because a host may ban a client that tries too often.
const firstPause, longestPause = time.Second, 2 * time.Minute

// runOverSSH keeps an agent running at a site, starting another whenever the link is cut.
func (a *Agents) runOverSSH(task sshsite.Agent, started *agent) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := a.serveOnce(task, started.link)
		if a.ctx.Err() != nil {
			return
		}
		a.Log.Warn().Err(err).Str("site", task.Site.Name).Msg("there is no link to the site; its leases go on, and the login is tried again")
		if started.loginErr == nil && !started.link.isReady() {
			_, _ = started.link.Link.Exchange(a.ctx, wire.Report{Stamp: wire.Stamp{Incarnation: rand.Text()}, Home: task.Site.SSH, Problem: err.Error()})
			started.loginErr = fmt.Errorf("site %s: %w", task.Site.Name, err)
			close(started.loginFailed)
			pause *= 8
		}
		if time.Since(began) > longestPause {
			pause = firstPause
		}
		select {
		case <-a.ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// serveOnce runs the agent over one ssh session, and returns the reason why the session ended.
func (a *Agents) serveOnce(task sshsite.Agent, link *watchedLink) error {
	session, err := sshsite.Begin(a.ctx, hostOf(task.Site), a.Executable, sshsite.Request{Serve: &task})
	if err != nil {
		return err
	}
	overssh.Serve(a.ctx, session, a.Handler(link))
	link.cleaningUp.Store(false)
	return session.Explain(io.EOF)
}

func hostOf(site sites.Site) overssh.Host { return overssh.Host{Name: site.SSH, Args: site.SSHArgs} }
