package engine

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func TestAWaitForRestEndsWithTheLastLease(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	folder := t.TempDir()
	db, err := store.OpenSQLite(ctx, filepath.Join(folder, "db"))
	must(db, err)
	defer db.Close()
	e, err := Start(ctx, Options{Store: db, Files: files.Store(folder), Serving: true})
	must(e, err)
	defer e.Close()
	report := wire.Report{Stamp: wire.Stamp{Incarnation: "1"}, Catalogue: &wire.Catalogue{Manager: "builtin", Allow: []string{sites.Everyone}, Offers: []market.Offer{{
		Cluster: "main", Price: units.Credit, Speed: 1, NodeSize: units.Resources{Cores: 1}, Nodes: []market.Node{{Name: "node"}}, Lifetime: time.Hour,
	}}}}
	exchange := func() []wire.Order {
		report.Stamp.Sequence++
		orders, err := e.Link(core.SiteID{Name: "lyon"}).Exchange(ctx, report)
		must(orders, err)
		return orders.Leases
	}
	orders := exchange()
	must(e.Submit(ctx, core.Owner, api.Submission{Application: api.Application{Name: "one", Stage: api.Stage{Command: []string{"true"}}}}))
	for ; len(orders) == 0; orders = exchange() {
		time.Sleep(time.Millisecond)
	}
	report.Leases = []wire.LeaseReport{{Tag: orders[0].Tag, Started: true}}
	exchange()

	rested := make(chan error, 1)
	go func() { rested <- e.AwaitRest(ctx, 1, time.Hour) }()
	must(e.Cancel(ctx, 1))
	must(nil, e.AwaitRest(ctx, 1, 20*time.Millisecond))
	if len(rested) > 0 {
		t.Fatal("the wait has ended while a lease is open")
	}
	report.Leases[0].End = &wire.End{Cause: wire.EndStopped}
	exchange()
	must(nil, <-rested)
	must(nil, e.AwaitRest(ctx, 1, time.Hour))
}
