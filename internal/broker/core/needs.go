package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

// No catalogue can list a site's folders, so the broker asks the agent about what a stage needs there.
// None of this is stored: after a restart, the next plan asks again.

const (
	// answerTimeout is how long a quote or a plan waits for an answer. It may take a site's setup.
	answerTimeout = 20 * time.Second
	// lackLife is how long plans believe that a site lacks something. Whoever reads why may well mend it.
	lackLife = 10 * time.Second
	// findingLife is how long a finding is kept that no quote or plan has wanted.
	findingLife = 2 * time.Hour
)

// finding is what a site has said of a need.
type finding struct {
	// question is the ID of the latest, which was asked at askedAt, and answer that of the latest to be answered.
	question, answer  int64
	askedAt, wantedAt time.Time
	lack              string
	folder            api.FolderID
}

func (f *finding) pending() bool { return f.answer < f.question }

func (f *finding) mayBeMended(now time.Time) bool {
	return f.lack != "" && now.Sub(f.askedAt) > lackLife
}

// atSite gives a site's own entry of a map, or else the one for any site.
func atSite(bySite map[string]string, name string) string {
	text, found := bySite[name]
	if !found {
		return bySite[api.AnySite]
	}
	return text
}

func workdirAt(spec *api.Stage, at *site) wire.Workdir {
	return wire.Workdir{Path: atSite(spec.Workdir, at.id.Name), Here: spec.Here}
}

// needAt gives what a site's agent can look up for a stage, if there is anything.
func needAt(spec *api.Stage, account market.Account, at *site) (need wire.Need, needed bool) {
	need.Workdir = workdirAt(spec, at)
	// The application's own setup may be what brings Apptainer or the image, and it runs only in a lease.
	if spec.Container.Image != "" && atSite(spec.Setup, at.id.Name) == "" {
		need.Apptainer = true
		if spec.Container.IsPath() {
			need.Image = spec.Container.Image
		}
	}
	need.Account = string(account)
	return need, need.Workdir.Path != "" || need.Apptainer
}

// lackAt says what a site lacks for a stage, as far as it has been asked.
func (s *stage) lackAt(at *site) string {
	if s.spec.InPlace() && workdirAt(s.spec, at).Path == "" {
		return "the workdir names no folder for it"
	}
	switch f := s.findingAt(at); {
	case f == nil:
		return ""
	case f.answer == 0:
		return "its agent has not said whether it has the workdir, or Apptainer"
	default:
		return s.explainLack(f)
	}
}

func (s *stage) explainLack(f *finding) string {
	if f.lack != "" && s.spec.Batch != nil {
		return f.lack + "; to run the script there, send what it reads with --inputs"
	}
	return f.lack
}

func (s *stage) findingAt(at *site) *finding {
	if len(at.findings) == 0 {
		return nil
	}
	need, _ := needAt(s.spec, s.app.Account, at)
	return at.findings[need]
}

// AskSites asks the sites of a submission's grid about its needs, unless they have been asked since it was made.
// It reports whether answers are worth waiting for.
func (c *Core) AskSites(now time.Time, s *Submission) (awaited bool) {
	for _, stage := range s.AllStages() {
		until := c.askSites(now, s.Grid, s.Account, &stage.Stage, func(f *finding) bool { return f.askedAt.Before(s.At) })
		awaited = awaited || until.After(now)
	}
	return awaited
}

// askSitesFor is AskSites for the next plan of an application. It gives the time until which that should wait.
func (c *Core) askSitesFor(now time.Time, app *application) (until time.Time) {
	for _, s := range app.stages {
		if !s.ended() {
			wait := c.askSites(now, app.Grid, app.Account, s.spec, func(f *finding) bool { return f.mayBeMended(now) })
			if len(s.leases()) == 0 && wait.After(until) {
				until = wait
			}
		}
	}
	return until
}

