package agentloop

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/spool/bell"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// shell carries out the actions of one incarnation of an agent.
type shell struct {
	Options
	home    string
	folders *folders
	events  chan agentcore.Event
	// sessions has the ID of each that is being relayed.
	sessions sync.Map
	// lastFailure keeps an error that repeats from filling the log.
	lastFailure string
}

// Run is one incarnation of a site's agent. It fails only if it cannot start, and
// otherwise returns nil when ctx ends. Running leases go on, and the next Run
// on the same spool takes them over.
func Run(ctx context.Context, options Options) error {
	if err := run(ctx, options); err != nil {
		return fmt.Errorf("site %s: %w", options.Site.Name, err)
	}
	return nil
}

func run(ctx context.Context, options Options) error {
	if err := options.Pace.Check(); err != nil {
		return err
	}
	root := cmp.Or(options.Site.Spool, options.Spool)
	lock, err := spool.TryLock(root)
	if err != nil {
		return err
	}
	defer lock.Release()
	folders, found, err := openFolders(ctx, root, options.Cache)
	if err != nil {
		return err
	}
	defer folders.close()
	if options.Site.Manager != sites.Builtin {
		if options.Executable, err = folders.putWorker(options.Executable); err != nil {
			return err
		}
	}
	options.Log = options.Log.With().Str("site", options.Site.Name).Logger()
	options.Log.Debug().Int("leases", len(found)).Msg("the agent starts")

	go folders.pruneDaily(ctx)
	host, _ := os.Hostname()
	s := &shell{Options: options, home: host + ":" + root, folders: folders, events: make(chan agentcore.Event)}
	_, arrays := s.Driver.(agent.ArrayDriver)
	s.drive(ctx, agentcore.New(time.Now(), agentcore.Options{Site: s.Site, Incarnation: rand.Text(), Pace: s.Pace, Arrays: arrays, Confinement: s.findConfinement(ctx, root), Bell: s.listen(ctx, root), Found: found}))
	if s.Remote {
		s.reportStop()
	}
	return nil
}

// listen gives the bell that the site's workers can ring. There is none if they run on other hosts.
func (s *shell) listen(ctx context.Context, root string) bell.Name {
	name := bell.For(root)
	// After a ring the agent polls for a while, so it need not hear the next few.
	if s.Site.Manager != sites.Builtin || name.Listen(ctx, agentcore.RestAfter/2, func() {
		select {
		case s.events <- agentcore.Rung{}:
		case <-ctx.Done():
		}
	}) != nil {
		return ""
	}
	return name
}

func (s *shell) drive(ctx context.Context, core *agentcore.Agent) {
	var underWay sync.WaitGroup
	defer underWay.Wait()
	var events []agentcore.Event
	for ctx.Err() == nil {
		s.logFailures(events)
		for _, action := range core.Handle(time.Now(), events...) {
			underWay.Go(func() {
				select {
				case s.events <- s.outcome(ctx, action):
				case <-ctx.Done():
				}
			})
		}
		events = s.await(ctx, core.Wake())
	}
}

// await waits for an event or for a moment, and gives all the events that are ready.
func (s *shell) await(ctx context.Context, wake time.Time) (events []agentcore.Event) {
	var alarm <-chan time.Time
	if !wake.IsZero() {
		alarm = time.After(time.Until(wake))
	}
	select {
	case event := <-s.events:
		events = append(events, event)
	case <-alarm:
	case <-ctx.Done():
	}
	for {
		select {
		case event := <-s.events:
			events = append(events, event)
		default:
			return events
		}
	}
}

func (s *shell) outcome(ctx context.Context, action agentcore.Action) agentcore.Event {
	event, err := s.perform(ctx, action)
	switch {
	case err != nil:
		return agentcore.Failed{Action: action, Err: err}
	case event == nil:
		return agentcore.Done{Action: action}
	}
	return event
}

func (s *shell) logFailures(events []agentcore.Event) {
	for _, event := range events {
		failed, _ := event.(agentcore.Failed)
		if array, is := event.(agentcore.ArraySubmitted); is {
			failed = agentcore.Failed{Action: agentcore.SubmitArray{}, Err: array.Err}
		}
		// The next report meets the same trouble as a wait for news, and tells it better.
		if _, waited := failed.Action.(agentcore.AwaitNews); !waited && failed.Err != nil && failed.Err.Error() != s.lastFailure {
			s.lastFailure = failed.Err.Error()
			s.Log.Warn().Err(failed.Err).Type("action", failed.Action).Msg("an action of the agent failed")
		}
	}
}
