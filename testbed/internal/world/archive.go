package world

import (
	"bytes"
	"compress/flate"
	"encoding/gob"
	"errors"
	"iter"
	"slices"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// archive is the leases of an application that has ended, packed. Unpacked, those of a week of a grid would take most of its memory.
type archive struct {
	packed []byte
	// charged adds up their charges by site, which is all that an audit needs of them.
	charged map[string]units.Credits
}

// archiveEnded packs the leases of each application that has ended and has none open.
func (s *store) archiveEnded() error {
	packer, err := flate.NewWriter(nil, flate.BestSpeed)
	if err != nil {
		return err
	}
	for _, app := range s.applications {
		if app.Outcome == "" || s.archives[app.ID] != nil {
			continue
		}
		leases := s.boughtBy(app.ID)
		if len(leases) == 0 || slices.ContainsFunc(leases, func(l *core.Lease) bool { return !l.Settled() }) {
			continue
		}
		var packed bytes.Buffer
		packer.Reset(&packed)
		if err := errors.Join(gob.NewEncoder(packer).Encode(leases), packer.Close()); err != nil {
			return err
		}
		a := &archive{packed: bytes.Clone(packed.Bytes()), charged: map[string]units.Credits{}}
		for _, l := range leases {
			a.charged[l.Site.Name] += l.Charge
			s.leases[l.ID-1] = nil
		}
		s.archives[app.ID] = a
	}
	return nil
}

func (a *archive) leases() (leases []*core.Lease) {
	if err := gob.NewDecoder(flate.NewReader(bytes.NewReader(a.packed))).Decode(&leases); err != nil {
		panic(err) // It reads only what archiveEnded wrote.
	}
	return leases
}

// reopen unpacks an application's leases, if they are packed, so that they can change.
func (s *store) reopen(id core.ApplicationID) {
	if a := s.archives[id]; a != nil {
		for _, l := range a.leases() {
			s.leases[l.ID-1] = l
		}
		delete(s.archives, id)
	}
}

// boughtBy gives the leases of an application, in order.
func (s *store) boughtBy(id core.ApplicationID) []*core.Lease {
	if a := s.archives[id]; a != nil {
		return a.leases()
	}
	leases := make([]*core.Lease, len(s.bought[id]))
	for i, lease := range s.bought[id] {
		leases[i] = s.leases[lease-1]
	}
	return leases
}

// allLeases unpacks every archive, and gives the leases in order.
func (s *store) allLeases() []*core.Lease {
	for id := range s.archives {
		s.reopen(id)
	}
	return s.leases
}

// charge is what an application was charged at a site: for one lease, or for all in its archive if lease is zero.
type charge struct {
	application core.ApplicationID
	site        string
	lease       market.LeaseID
	amount      units.Credits
}

func (s *store) charges() iter.Seq[charge] {
	return func(yield func(charge) bool) {
		for id, a := range s.archives {
			for site, amount := range a.charged {
				if !yield(charge{application: id, site: site, amount: amount}) {
					return
				}
			}
		}
		for _, l := range s.leases {
			if l != nil && !yield(charge{l.Application, l.Site.Name, l.ID, l.Charge}) {
				return
			}
		}
	}
}
