package agentcore

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func TestALeaseThatWaitsCountsInTheLoadOnOffer(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	w.queueWait = time.Hour
	w.pass(time.Minute)
	if w.catalogue.Offers[0].Load != 0 {
		t.Fatalf("an idle cluster offers %+v", w.catalogue.Offers[0])
	}
	d := w.buy(1)
	d.terms.Slots = 4
	w.pass(demandPeriod / 2)
	if !(w.catalogue.Offers[0].Load > 0.25 && w.catalogue.Offers[0].Load < 0.5) {
		t.Errorf("with half its cores wanted for most of a period, the cluster offers %+v", w.catalogue.Offers[0])
	}
}

func TestTheLoadFollowsTheSitesOwnUsersAndSendsNoCatalogue(t *testing.T) {
	a := New(time.Unix(0, 0), Options{Site: sites.Site{Clusters: []sites.Cluster{{Name: "c"}}}, Pace: testPace()})
	describe := func(after time.Duration, nodes ...market.Node) *market.Offer {
		a.now = a.now.Add(after)
		a.described([]agent.Capacity{{Cluster: "c", NodeSize: units.Resources{Cores: 4}, Nodes: nodes}}, nil)
		if catalogue := a.catalogueToSend(); catalogue != nil {
			return &catalogue.Offers[0]
		}
		return nil
	}
	idle, full := market.Node{}, market.Node{Busy: []market.Use{{Resources: units.Resources{Cores: 6}}}}
	if offer := describe(0); offer.Load != 0 {
		t.Errorf("with no node up the load is %v", offer.Load)
	}
	describe(time.Second, idle, idle)
	if offer := describe(time.Second, idle, full); offer.Load != 0.25 {
		t.Errorf("the mean of none and half is %v", offer.Load)
	}
	if offer := describe(time.Second, idle, full); offer != nil || a.expectedLoad("c") <= 0.25 {
		t.Errorf("as the forecast rose to %v, the agent sent %+v", a.expectedLoad("c"), offer)
	}
	if offer := describe(demandPeriod, full, full); offer.Load != 1 {
		t.Errorf("in a new period a full cluster has a load of %v", offer.Load)
	}
}
