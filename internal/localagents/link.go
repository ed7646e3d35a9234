package localagents

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/gridbroker/gridbroker/internal/engine"
	"github.com/gridbroker/gridbroker/internal/wire"
)

// watchedLink tells from the messages that pass when an agent is ready, and when it may be stopped.
type watchedLink struct {
	engine.Link
	// heard is closed once the agent has described its site, or said why it cannot.
	heard chan struct{}
	once  sync.Once
	// tidying says that the spool still has leases that are settled.
	tidying atomic.Bool
}

func watch(link engine.Link) *watchedLink {
	return &watchedLink{Link: link, heard: make(chan struct{})}
}

func (l *watchedLink) Exchange(ctx context.Context, report wire.Report) (wire.Orders, error) {
	// The broker may tell a user of a settlement before the agent has its answer.
	l.tidying.Store(len(report.Leases) > 0)
	orders, err := l.Link.Exchange(ctx, report)
	l.tidying.Store(err == nil && len(report.Leases) > len(orders.Leases))
	if report.Catalogue != nil || report.Problem != "" {
		l.once.Do(func() { close(l.heard) })
	}
	return orders, err
}
