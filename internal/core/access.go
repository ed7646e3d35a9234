package core

import (
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/wire"
)

// leaseAt gives an open lease, but only to the site that sold it.
func (c *Core) leaseAt(from SiteID, tag wire.Tag) (*lease, error) {
	if s, known := c.sites[from]; known {
		for _, l := range slices.Concat(s.leases, s.writtenOff) {
			if l.Tag == tag && l.app.work != nil {
				return l, nil
			}
		}
	}
	return nil, refuse(api.CodeNotFound, "site %s has no open lease %q", from.Name, tag)
}

// Lessee gives the application that a site's open lease was bought for.
func (c *Core) Lessee(from SiteID, tag wire.Tag) (ApplicationID, error) {
	l, err := c.leaseAt(from, tag)
	if err != nil {
		return 0, err
	}
	return l.app.ID, nil
}

// InputOwner gives the application of a site's open lease, if the checksum is one of its inputs.
func (c *Core) InputOwner(from SiteID, tag wire.Tag, checksum string) (Application, error) {
	l, err := c.leaseAt(from, tag)
	if err != nil {
		return Application{}, err
	}
	if !slices.ContainsFunc(l.app.work.stage.Inputs, func(input api.Input) bool { return input.Checksum == checksum }) {
		return Application{}, refuse(api.CodeNotFound, "lease %s has no input %q", tag, checksum)
	}
	return c.Record(l.app.ID)
}
