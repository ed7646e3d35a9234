package schedule

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func at(minute time.Duration) time.Time { return time.Unix(1_800_000_000, 0).Add(minute * time.Minute) }

func newSite(t *testing.T, jobs ...agent.Job) *Site {
	t.Helper()
	site, err := New(Options{Memory: 8 * units.GiB, Site: sites.Site{Clusters: []sites.Cluster{
		{Name: "one", Nodes: 1, CoresPerNode: 4},
		{Name: "two", Nodes: 2, CoresPerNode: 4, Memory: 2 * units.GiB},
	}}})
	for _, job := range jobs {
		err = errors.Join(err, site.Submit(at(0), job))
	}
	if err != nil {
		t.Fatal(err)
	}
	return site
}

func ask(tag, cluster string, cores int, memory units.Bytes, minutes time.Duration) agent.Job {
	return agent.Job{Tag: tag, Cluster: cluster, Resources: units.Resources{Cores: cores, Memory: memory}, Walltime: minutes * time.Minute}
}

func wantStarts(t *testing.T, starts []Start, want ...string) {
	t.Helper()
	var got []string
	for _, start := range starts {
		got = append(got, start.Job.Tag+"@"+strings.Join(start.Nodes, "+"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%q start, want %q", got, want)
	}
}

func TestOnlyAJobThatDelaysNobodyBackfills(t *testing.T) {
	wide := ask("wide", "one", 4, 0, 10)
	site := newSite(t, ask("first", "one", 3, 0, 10), wide, ask("long", "one", 1, 0, 20), ask("short", "one", 1, 0, 5))
	wantStarts(t, site.Schedule(at(0)), "first@one-1", "short@one-1")
	if got := site.List(at(0), []agent.Job{wide})[0]; got.State != agent.JobQueued || !strings.Contains(got.Reason, "first in the queue") {
		t.Errorf("the wide job is %+v", got)
	}
	site.End("first", "")
	site.End("short", "")
	wantStarts(t, site.Schedule(at(1)), "wide@one-1")
}

func TestMemoryFillsNodes(t *testing.T) {
	site := newSite(t, ask("a", "two", 1, 2*units.GiB, 1), ask("b", "two", 1, units.GiB, 1), ask("c", "two", 1, 2*units.GiB, 1), ask("d", "one", 1, 8*units.GiB, 1))
	wantStarts(t, site.Schedule(at(0)), "d@one-1", "a@two-1", "b@two-2")
}

func TestRefusals(t *testing.T) {
	for _, job := range []agent.Job{ask("a", "none", 1, 0, 1), ask("a", "one", 5, 0, 1), ask("a", "two", 1, 3*units.GiB, 1), ask("a", "one", 1, 0, 0)} {
		if site := newSite(t); !errors.Is(site.Submit(at(0), job), agent.ErrRefused) || site.Knows("a") {
			t.Errorf("%+v is not refused", job)
		}
	}
}

func TestATagHasOneJob(t *testing.T) {
	job := ask("a", "one", 1, 0, 1)
	wantStarts(t, newSite(t, job, job).Schedule(at(0)), "a@one-1")
}

func TestAnAdoptedJobKeepsItsNode(t *testing.T) {
	site := newSite(t, ask("a", "two", 4, 0, 1), ask("b", "two", 4, 0, 1))
	site.Adopt(at(0), ask("old", "two", 4, 0, 5), []string{"two-1"})
	site.Adopt(at(0), agent.Job{Tag: "nameless"}, nil)
	wantStarts(t, site.Schedule(at(0)), "a@two-2")
	if got := site.Overdue(at(2)); !slices.Equal(got, []string{"a"}) {
		t.Errorf("%q are overdue, want a", got)
	}
	site.End("nameless", "")
	site.End("old", "")
	wantStarts(t, site.Schedule(at(2)), "b@two-1")
}

func TestAnEndedJobIsKeptWhileItIsAskedAbout(t *testing.T) {
	job := ask("a", "one", 1, 0, 1)
	site := newSite(t, job, ask("b", "one", 1, 0, 1))
	site.End("a", "why")
	for range 2 {
		if got := site.List(at(0), []agent.Job{job}); len(got) != 1 || got[0].State != agent.JobEnded || got[0].Reason != "why" {
			t.Errorf("the listing is %+v", got)
		}
	}
	site.List(at(0), nil)
	if site.Knows("a") || !site.Knows("b") {
		t.Error("it should forget the ended job, and only that")
	}
}

func TestParallelAndExclusiveJobsWaitForTheirNodes(t *testing.T) {
	wide, whole := ask("wide", "two", 1, 0, 10), ask("whole", "two", 1, 0, 10)
	wide.Nodes, whole.Exclusive = 2, true
	site := newSite(t, wide, whole, ask("a", "two", 4, 0, 20), ask("b", "two", 1, 0, 20))
	wantStarts(t, site.Schedule(at(0)), "wide@two-1+two-2", "b@two-2")
	site.End("wide", "")
	site.End("b", "")
	wantStarts(t, site.Schedule(at(1)), "whole@two-1", "a@two-2")
	if err := site.Submit(at(0), ask("c", "two", 1, 0, 1)); err != nil {
		t.Fatal(err)
	}
	wantStarts(t, site.Schedule(at(2)))
	wide.Nodes = 3
	if !errors.Is(site.Submit(at(0), wide), agent.ErrRefused) {
		t.Error("a job of three nodes is taken by a cluster of two")
	}
}
