package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestSitesSayWhatAnAccountCanBuyAndOnWhatTerms(t *testing.T) {
	closed, whole, weighted := newSite("a", 1, 1), newSite("b", 1, 1), newSite("c", 1, 1)
	closed.catalogue.Allow = []string{"bob"}
	whole.offer().WholeNodes, whole.offer().NodeSize.GPUs, whole.offer().GPUPrice = true, 1, 10*units.Credit
	weighted.offer().Weights = &market.Weights{Core: 2, Job: 1, Factor: 1}
	weighted.offer().Nodes[0].Busy = []market.Use{{Resources: units.Resources{Cores: 4}, For: time.Hour}}
	h := newHarness(t, closed, whole, weighted)
	h.step()

	sites := h.SitesFor(h.now, SharedGrid, "ada")
	h.wantText(sites[0].Barred, "ada is not on the site's allow list")
	if sites[1].Barred != "" || h.SitesFor(h.now, SharedGrid, "bob")[0].Barred != "" {
		t.Error("a site bars an account that it admits")
	}
	if b := sites[1].Clusters[0]; b.SmallestLease != 250*units.Credit || b.BilledPerCore != 1 || b.StartsIn.Duration() != whole.offer().StartDelay {
		t.Errorf("whole nodes are described as %+v", b)
	}
	if c := sites[2].Clusters[0]; c.SmallestLease != 180*units.Credit || c.BilledPerCore != 2.25 || c.StartsIn.Duration().Round(time.Minute) != time.Hour {
		t.Errorf("a full cluster with weights is described as %+v", c)
	}

	closed.silent = true
	h.wait(10 * time.Minute)
	if sites := h.Sites(h.now, SharedGrid); sites[0].Silence.Duration().Round(time.Minute) != 10*time.Minute || sites[1].Silence != 0 {
		t.Errorf("the silences are %v and %v", sites[0].Silence, sites[1].Silence)
	}
}

func TestAClusterThatIsFullOfLeasesHasAWait(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.tasksTake(10 * time.Minute)
	id := h.submit(api.Application{Stage: tasks(40)})
	h.until(id, func(s api.Status) bool { return s.OpenLeases > 0 })
	if cluster := h.Sites(h.now, SharedGrid)[0].Clusters[0]; cluster.QueuedLeases == 0 {
		t.Errorf("no lease is queued: %+v", cluster)
	}
	h.until(id, allRunning(4))
	if cluster := h.Sites(h.now, SharedGrid)[0].Clusters[0]; cluster.StartsIn.Duration() < 10*time.Second {
		t.Errorf("a lease would start at once: %+v", cluster)
	}
}

func TestAChargeNamesItsGPUs(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	lease := Lease{Cluster: "c", BilledCores: 2, Price: units.Credit, Rate: market.Rate(12 * units.Credit), Elapsed: time.Hour}
	h.wantText(ExplainCharge(&lease), "1h on 2 cores of c at 1 a core-hour, plus 10 an hour for GPUs")
}
