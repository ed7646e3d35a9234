package engine

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// Link is the broker as one site's agent sees it. It gives access only to that site's leases and their files.
type Link struct {
	engine *Engine
	site   core.SiteID
}

// Link gives the broker's end of a site's link.
func (e *Engine) Link(site core.SiteID) Link { return Link{e, site} }

// Exchange answers an agent's report with orders, once the changes that the report caused are stored.
func (l Link) Exchange(ctx context.Context, report wire.Report) (wire.Orders, error) {
	orders := new(wire.Orders)
	if err := l.engine.send(ctx, l.engine.reports, &call{from: l.site, apply: func(c *core.Core, now time.Time) (err error) {
		*orders, err = c.Reconcile(now, l.site, report)
		orders.News = l.engine.news.latest(l.site)
		return err
	}}); err != nil {
		return wire.Orders{}, err
	}
	l.engine.Sessions.Announce(l.site, report, orders)
	return *orders, nil
}

// Download gives an input of an open lease, from an offset on.
func (l Link) Download(ctx context.Context, tag wire.Tag, checksum string, from units.Bytes) (io.ReadCloser, error) {
	source, err := ask(ctx, l.engine, func(c *core.Core, _ time.Time) (core.InputSource, error) { return c.FindInput(l.site, tag, checksum) })
	if err != nil {
		return nil, err
	}
	file, err := l.engine.openInput(ctx, l.site, source, checksum)
	if err != nil {
		return nil, err
	}
	if err := file.StartAt(from); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// AgentLink is a [Link], or a wrapper around one.
type AgentLink interface {
	wire.NewsLink
	Outputs(ctx context.Context, tag wire.Tag) (files.Bucket, error)
}

// Outputs gives the bucket for the outputs of an open lease.
func (l Link) Outputs(ctx context.Context, tag wire.Tag) (files.Bucket, error) {
	id, err := ask(ctx, l.engine, func(c *core.Core, _ time.Time) (core.ApplicationID, error) { return c.ApplicationOfLease(l.site, tag) })
	return l.engine.Files.Outputs(id.String()), err
}

// Upload stores an output of an open lease.
func (l Link) Upload(ctx context.Context, tag wire.Tag, checksum string, file *os.File) error {
	bucket, err := l.Outputs(ctx, tag)
	if err != nil || bucket.Received(checksum).Whole {
		return err
	}
	return bucket.Put(checksum, file)
}
