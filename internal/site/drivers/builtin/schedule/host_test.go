package schedule

import (
	"testing"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// joinHost gives a site of four cores, on a machine of eight, and a function that submits a job to it.
func joinHost(t *testing.T, host *Host, grid, name string) (*Site, func(tag string, cores, gpus int)) {
	site, err := New(Options{Site: sites.Site{Clusters: []sites.Cluster{{Name: "c", Nodes: 1, CoresPerNode: 4, GPUsPerNode: 2}}}})
	if err != nil {
		t.Fatal(err)
	}
	site.Join(host, Tenant{Grid: grid, Name: name, Size: units.Resources{Cores: 4}, Machine: units.Resources{Cores: 8}})
	return site, func(tag string, cores, gpus int) {
		job := ask(tag, "c", cores, 0, 1000)
		job.Resources.GPUs = gpus
		if err := site.Submit(at(0), job); err != nil {
			t.Fatal(err)
		}
	}
}

func TestGridsThatNameOneSiteHaveItsCoresInTheOrderOfAsking(t *testing.T) {
	host := new(Host)
	before, submitBefore := joinHost(t, host, "before", "here")
	edited, submitEdited := joinHost(t, host, "edited", "here")
	submitBefore("first", 3, 0)
	submitEdited("second", 2, 0)
	submitBefore("third", 1, 0)
	wantStarts(t, before.Schedule(at(0)), "first@c-1")
	wantStarts(t, edited.Schedule(at(0)))
	before.End("first", "")
	wantStarts(t, before.Schedule(at(1)))
	wantStarts(t, edited.Schedule(at(1)), "second@c-1")
	wantStarts(t, before.Schedule(at(1)), "third@c-1")
}

func TestSitesOfOtherNamesShareTheMachine(t *testing.T) {
	host := new(Host)
	a, submitA := joinHost(t, host, "1", "a")
	b, submitB := joinHost(t, host, "2", "b")
	c, submitC := joinHost(t, host, "3", "c")
	submitA("a", 4, 0)
	submitB("b", 4, 0)
	submitC("c", 1, 0)
	wantStarts(t, a.Schedule(at(0)), "a@c-1")
	wantStarts(t, b.Schedule(at(0)), "b@c-1")
	wantStarts(t, c.Schedule(at(0)))
	a.Quit()
	wantStarts(t, c.Schedule(at(1)), "c@c-1")
}

func TestTwoGridsNeverHandOutOneGPU(t *testing.T) {
	host := new(Host)
	a, submitA := joinHost(t, host, "1", "here")
	b, submitB := joinHost(t, host, "2", "here")
	submitA("a", 1, 1)
	submitB("b", 1, 1)
	wantStarts(t, a.Schedule(at(0)), "a@c-1")
	wantStarts(t, b.Schedule(at(0)))
}
