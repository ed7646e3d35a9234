package agentcore

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func TestTermsThatTheSiteRefuses(t *testing.T) {
	for _, c := range []struct {
		detail string
		limits sites.Limits
		change func(*wire.Terms)
	}{
		{"no cluster", sites.Limits{}, func(t *wire.Terms) { t.Cluster = "other" }},
		{"under the cluster's", sites.Limits{}, func(t *wire.Terms) { t.Price-- }},
		{"out of range", sites.Limits{}, func(t *wire.Terms) { t.Slots = -1 }},
		{"limit of 4 cores", sites.Limits{Cores: 4}, func(t *wire.Terms) { t.Slots = 5 }},
		{"limit of 4 cores", sites.Limits{Cores: 4}, func(t *wire.Terms) { t.Slots, t.Program.Resources.Cores = math.MaxInt/2+1, 4 }},
		{"past the site's limit", sites.Limits{Walltime: units.Seconds(time.Minute)}, func(*wire.Terms) {}},
		{"past the site's limit", sites.Limits{}, func(t *wire.Terms) { t.Paid = 2 * time.Hour }},
		{"larger than a node", sites.Limits{}, func(t *wire.Terms) { t.Slots = 9 }},
		{"larger than a node", sites.Limits{}, func(t *wire.Terms) { t.Program.Resources.Memory = 5 * units.GiB }},
	} {
		t.Run(c.detail, func(t *testing.T) {
			w := newWorld(t, 1, c.limits)
			d := w.buy(1)
			c.change(&d.terms)
			if w.wantEnd(d, wire.EndRefused, c.detail); asked[Submit](w) > 0 {
				t.Error("it was submitted")
			}
		})
	}
}

func TestLeasesWaitForRoomUnderTheLimits(t *testing.T) {
	for reason, limits := range map[string]sites.Limits{"limit on cores (3)": {Cores: 3}, "limit on queued leases (1)": {QueuedLeases: 1}} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t, 1, limits)
			w.queueWait = 30 * time.Second
			first, second := w.buy(3), w.buy(3)
			w.until("the second says why it waits", func() bool { return strings.Contains(second.waits, reason) })
			w.restart()
			if w.finish(); len(first.events) != 6 || len(second.events) != 6 {
				t.Errorf("%d and %d events, want 6 of each", len(first.events), len(second.events))
			}
		})
	}
}

func TestUnsafeTagsAreIgnored(t *testing.T) {
	for _, tag := range []wire.Tag{"", "../up", "-rf", "a b", "Upper", wire.Tag(strings.Repeat("a", maxTagLength+1))} {
		w := newWorld(t, 1, sites.Limits{})
		w.buy(1).tag = tag
		if w.pass(10 * time.Second); asked[Create](w) > 0 {
			t.Errorf("a lease is made for the tag %q", tag)
		}
	}
}
