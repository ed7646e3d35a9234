package web

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

const (
	draftLifetime = 12 * time.Hour
	// Past a user's bounds, their oldest drafts go. Past those of all users, the oldest of whoever has the most.
	draftsPerToken, draftBytesPerToken = 30, units.GiB
	maxDrafts, maxDraftBytes           = 300, 4 * units.GiB
)

// draft is one sending of the form, with its answer. It never changes: an edit makes another draft, so each tab and
// each page of a browser's history goes on from what it shows.
type draft struct {
	ID string
	draftForm
	Files bundle
	// Candidates are the files among which the user must pick the application.
	Candidates []string
	Problem    *formProblem

	// Quote is nil if the application could not be read or quoted.
	Quote *api.Quote
	Title string
	Notes []string
	// Measurable says that a sample of its tasks can be run.
	Measurable bool
	// Refusal says why the draft before this one could not be submitted.
	Refusal string

	grid string
	// within is the application's deadline, if that counts from its submission.
	within units.Seconds
	// quoted is the moment that a deadline such as "fri 09:00" counts from.
	quoted time.Time
	// token is its owner's. A draft belongs to no session, so it outlives a login.
	token  string
	expiry *time.Timer
}

func (d *draft) size() units.Bytes { return d.Files.size + units.Bytes(len(d.Text)) }

type drafts struct {
	mutex sync.Mutex
	// all is in order of age.
	all []*draft
}

// find gives nil for a draft that has expired, or is another's.
func (s *drafts) find(token, id string) *draft {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if at := slices.IndexFunc(s.all, func(d *draft) bool { return d.ID == id && d.token == token }); at >= 0 {
		return s.all[at]
	}
	return nil
}

// add gives a draft its id, and takes charge of its files.
func (s *drafts) add(token string, fresh *draft) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	fresh.ID, fresh.token = rand.Text(), token
	fresh.expiry = time.AfterFunc(draftLifetime, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.drop(fresh)
	})
	s.all = append(s.all, fresh)
	for old := s.excess(); old != nil; old = s.excess() {
		s.drop(old)
	}
}

func (s *drafts) drop(old *draft) {
	old.expiry.Stop()
	old.Files.discard()
	s.all = slices.DeleteFunc(s.all, func(d *draft) bool { return d == old })
}

// excess gives the draft that must go to keep the bounds, or nil.
func (s *drafts) excess() *draft {
	counts, sizes := map[string]int{}, map[string]units.Bytes{}
	var total units.Bytes
	var mostCount int
	var mostSize units.Bytes
	for _, d := range s.all {
		counts[d.token]++
		sizes[d.token] += d.size()
		total, mostCount, mostSize = total+d.size(), max(mostCount, counts[d.token]), max(mostSize, sizes[d.token])
	}
	tooMany, tooLarge := mostCount > draftsPerToken || len(s.all) > maxDrafts, mostSize > draftBytesPerToken || total > maxDraftBytes
	for _, d := range s.all {
		if tooMany && counts[d.token] == mostCount || tooLarge && sizes[d.token] == mostSize {
			return d
		}
	}
	return nil
}