func (c *Core) askSites(now time.Time, grid GridID, account market.Account, spec *api.Stage, outdated func(*finding) bool) (until time.Time) {
	for _, at := range c.grids[grid] {
		need, needed := needAt(spec, account, at)
		if !needed || len(spec.Sites) > 0 && !slices.Contains(spec.Sites, at.id.Name) {
			continue
		}
		f := at.findings[need]
		if f == nil {
			f = &finding{}
			at.findings[need] = f
		}
		// A question that is on its way is not replaced, or a stream of quotes could keep all of them from an answer.
		if f.question == 0 || !f.pending() && outdated(f) {
			f.question, f.askedAt = max(now.UnixNano(), f.question+1), now
		}
		f.wantedAt = now
		if giveUp := f.askedAt.Add(answerTimeout); f.pending() && !at.away(now) && at.problem == "" && giveUp.After(until) {
			until = giveUp
		}
	}
	return until
}

// doubtLacks has the next plan of a stage that has failed ask again, as whoever resumes it may have mended a site.
func (c *Core) doubtLacks(s *stage) {
	for _, at := range c.grids[s.app.Grid] {
		if f := s.findingAt(at); f != nil && f.lack != "" && !f.pending() {
			f.askedAt = time.Time{}
		}
	}
}

// questions lists those that a site has yet to answer, oldest first.
func (s *site) questions(now time.Time) (open []wire.Question) {
	maps.DeleteFunc(s.findings, func(_ wire.Need, f *finding) bool { return now.Sub(f.wantedAt) > findingLife })
	for need, f := range s.findings {
		if f.pending() {
			open = append(open, wire.Question{ID: f.question, Need: need})
		}
	}
	slices.SortFunc(open, func(a, b wire.Question) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Need.Workdir.Path, b.Need.Workdir.Path), cmp.Compare(a.Need.Image, b.Need.Image))
	})
	return open
}

// applyAnswers takes in what a site has found, and lets the plans go on that waited for it.
func (c *Core) applyAnswers(now time.Time, at *site, answers []wire.Answer) {
	for _, answer := range answers {
		f := at.findings[answer.Need]
		if f == nil || !f.pending() || answer.ID != f.question {
			continue
		}
		lack := truncate(answer.Lack)
		changed := f.answer == 0 || lack != f.lack
		f.answer, f.lack, f.folder = answer.ID, lack, answer.Folder
		for _, app := range slices.Clone(c.active) {
			// The backlogs of an open application have needs of their own.
			app.plan.stale = app.plan.stale || app.Open
			for _, s := range app.stages {
				if app.Grid == at.id.Grid && !s.ended() && s.findingAt(at) == f {
					c.actOnAnswer(now, s, changed)
				}
			}
		}
	}
}

func (c *Core) actOnAnswer(now time.Time, s *stage, changed bool) {
	s.app.plan.stale = s.app.plan.stale || changed
	if s.app.plan.offersDue.After(now) && !c.awaitsAnswers(now, s.app) {
		s.app.plan.offersDue = now
	}
	c.failIfNoSiteLeft(now, s)
}

// awaitsAnswers reports whether a site that is there has yet to answer for some stage.
func (c *Core) awaitsAnswers(now time.Time, app *application) bool {
	return slices.ContainsFunc(c.grids[app.Grid], func(at *site) bool {
		return !at.away(now) && slices.ContainsFunc(app.stages, func(s *stage) bool { f := s.findingAt(at); return f != nil && f.pending() })
	})
}

// lacks lists what the sites have said that they lack for a stage. open says that some site may yet have it all.
func (c *Core) lacks(s *stage) (lacks []string, open bool) {
	for _, at := range c.grids[s.app.Grid] {
		if f := s.findingAt(at); f != nil && f.pending() {
			open = true
		} else if f != nil && f.lack != "" {
			lacks = append(lacks, "at "+at.id.Name+", "+s.explainLack(f))
		}
	}
	return lacks, open
}
