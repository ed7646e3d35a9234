package agentcore

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites"
)

func TestABrokerThatAsksGetsTheCatalogueAtOnce(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	w.site.Allow, w.site.Owner, w.site.Bandwidth = []string{"lab-a"}, "lab-lyon", 1000
	w.restart()
	w.pass(time.Second)
	w.catalogue = nil
	w.pass(w.pace.IdleReport)
	if w.catalogue == nil {
		t.Fatal("the broker is left without a catalogue")
	}
	c, offer := w.catalogue, w.catalogue.Offers[0]
	if !slices.Equal(c.Allow, w.site.Allow) || c.Owner != "lab-lyon" || c.Bandwidth != 1000 || offer.MaxNodes != 4 || !offer.CoresOnly || offer.StartDelay != w.pace.IdleReport {
		t.Errorf("the catalogue is %+v", c)
	}
}

func TestAnAgentWithNothingToSellDoesNotPesterABrokerThatAsks(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	fail[Describe](w, always, fault{err: errInjected})
	w.pass(10 * w.pace.IdleReport)
	if asked[Exchange](w) > 11 {
		t.Errorf("%d reports in the time of 10", asked[Exchange](w))
	}
}
