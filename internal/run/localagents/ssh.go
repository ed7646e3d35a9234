package localagents

import (
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/sshsite"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

// The pause between failed logins doubles, because a host may ban a client that tries too often.
const firstPause, longestPause = time.Second, 2 * time.Minute

// runOverSSH keeps an agent running at a site, starting another whenever the link is cut.
func (a *Agents) runOverSSH(task sshsite.Agent, started *siteAgent) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		through, began := a.nextLogin(started), time.Now()
		err := a.serveOnce(task, started.link, through.Terminal)
		if a.ctx.Err() != nil {
			return
		}
		a.Log.Warn().Err(err).Str("site", task.Site.Name).Msg("there is no link to the site; its leases go on, and the login is tried again")
		if through.loginErr == nil && !started.link.isReady() {
			_, _ = started.link.Link.Exchange(a.ctx, wire.Report{Stamp: wire.Stamp{Incarnation: rand.Text()}, Home: task.Site.SSH, Problem: err.Error()})
			through.loginErr = fmt.Errorf("site %s: %w", task.Site.Name, err)
			close(through.loginFailed)
			pause = max(pause, 8*firstPause)
		}
		if time.Since(began) > longestPause {
			pause = firstPause
		}
		select {
		case <-a.ctx.Done():
			return
		case <-started.newUser:
		case <-time.After(pause):
		}
	}
}

// nextLogin chooses the terminal to log in through. Each gets one try at once, as it may have a key that the others lack.
func (a *Agents) nextLogin(g *siteAgent) *user {
	a.mu.Lock()
	defer a.mu.Unlock()
	untried := func(u *user) bool { return !u.tried && u.Present() }
	chosen := a.bestUser(g)
	if at := slices.IndexFunc(g.users, untried); at >= 0 {
		chosen = g.users[at]
	}
	chosen.tried = true
	select {
	case <-g.newUser:
	default:
	}
	if slices.ContainsFunc(g.users, untried) {
		g.newUser <- struct{}{}
	}
	return chosen
}

// serveOnce runs the agent over one ssh session, and returns the reason why the session ended.
func (a *Agents) serveOnce(task sshsite.Agent, link *watchedLink, terminal Terminal) error {
	session, err := sshsite.Begin(a.ctx, hostOf(task.Site, terminal), a.Executable, sshsite.Request{Serve: &task})
	if err != nil {
		return err
	}
	overssh.Serve(a.ctx, session, a.Handler(link))
	link.cleaningUp.Store(false)
	return session.Explain(io.EOF)
}

func hostOf(site sites.Site, terminal Terminal) overssh.Host {
	return overssh.Host{Name: site.SSH, Args: site.SSHArgs, Terminal: terminal}
}
