package market_test

import (
	"math"
	"testing"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestCorrections(t *testing.T) {
	cores := func(n int) units.Resources { return units.Resources{Cores: n} }
	offer := market.Offer{
		Price: 2 * units.Credit, NodeSize: cores(16), Weights: &market.Weights{Core: 1, Factor: 1},
		Corrections: []market.Correction{{Use: cores(1), Nodes: 1, Billed: 3}, {Use: cores(8), Nodes: 1, Billed: 10}},
	}
	for size, want := range map[int]units.Credits{1: 6, 8: 20, 2: 12} {
		if got := offer.Rate(cores(size)); got != market.Rate(want*units.Credit) {
			t.Errorf("%d cores cost %s, want %d", size, units.Credits(got), want)
		}
	}
}

func TestBillingOutOfRangeIsRefused(t *testing.T) {
	for _, offer := range []market.Offer{
		{Weights: &market.Weights{Core: math.NaN()}}, {Weights: &market.Weights{Factor: -1}}, {CoreStep: -1}, {Overhead: -1},
		{Corrections: []market.Correction{{Use: units.Resources{Cores: 1}, Nodes: 1, Billed: math.Inf(1)}}},
	} {
		if offer.Speed, offer.NodeSize.Cores = 1, 4; offer.Check() == nil {
			t.Errorf("%+v was accepted", offer)
		}
	}
}
