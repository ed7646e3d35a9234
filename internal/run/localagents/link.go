package localagents

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// watchedLink tells from the messages that pass when an agent is ready, and when it may be stopped.
type watchedLink struct {
	engine.Link
	// heard is closed once the agent has described its site, or said why it cannot.
	heard chan struct{}
	once  sync.Once
	// host, if set, stands for the agent's home: one name may lead to several login nodes.
	host string
	// tidying says that the spool still has leases that are settled.
	tidying atomic.Bool
}

func watch(link engine.Link, host string) *watchedLink {
	return &watchedLink{Link: link, host: host, heard: make(chan struct{})}
}

func (l *watchedLink) Exchange(ctx context.Context, report wire.Report) (wire.Orders, error) {
	// The broker may tell a user of a settlement before the agent has its answer.
	l.tidying.Store(len(report.Leases) > 0)
	report.Home = cmp.Or(l.host, report.Home)
	orders, err := l.Link.Exchange(ctx, report)
	l.tidying.Store(err == nil && len(report.Leases) > len(orders.Leases))
	if report.Catalogue != nil || report.Problem != "" {
		l.once.Do(func() { close(l.heard) })
	}
	return orders, err
}

func (l *watchedLink) wasHeard() bool {
	select {
	case <-l.heard:
		return true
	default:
		return false
	}
}
