package market_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestRateBillsTheLargestShareOfANode(t *testing.T) {
	offer := market.Offer{Price: 2 * units.Credit, NodeSize: units.Resources{Cores: 8, Memory: 16 * units.GiB}}
	for _, c := range []struct {
		use   units.Resources
		cores float64
	}{
		{units.Resources{Cores: 2}, 2},
		{units.Resources{Cores: 2, Memory: units.GiB}, 2},
		{units.Resources{Cores: 1, Memory: 3 * units.GiB}, 1.5},
		{units.Resources{Cores: 1, Memory: 16 * units.GiB}, 8},
	} {
		if got := offer.BilledCores(c.use); got != c.cores {
			t.Errorf("%+v is billed as %v cores, want %v", c.use, got, c.cores)
		}
		if got := offer.Rate(c.use).Cost(30 * time.Minute).Float(); got != c.cores {
			t.Errorf("half an hour of %+v costs %v, want %v", c.use, got, c.cores)
		}
	}
}

func TestMoneyNeverBuysMoreThanItself(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		rate := market.Rate(random.Int64N(1 << random.IntN(50)))
		money := units.Credits(random.Int64N(1 << random.IntN(50)))
		if cost := rate.Cost(rate.Time(money)); cost > money {
			t.Fatalf("at %d, %s credits buy a time that costs %s", rate, money, cost)
		}
	}
}

func TestALeaseIsHeldThenSettledOnce(t *testing.T) {
	ledger := market.NewLedger(nil, nil)
	if err := ledger.Issue("lab", 10); err != nil {
		t.Fatal(err)
	}
	if err := ledger.Hold(market.Hold{Lease: 1, Payer: "lab", Amount: 8}); err != nil {
		t.Fatal(err)
	}
	if err := ledger.Hold(market.Hold{Lease: 2, Payer: "lab", Amount: 3}); !errors.Is(err, market.ErrOverdraft) {
		t.Errorf("a hold past the balance gave %v", err)
	}
	if ledger.Settle(1, "site", 9) == nil {
		t.Error("a charge above the hold was taken")
	}
	if err := ledger.Settle(1, "site", 5); err != nil {
		t.Fatal(err)
	}
	if ledger.Settle(1, "site", 1) == nil {
		t.Error("a second settlement was taken")
	}
	if lab, site := ledger.Balance("lab"), ledger.Balance("site"); lab != 5 || site != 5 {
		t.Errorf("lab has %d and site %d, want 5 each", lab, site)
	}
}

func TestTransfersExplainEveryBalance(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	accounts := []market.Account{"a", "b", "c"}
	ledger, replayed := market.NewLedger(nil, nil), map[market.Account]units.Credits{}
	for range 5000 {
		account, lease := accounts[random.IntN(3)], market.LeaseID(random.IntN(20))
		amount := units.Credits(random.IntN(100) - 5)
		// Many of these calls are wrong on purpose, and must then change nothing.
		switch random.IntN(5) {
		case 0:
			_ = ledger.Issue(account, amount/10)
		case 1, 2:
			_ = ledger.Hold(market.Hold{Lease: lease, Payer: account, Amount: amount})
		default:
			_ = ledger.Settle(lease, account, amount)
		}
		for _, transfer := range ledger.TakeTransfers() {
			replayed[transfer.From] -= transfer.Amount
			replayed[transfer.To] += transfer.Amount
		}
		if err := ledger.Check(); err != nil {
			t.Fatal(err)
		}
	}
	for _, account := range append(accounts, market.Mint, market.Escrow) {
		if got := ledger.Balance(account); got != replayed[account] {
			t.Errorf("%s has %s, but its transfers add up to %s", account, got, replayed[account])
		}
	}
}

func TestCheckFindsBrokenBooks(t *testing.T) {
	for name, balances := range map[string]map[market.Account]units.Credits{
		"money from nowhere":     {"lab": 1},
		"an overdraft":           {"lab": -1, "site": 1},
		"escrow without a lease": {market.Mint: -1, market.Escrow: 1},
	} {
		if market.NewLedger(balances, nil).Check() == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}
