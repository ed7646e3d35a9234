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
		{"limit of 4 cores", sites.Limits{Cores: 4}, func(t *wire.Terms) { t.Slots, t.Program.Nodes, t.Program.Resources.Cores = 1, 3, 2 }},
		{"at most 4", sites.Limits{}, func(t *wire.Terms) { t.Slots, t.Program.Nodes = 1, 5 }},
		{"whole nodes of 8 cores, and pays for 1", sites.Limits{}, func(t *wire.Terms) { t.Slots, t.Program.Exclusive = 1, true }},
		{"out of range", sites.Limits{}, func(t *wire.Terms) { t.Program.Nodes = 2 }},
		{"out of range", sites.Limits{}, func(t *wire.Terms) { t.Program.Ranks = math.MaxInt }},
		{"out of range", sites.Limits{Cores: 4}, func(t *wire.Terms) { t.Slots, t.Program.Resources.Cores = math.MaxInt/2+1, 4 }},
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

func TestOnlyAllowedAccountsRun(t *testing.T) {
	for _, allow := range [][]string{nil, {"lab-b"}, {"lab-b", "lab-a"}} {
		w := newWorld(t, 1, sites.Limits{})
		w.site.Allow = allow
		w.restart()
		d := w.buy(1)
		if d.terms.Account = "lab-a"; len(allow) == 2 {
			w.wantEnd(d, wire.EndStopped, "")
		} else if w.wantEnd(d, wire.EndRefused, `"lab-a" is not on the site's allow list`); asked[Submit](w) > 0 {
			t.Errorf("a site that allows %q submitted it", allow)
		}
	}
}

func TestEveryNodeOfALeaseCountsAgainstTheLimit(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{Cores: 17})
	wide := w.buy(0)
	wide.terms.Slots, wide.terms.Program.Shape = 1, wire.Shape{Resources: units.Resources{Cores: 8}, Nodes: 2, Exclusive: true}
	small := w.buy(1)
	w.until("the small one waits", func() bool { return wide.started && strings.Contains(small.waits, "limit on cores (17)") })
	if job := w.jobs[0]; job.Nodes != 2 || !job.Exclusive || job.Resources.Cores != 8 {
		t.Errorf("the manager is asked for %+v", job.Job)
	}
	wide.stop = true
	w.wantEnd(small, wire.EndStopped, "")
}
