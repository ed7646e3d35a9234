package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// quietHarness has one site, which has not been asked for offers for an hour.
func quietHarness(t *testing.T) (*harness, *scriptedSite) {
	site := newSite("quiet", 1, 1)
	site.catalogue.Refresh, site.offer().Lifetime = 30*time.Second, 24*time.Hour
	h := newHarness(t, site)
	h.wait(time.Hour)
	if site.catalogues != 1 {
		t.Fatalf("an idle broker has asked for %d catalogues", site.catalogues)
	}
	return h, site
}

func TestAQuoteWaitsForNewOffersOnlyUntilTheyCome(t *testing.T) {
	h, site := quietHarness(t)
	awaited := func() bool { return h.RequestOffers(h.now, SharedGrid, ToStart).After(h.now) }
	if !awaited() {
		t.Fatal("offers of an hour ago are taken for fresh")
	}
	h.wait(2 * clockStep)
	if awaited() || site.catalogues != 2 {
		t.Errorf("after %d catalogues, more are awaited: %v", site.catalogues, awaited())
	}
}

func TestAPlanBuysOnNewOffersAndLongTasksNeedNone(t *testing.T) {
	h, site := quietHarness(t)
	h.tasksTake(time.Hour)
	stage := tasks(4)
	stage.Estimate *= 60
	site.offer().Price *= 2
	h.finish(h.submit(api.Application{Stage: stage}), api.Done)
	if leases := h.leases(); leases[0].Price != site.offer().Price || site.catalogues != 2 {
		t.Errorf("the first lease is at %s, after %d catalogues", leases[0].Price, site.catalogues)
	}
}

func TestAPlanMakesDoWithOldOffers(t *testing.T) {
	h, site := quietHarness(t)
	site.deaf = true
	id := h.submit(api.Application{Stage: tasks(4)})
	h.wait(offersTimeout + clockStep)
	if len(h.leases()) == 0 {
		t.Error("the plan still waits")
	}
	h.finish(id, api.Done)
}
