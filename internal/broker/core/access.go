package core

import (
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

// leaseAt gives an open lease, but only to the site that sold it.
func (c *Core) leaseAt(from SiteID, tag wire.Tag) (*lease, error) {
	if s, known := c.sites[from]; known {
		for _, l := range slices.Concat(s.leases, s.writtenOff) {
			if l.Tag == tag && !l.stageUnloaded() {
				return l, nil
			}
		}
	}
	return nil, refuse(api.CodeNotFound, "site %s has no open lease %q", from.Name, tag)
}

// ApplicationOfLease gives the application that a site's open lease was bought for.
func (c *Core) ApplicationOfLease(from SiteID, tag wire.Tag) (ApplicationID, error) {
	l, err := c.leaseAt(from, tag)
	if err != nil {
		return 0, err
	}
	return l.app.ID, nil
}

// InputSource says where an input is stored: among an application's outputs if
// Carried is set, or else among its account's uploads.
type InputSource struct {
	Application ApplicationID
	Account     market.Account
	Carried     bool
	// Checkpoint says that it is the saved work of a task.
	Checkpoint bool
	// Path is where tasks find it.
	Path string
	// Gathering is set for an archive. Repeating the request rebuilds the same archive.
	Gathering *Gathering
}

// FindInput gives the source of a checksum, if that is an input of a site's open lease.
func (c *Core) FindInput(from SiteID, tag wire.Tag, checksum string) (InputSource, error) {
	l, err := c.leaseAt(from, tag)
	if err != nil {
		return InputSource{}, err
	}
	s, source := l.stage, InputSource{Application: l.app.ID, Account: l.app.Account}
	var found bool
	if source.Path, found = l.findUpload(checksum); found {
		return source, nil
	}
	found = source.find(checksum, nil, s.carrying.Carried)
	for i := 0; !found && s.each.source != nil && i < len(l.Assignments); i++ {
		supply := s.each.inputs[l.Assignments[i].Task]
		found = source.find(checksum, nil, Carried{Files: supply.files, Archives: []string{supply.archive}, gathering: supply.gathering})
	}
	for i := 0; !found && l.app.Open && i < len(l.Assignments); i++ {
		if added := s.intake.tasks[l.Assignments[i].Task]; added != nil {
			found = source.find(checksum, added.Inputs, Carried{})
		}
	}
	if !found && checksum != "" && slices.ContainsFunc(l.Assignments, func(a Assignment) bool { return a.From.Checksum == checksum }) {
		found, source.Carried, source.Checkpoint = true, true, true
	}
	if !found {
		return InputSource{}, refuse(api.CodeNotFound, "lease %s has no input %q", tag, checksum)
	}
	return source, nil
}

// find looks for a checksum among uploaded inputs and carried ones, and notes what it is.
func (s *InputSource) find(checksum string, uploaded []api.Input, carried Carried) bool {
	same := func(input api.Input) bool { return input.Checksum == checksum }
	if at := slices.IndexFunc(uploaded, same); at >= 0 {
		s.Path = uploaded[at].Path
	} else if at := slices.IndexFunc(carried.Files, same); at >= 0 {
		s.Path, s.Carried = carried.Files[at].Path, true
	} else if slices.Contains(carried.Archives, checksum) {
		s.Path, s.Carried, s.Gathering = "inputs", true, carried.gathering
	} else {
		return false
	}
	return true
}
