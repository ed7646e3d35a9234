package core

import (
	"math"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestAdviceOnRequestsIsTrue(t *testing.T) {
	const gib = units.GiB
	type request = units.Resources
	freeMemory := func(o *market.Offer) { o.Weights = &market.Weights{Core: 1, Factor: 1} }
	for name, c := range map[string]struct {
		asked  request
		busy   float64
		peak   units.Bytes
		site   func(*market.Offer)
		stage  func(*api.Stage)
		enough request
		// saved is the share of the bill.
		saved float64
	}{
		"idle cores":                   {asked: request{Cores: 4}, busy: 1.05, peak: gib / 10, enough: request{Cores: 1}, saved: 0.75},
		"busy cores":                   {asked: request{Cores: 4}, busy: 2.5, peak: gib / 10},
		"cores that brought memory":    {asked: request{Cores: 4}, busy: 1, peak: 5 * gib, enough: request{Cores: 1, Memory: 8 * gib}, saved: 0.5},
		"memory that takes up cores":   {asked: request{Cores: 1, Memory: 8 * gib}, busy: 1, peak: gib / 2, enough: request{Cores: 1, Memory: gib}, saved: 0.5},
		"memory within a core's share": {asked: request{Cores: 1, Memory: 4 * gib}, busy: 1, peak: gib / 2, enough: request{Cores: 1, Memory: gib}},
		"memory that is free":          {asked: request{Cores: 1, Memory: 8 * gib}, busy: 1, peak: gib / 2, site: freeMemory, enough: request{Cores: 1, Memory: gib}},
		"memory that is used":          {asked: request{Cores: 1, Memory: 8 * gib}, busy: 1, peak: 4 * gib},
		"little memory":                {asked: request{Cores: 1, Memory: gib / 2}, busy: 1, peak: gib / 100},
		"whole nodes, and one task": {
			asked: request{Cores: 4}, busy: 1, peak: gib / 10, enough: request{Cores: 1},
			site: func(o *market.Offer) { o.CoreStep = 4 }, stage: func(s *api.Stage) { s.Sweep = api.Sweep{} },
		},
		"a GPU":         {asked: request{Cores: 4, GPUs: 1}, busy: 1, peak: gib / 10},
		"several nodes": {asked: request{Cores: 4}, busy: 1, peak: gib / 10, stage: func(s *api.Stage) { s.Spread.Nodes = 2 }},
		"a tiny run":    {asked: request{Cores: 4}, busy: 1, peak: gib / 10, stage: func(s *api.Stage) { s.Sweep, s.Estimate = api.Sweep{}, units.Seconds(time.Second) }},
	} {
		t.Run(name, func(t *testing.T) {
			site, stage := newSite("a", 2, 1), tasks(8)
			site.offer().NodeSize, stage.Resources = request{Cores: 4, Memory: 16 * gib, GPUs: c.asked.GPUs}, c.asked
			if c.site != nil {
				c.site(site.offer())
			}
			if c.stage != nil {
				c.stage(&stage)
			}
			h := newHarness(t, site)
			h.tasksTake(stage.Estimate.Duration())
			h.used = wire.Event{CPU: time.Duration(c.busy * float64(stage.Estimate)), Memory: c.peak}
			id := h.submit(api.Application{Stage: stage})
			h.finish(id, api.Done)
			h.restart()
			switch status := h.statusOf(id); {
			case len(status.Oversized) == 0 && c.enough == request{}:
			case len(status.Oversized) != 1 || status.Oversized[0].Enough != c.enough:
				t.Errorf("the advice is %+v, want %+v", status.Oversized, c.enough)
			case math.Abs(status.Oversized[0].Cost.Float()/status.Spent.Float()-c.saved) > 0.01:
				t.Errorf("the excess cost %s of %s credits, want a share of %v", status.Oversized[0].Cost, status.Spent, c.saved)
			}
		})
	}
}

func TestAdviceIsOnlyForTheTasksThatAskedForTooMuch(t *testing.T) {
	site, stage := newSite("a", 2, 1), tasks(1)
	site.offer().NodeSize = units.Resources{Cores: 4}
	stage.Sweep = api.Sweep{Product: []api.Axis{{Name: "n", Values: []string{"1", "2", "3"}}, {Name: "cores", Values: []string{"2", "4"}}}}
	stage.PerTask = map[string]string{"cores": "{{cores}}"}
	h := newHarness(t, site)
	h.tasksTake(stage.Estimate.Duration())
	h.used = wire.Event{CPU: 2 * stage.Estimate.Duration(), Memory: units.MiB}
	id := h.submit(api.Application{Stage: stage})
	h.finish(id, api.Done)
	h.restart()
	status := h.statusOf(id)
	if len(status.Oversized) != 1 {
		t.Fatalf("the advice is %+v", status.Oversized)
	}
	if o := status.Oversized[0]; o.Tasks != 3 || o.Asked.Cores != 4 || o.Enough.Cores != 2 || math.Abs(o.Cost.Float()/status.Spent.Float()-1.0/3) > 0.02 {
		t.Errorf("the advice is %+v, at a cost of %s of %s", o, o.Cost, status.Spent)
	}
}
