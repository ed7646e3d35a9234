package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Options are the facts that a core cannot make up itself.
type Options struct {
	// Broker identifies this broker's state among all others.
	Broker string
	// Incarnation is new each time that the state is opened, and goes into lease tags,
	// so that none is used twice even after a restore from a backup.
	Incarnation string
	// Serving is for a broker that stays up: it goes on with applications unasked.
	Serving bool
	// Silence is how long a site may not report before it is taken to be away. Zero is 30 s.
	Silence time.Duration
	Ablations
}

// Ablations turn off parts of the broker, so that an experiment can measure what each is worth.
type Ablations struct {
	// TrustsEstimates keeps to users' estimates, whatever tasks are seen to take.
	TrustsEstimates bool
	// KeepsPlans plans again only when a stage has no lease left, or until the first tasks have been measured.
	KeepsPlans bool
}

// Stored is what a core is opened on.
type Stored struct {
	// Applications has every application, and Leases the open leases, in order of ID.
	Applications []Application
	Leases       []Lease
	// Progress has an entry, made by Replay, for each application that ToReplay lists.
	Progress   map[ApplicationID]*Progress
	Balances   map[market.Account]units.Credits
	Allowances map[market.Account]api.Allowance
	Quotas     map[market.Account]api.QuotaChange
	LastLease  market.LeaseID
	// Now is when it was read.
	Now time.Time
}

// ToReplay lists the applications whose Progress Open needs: those with no outcome, with open leases, or that take tasks.
func (s Stored) ToReplay() (unfinished []Application) {
	hasLeases := map[ApplicationID]bool{}
	for _, l := range s.Leases {
		hasLeases[l.Application] = true
	}
	for _, app := range s.Applications {
		if app.Outcome == "" || hasLeases[app.ID] || app.accepting() {
			unfinished = append(unfinished, app)
		}
	}
	return unfinished
}

// Core is the state of one broker. It is not safe for concurrent use.
type Core struct {
	Options
	policy     planning.Policy
	ledger     *market.Ledger
	allowances map[market.Account]api.Allowance
	// quotas has what admins have changed from the defaults. storageFull is as SetStorageFull left it.
	quotas      map[market.Account]api.QuotaChange
	storageFull map[market.Account]string
	// applications is in order of ID; active has those whose tasks are in memory.
	applications []*application
	active       []*application
	// awake has the active ones but those that only wait in line.
	awake     []*application
	histories map[Program]sharedHistory
	byKey     map[submissionKey]*application
	sites     map[SiteID]*site
	// grids lists the sites of each grid, in order of name.
	grids map[GridID][]*site
	// spentAt adds up what the applications have spent at each site, by its name.
	spentAt   map[string]units.Credits
	use       recentUse
	lastLease market.LeaseID
	unsaved   unsaved
	// spenders wait for a point on their spending curves.
	spenders []*application
	// listeningSince is the first tick since the broker started or woke.
	listeningSince, lastTick time.Time
	// broken is the first rule that the core has tried to break.
	broken error
}

type submissionKey struct {
	account market.Account
	key     string
}

// Open builds a core on what was stored.
func Open(options Options, stored Stored) (*Core, error) {
	options.Silence = cmp.Or(options.Silence, usualSilence)
	c := &Core{
		Options: options, policy: planning.DefaultPolicy(), lastLease: stored.LastLease, allowances: map[market.Account]api.Allowance{},
		quotas: map[market.Account]api.QuotaChange{}, storageFull: map[market.Account]string{},
		histories: map[Program]sharedHistory{},
		byKey:     map[submissionKey]*application{}, sites: map[SiteID]*site{}, grids: map[GridID][]*site{}, spentAt: map[string]units.Credits{},
		use: recentUse{parts: map[market.Account]float64{}, gaveWay: map[queueID]time.Time{}},
	}
	for _, record := range stored.Applications {
		// An application with a reason and no outcome was paused on purpose.
		record.Stages = slices.Clone(record.Stages)
		c.register(&application{Application: record, attended: options.Serving && record.Outcome == "" && record.Reason == ""})
	}
	maps.Copy(c.allowances, stored.Allowances)
	maps.Copy(c.quotas, stored.Quotas)
	var holds []market.Hold
	for _, record := range stored.Leases {
		app, err := c.find(record.Application)
		if err != nil {
			return nil, fmt.Errorf("lease %d: %w", record.ID, err)
		}
		c.attach(&lease{Lease: record.undrained(), app: app})
		c.site(record.Site).allocation = record.Allocation
		holds = append(holds, market.Hold{Lease: record.ID, Payer: app.Account, Amount: record.Hold})
	}
	c.ledger = market.NewLedger(stored.Balances, holds)
	for _, app := range c.applications {
		if app.Outcome == "" || len(app.leases) > 0 || app.accepting() {
			progress := stored.Progress[app.ID]
			if progress == nil {
				return nil, fmt.Errorf("application %s has not ended, but its attempts were not replayed", app.ID)
			}
			c.activate(app, progress.stages)
			if progress.damage != "" {
				c.Damaged(stored.Now, app.ID, progress.damage)
			}
		}
	}
	return c, c.Check()
}

func (c *Core) register(app *application) {
	c.applications = append(c.applications, app)
	for _, share := range app.Sites {
		c.spentAt[share.Name] += share.Spent
	}
	if app.Key != "" {
		c.byKey[submissionKey{app.Account, app.Key}] = app
	}
}

// indexOf gives where an ID is, or would be, among the applications.
func (c *Core) indexOf(id ApplicationID) (int, bool) {
	return slices.BinarySearchFunc(c.applications, id, func(app *application, id ApplicationID) int {
		return cmp.Compare(app.ID, id)
	})
}

func (c *Core) find(id ApplicationID) (*application, error) {
	at, found := c.indexOf(id)
	if !found {
		return nil, NotFound(id.String())
	}
	return c.applications[at], nil
}

// NotFound is the answer for an application that does not exist.
func NotFound(id string) error {
	return refuse(api.CodeNotFound, "there is no application %q; `gridbroker status` lists them", id)
}

func refuse(code api.ErrorCode, format string, args ...any) error {
	return &api.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// noteDefect keeps the first refusal by the ledger or by the table of lease moves. The core checks
// before it acts, so a refusal is a defect, and nothing that follows from it may be stored.
func (c *Core) noteDefect(err error) {
	if c.broken == nil {
		c.broken = err
	}
}
