package localagents

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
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

// login holds the connection that the agents of one site share, whatever their grids.
type login struct {
	sync.Mutex
	connection *sshsite.Connection
}

// connect gives the connection to a site. It logs in through a terminal if there is none.
func (a *Agents) connect(site sites.Site, terminal Terminal) (_ *sshsite.Connection, err error) {
	key := fmt.Sprintf("%q %q %q", site.SSH, site.SSHArgs, site.Name)
	a.mu.Lock()
	if a.logins[key] == nil {
		a.logins[key] = new(login)
	}
	shared := a.logins[key]
	a.mu.Unlock()
	shared.Lock()
	defer shared.Unlock()
	if shared.connection == nil || shared.connection.HasEnded() {
		shared.connection, err = sshsite.Connect(a.ctx, hostOf(site, terminal), a.Executable)
	}
	return shared.connection, err
}

// serveOnce runs the agent over one connection, and returns the reason why it ended.
func (a *Agents) serveOnce(task sshsite.Agent, link *watchedLink, terminal Terminal) error {
	connection, err := a.connect(task.Site, terminal)
	if err != nil {
		return err
	}
	defer link.cleaningUp.Store(false)
	return connection.Run(task, a.Handler(link))
}

func hostOf(site sites.Site, terminal Terminal) overssh.Host {
	return overssh.Host{Name: site.SSH, Args: site.SSHArgs, Terminal: terminal}
}
