package display

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

// Receipt shows the bill of an application, by site and then by lease.
func Receipt(receipt api.Receipt, now time.Time) string {
	if len(receipt.Leases) == 0 {
		return paragraphs(Status(receipt.Status, now), "No lease was bought.")
	}
	t := newTable("lllrrrrrrl", "LEASE", "STAGE", "CLUSTER", "CORES", "PRICE", "TIME", "ATTEMPTS", "HOLD", "CHARGE", "NOTE")
	for _, lease := range receipt.Leases {
		t.add(lease.ID, lease.Stage, lease.Site+"/"+lease.Cluster, cores(lease), lease.Price.String(), seconds(lease.Elapsed),
			wording.Number(lease.Attempts), wording.Fixed(lease.Hold), charge(lease), leaseNote(lease))
	}
	if receipt.Leases[0].Stage == "" {
		t.dropColumn(1)
	}
	return paragraphs(Status(receipt.Status, now), t.String(), priceUnit(receipt.Leases), differences(receipt.Leases))
}

func priceUnit(leases []api.Lease) string {
	if slices.ContainsFunc(leases, showsUnits) {
		return "Prices are in credits per core-hour, or per hour of the site's billing unit where units are shown."
	}
	return "Prices are in credits per core-hour."
}

// differences shows both records of each lease that its manager billed for other resources, or for another number of seconds.
func differences(leases []api.Lease) string {
	t, differs := newTable("lrrrrrr", "LEASE", "BILLED", "TIME", "COST", "MANAGER'S: BILLED", "TIME", "COST"), false
	for _, lease := range leases {
		m := lease.Manager
		if m == nil || math.Abs(m.Billed-lease.BilledCores) < 1e-6 && (m.Elapsed-lease.Elapsed).Duration().Abs() <= time.Second {
			continue
		}
		differs = true
		t.add(lease.ID, units.FormatDecimal(lease.BilledCores, 6), seconds(lease.Elapsed), wording.Fixed(m.OwnCost),
			units.FormatDecimal(m.Billed, 6), seconds(m.Elapsed), wording.Fixed(m.Cost))
	}
	if !differs {
		return ""
	}
	return "Where the local manager's record differs from gridbroker's:\n" + t.String()
}

// showsUnits reports whether a lease's billing units are not simply its cores.
func showsUnits(lease api.Lease) bool {
	return lease.InBillingUnits && lease.BilledCores != float64(lease.Cores)
}

func cores(lease api.Lease) string {
	if showsUnits(lease) {
		return fmt.Sprintf("%d (units: %s)", lease.Cores, units.FormatDecimal(lease.BilledCores, 6))
	}
	if lease.BilledCores > float64(lease.Cores) {
		return fmt.Sprintf("%d (billed %.2f)", lease.Cores, lease.BilledCores)
	}
	return wording.Number(lease.Cores)
}

func charge(lease api.Lease) string {
	if lease.State != "settled" {
		return lease.State
	}
	return wording.Fixed(lease.Charge)
}

func leaseNote(lease api.Lease) string {
	if lease.Penalty > 0 {
		lease.Reason += fmt.Sprintf(" (penalty for a late start: %s)", lease.Penalty)
	}
	if lease.Refund > 0 {
		return fmt.Sprintf("%s (refund: %s)", lease.Reason, lease.Refund)
	}
	return lease.Reason
}

// Explanation shows what an application is waiting for.
func Explanation(why api.Explanation) string {
	leases, clusters := "", ""
	if len(why.Leases) > 0 {
		t := newTable("llllrrrl", "LEASE", "STAGE", "CLUSTER", "STATE", "CORES", "USED", "PAID", "REASON")
		for _, lease := range why.Leases {
			t.add(lease.ID, lease.Stage, lease.Site+"/"+lease.Cluster, lease.State, cores(lease), seconds(lease.Elapsed), seconds(lease.Paid), lease.Reason)
		}
		if why.Leases[0].Stage == "" {
			t.dropColumn(1)
		}
		leases = "Open leases:\n" + t.String()
		if why.MoreLeases > 0 {
			leases += fmt.Sprintf("  and %s more\n", wording.Number(why.MoreLeases))
		}
	}
	if len(why.Clusters) > 0 {
		clusters = "In the latest plan:\n" + verdicts(why.Clusters)
	}
	heading := fmt.Sprintf("Application %s: %s\n", Line(why.ID), Line(wording.State(api.Status{State: why.State, Paused: why.Paused})))
	if why.Reason != "" {
		heading += "  " + Line(why.Reason)
	}
	return paragraphs(heading, leases, clusters)
}
