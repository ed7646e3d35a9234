package localagents

import (
	"context"
	"os"
	"slices"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
)

// Terminal is the command on whose behalf an agent starts programs.
type Terminal interface {
	overssh.Terminal
	Environment() environ.List
	Limits() environ.Limits
	// Present is false while the command is stopped, and once it has ended.
	Present() bool
}

// ownTerminal stands for the requests that come from no command of this host, as all do under `serve`.
type ownTerminal struct{ overssh.OwnTerminal }

func (*ownTerminal) Environment() environ.List { return os.Environ() }
func (*ownTerminal) Limits() environ.Limits    { return "" }
func (*ownTerminal) Present() bool             { return true }

type terminalKey struct{}

// WithTerminal gives a context under which the methods of Agents work for a terminal.
func WithTerminal(ctx context.Context, terminal Terminal) context.Context {
	return context.WithValue(ctx, terminalKey{}, terminal)
}

func (a *Agents) terminalOf(ctx context.Context) Terminal {
	if terminal, carried := ctx.Value(terminalKey{}).(Terminal); carried {
		return terminal
	}
	return &a.own
}

// RunFor has the jobs of an application that start from now on get the environment of ctx's terminal.
func (a *Agents) RunFor(ctx context.Context, id core.ApplicationID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.runners[id] = a.terminalOf(ctx)
}

// runnerOf gives the terminal that runs an application, or nil.
func (a *Agents) runnerOf(id core.ApplicationID) Terminal {
	if a.Engine.Serving {
		return &a.own
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.runners[id]
}

// user is a terminal that has asked for an agent.
type user struct {
	Terminal
	// tried says that a login over ssh has been made through it. If that fails, loginErr is set and loginFailed closed.
	tried       bool
	loginFailed chan struct{}
	loginErr    error
}

// addUser notes that a terminal uses the agent. The caller holds the lock of Agents.
func (g *siteAgent) addUser(terminal Terminal) *user {
	if at := slices.IndexFunc(g.users, func(u *user) bool { return u.Terminal == terminal }); at >= 0 {
		return g.users[at]
	}
	added := &user{Terminal: terminal, loginFailed: make(chan struct{})}
	g.users = append(g.users, added)
	select {
	case g.newUser <- struct{}{}:
	default:
	}
	return added
}

// bestUser gives the terminal through which an agent does what is for no one application. It prefers one that is
// present, then one that runs an application, then the latest. The caller holds the lock.
func (a *Agents) bestUser(g *siteAgent) *user {
	rank := func(u *user) (rank int) {
		if u.Present() {
			rank = 2
		}
		for _, runner := range a.runners {
			if runner == u.Terminal {
				return rank + 1
			}
		}
		return rank
	}
	best := g.users[0]
	for _, u := range g.users[1:] {
		if rank(u) >= rank(best) {
			best = u
		}
	}
	return best
}

// Forget drops a terminal that has ended. An agent keeps its last one, whose environment it still needs.
func (a *Agents) Forget(terminal Terminal) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, g := range a.running {
		if len(g.users) > 1 {
			g.users = slices.DeleteFunc(g.users, func(u *user) bool { return u.Terminal == terminal })
		}
	}
}
