package localagents

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// watchedLink watches an agent's messages, to learn when the agent is ready and when it may be stopped.
type watchedLink struct {
	engine.Link
	// ready is closed once the agent has described its site, or said why it cannot.
	ready chan struct{}
	once  sync.Once
	// host, if set, replaces the Home in the agent's reports, because one ssh host name may lead to several login nodes.
	host string
	// cleaningUp says that the agent has not yet removed all settled leases from its spool.
	cleaningUp atomic.Bool
}

func watch(link engine.Link, host string) *watchedLink {
	return &watchedLink{Link: link, host: host, ready: make(chan struct{})}
}

func (l *watchedLink) Exchange(ctx context.Context, report wire.Report) (wire.Orders, error) {
	// Set this before the exchange: a user may learn of a settlement, and call Close, before the agent has its answer.
	l.cleaningUp.Store(len(report.Leases) > 0)
	report.Home = cmp.Or(l.host, report.Home)
	orders, err := l.Link.Exchange(ctx, report)
	l.cleaningUp.Store(err == nil && len(report.Leases) > len(orders.Leases))
	if report.Catalogue != nil || report.Problem != "" {
		l.once.Do(func() { close(l.ready) })
	}
	return orders, err
}

func (l *watchedLink) isReady() bool {
	select {
	case <-l.ready:
		return true
	default:
		return false
	}
}
