package schedule

import (
	"testing"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func TestAnOwnerWhoNeverStopsStallsNothing(t *testing.T) {
	site, err := New(Options{Site: sites.Site{Clusters: []sites.Cluster{{Name: "c", Nodes: 1, CoresPerNode: 4}}}})
	if err != nil {
		t.Fatal(err)
	}
	site.Leave(&units.Resources{Cores: 1})
	submit := func(tag string, cores int) {
		if err := site.Submit(at(0), ask(tag, "c", cores, 0, 1000)); err != nil {
			t.Fatal(err)
		}
	}
	submit("withdrawn", 3)
	wantStarts(t, site.Schedule(at(0)))
	site.End("withdrawn", "")
	submit("wide", 3)
	submit("narrow", 1)
	submit("too wide", 5)
	wantStarts(t, site.Schedule(at(0).Add(patience/2)))
	wantStarts(t, site.Schedule(at(0).Add(patience)), "wide@c-1")
	wantStarts(t, site.Schedule(at(0).Add(5*patience)))
	site.End("wide", "")
	wantStarts(t, site.Schedule(at(0).Add(5*patience)), "narrow@c-1")
	site.Leave(nil)
	site.Schedule(at(0).Add(5 * patience))
	if status, _ := site.Status("too wide"); status.State != agent.JobEnded || status.Reason == "" || site.Holds() {
		t.Errorf("a job that can never run is %+v", status)
	}
}
