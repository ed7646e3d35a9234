package agentcore

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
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
		{"larger than a node", sites.Limits{}, func(t *wire.Terms) { t.Program.Resources.Disk = 1 }},
		{"draws 1 GB/s from memory, and a node of c gives 960 MB/s", sites.Limits{}, func(t *wire.Terms) { draw(t, 2, 500, 1.2) }},
		{"limit of 4 cores", sites.Limits{Cores: 4}, func(t *wire.Terms) { draw(t, 1, 500, 1) }},
		{"out of range", sites.Limits{}, func(t *wire.Terms) { draw(t, 1, 1, 0.5) }},
		{"out of range", sites.Limits{}, func(t *wire.Terms) { draw(t, 1, -1, 1) }},
		{"out of range", sites.Limits{}, func(t *wire.Terms) { draw(t, 2, math.MaxInt64/units.MBps, 0) }},
	} {
		t.Run(c.detail, func(t *testing.T) {
			w := newWorld(t, 1, c.limits)
			d := w.buy(1)
			c.change(&d.terms)
			w.wantEnd(d, wire.EndRefused, c.detail)
			if asked[Submit](w) > 0 {
				t.Error("it was submitted")
			}
		})
	}
}

func draw(terms *wire.Terms, slots int, megabytes units.Bandwidth, threshold units.Slowdown) {
	terms.Slots, terms.Program.Resources.Bandwidth, terms.Program.Threshold = slots, megabytes*units.MBps, threshold
}

func TestIdleCoresGuardALeasesBandwidth(t *testing.T) {
	for _, c := range []struct {
		megabytes units.Bandwidth
		threshold units.Slowdown
		cores     int
	}{{250, 0, 2}, {50, 1, 2}, {250, 1, 5}, {250, 2, 3}, {390, 1, 8}} {
		w := newWorld(t, 1, sites.Limits{})
		d := w.buy(0)
		draw(&d.terms, 2, c.megabytes, c.threshold)
		w.until("it starts", func() bool { return d.started })
		if job := w.jobs[0]; job.Resources.Cores != c.cores || job.IdleCores != c.cores-2 || job.Exclusive != (c.cores == 8) || job.Threshold != c.threshold {
			t.Errorf("for %+v the manager is asked for %+v", c, job.Job)
		}
	}
}

func TestLeasesWaitForRoomUnderTheLimits(t *testing.T) {
	for reason, limits := range map[string]sites.Limits{"limit on cores (3)": {Cores: 3}, "limit on jobs (1)": {Jobs: 1}, "limit on queued leases (1)": {QueuedLeases: 1}} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t, 1, limits)
			w.queueWait = 30 * time.Second
			first, second := w.buy(3), w.buy(3)
			w.until("the second says why it waits", func() bool { return strings.Contains(second.waits, reason) })
			w.restart()
			w.finish()
			if len(first.events) != 6 || len(second.events) != 6 {
				t.Errorf("%d and %d events, want 6 of each", len(first.events), len(second.events))
			}
		})
	}
}

func TestTheCatalogueStatesTheLimitOnJobs(t *testing.T) {
	for set, want := range map[int]int{0: 200, 7: 7} {
		w := newWorld(t, 1, sites.Limits{Jobs: set})
		w.until("the catalogue comes", func() bool { return w.catalogue != nil })
		if w.catalogue.MaxJobs != want {
			t.Errorf("limits.jobs of %d is stated as %d, want %d", set, w.catalogue.MaxJobs, want)
		}
	}
}

func TestUnsafeTagsAreIgnored(t *testing.T) {
	for _, tag := range []wire.Tag{"", "../up", "-rf", "a b", "Upper", wire.Tag(strings.Repeat("a", maxTagLength+1))} {
		w := newWorld(t, 1, sites.Limits{})
		w.buy(1).tag = tag
		w.pass(10 * time.Second)
		if asked[Create](w) > 0 {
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
		d.terms.Account = "lab-a"
		if len(allow) == 2 {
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
