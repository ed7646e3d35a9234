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

// Logins that fail are tried further and further apart, as a host may ban whoever keeps knocking.
const firstPause, longestPause = time.Second, 2 * time.Minute

// runOverSSH keeps an agent running at a site, starting another whenever the link is cut.
func (a *Agents) runOverSSH(task sshsite.Agent, started *agent) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := a.serveOnce(task, started.link)
		if a.life.Err() != nil {
			return
		}
		a.Log.Warn().Err(err).Str("site", task.Site.Name).Msg("there is no link to the site; its leases go on, and the login is tried again")
		if started.unreached == nil && !started.link.wasHeard() {
			_, _ = started.link.Link.Exchange(a.life, wire.Report{Stamp: wire.Stamp{Incarnation: rand.Text()}, Home: task.Site.SSH, Problem: err.Error()})
			started.unreached = fmt.Errorf("site %s: %w", task.Site.Name, err)
			close(started.missed)
			pause *= 8
		}
		if time.Since(began) > longestPause {
			pause = firstPause
		}
		select {
		case <-a.life.Done():
			return
		case <-time.After(pause):
		}
	}
}

// serveOnce gives the reason why the link has ended.
func (a *Agents) serveOnce(task sshsite.Agent, link *watchedLink) error {
	session, err := sshsite.Begin(a.life, hostOf(task.Site), a.Executable, sshsite.Errand{Serve: &task})
	if err != nil {
		return err
	}
	overssh.Serve(a.life, session, a.Handler(link))
	link.tidying.Store(false)
	return session.Explain(io.EOF)
}

func hostOf(site sites.Site) overssh.Host { return overssh.Host{Name: site.SSH, Args: site.SSHArgs} }
