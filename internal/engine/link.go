package engine

import (
	"context"
	"io"
	"time"

	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/internal/wire"
)

// Link is the broker as one site's agent sees it: only its own leases, and their files.
type Link struct {
	engine *Engine
	site   core.SiteID
}

// Link gives the broker's end of a site's link.
func (e *Engine) Link(site core.SiteID) Link { return Link{e, site} }

// Exchange answers a report, once what it changed is stored.
func (l Link) Exchange(ctx context.Context, report wire.Report) (wire.Orders, error) {
	orders := new(wire.Orders)
	if err := l.engine.send(ctx, l.engine.reports, &call{apply: func(c *core.Core, now time.Time) (err error) {
		*orders, err = c.Reconcile(now, l.site, report)
		return err
	}}); err != nil {
		return wire.Orders{}, err
	}
	return *orders, nil
}

// Download gives an input of an open lease.
func (l Link) Download(ctx context.Context, tag wire.Tag, checksum string) (io.ReadCloser, error) {
	source, err := ask(ctx, l.engine, func(c *core.Core, _ time.Time) (core.InputSource, error) { return c.FindInput(l.site, tag, checksum) })
	if err != nil {
		return nil, err
	}
	if source.Carried {
		return l.engine.Files.Outputs(source.Application.String()).Open(checksum)
	}
	return l.engine.Files.Inputs(string(source.Account)).Open(checksum)
}

// Upload takes an output of an open lease.
func (l Link) Upload(ctx context.Context, tag wire.Tag, checksum string, content io.Reader) error {
	id, err := ask(ctx, l.engine, func(c *core.Core, _ time.Time) (core.ApplicationID, error) { return c.Lessee(l.site, tag) })
	if err != nil {
		return err
	}
	return l.engine.Files.Outputs(id.String()).Put(checksum, content)
}
