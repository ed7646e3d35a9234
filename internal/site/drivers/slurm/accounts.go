package slurm

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/units"
)

// Accounts gives those that the user may charge, the default first. It gives none if Slurm keeps none, or does not tell.
func Accounts(ctx context.Context) (accounts []batch.Account) {
	d := &Driver{}
	if d.readSettings(ctx) != nil {
		return nil
	}
	d.readAccounting(ctx)
	a := d.accounting
	if len(a.associations) == 0 {
		return nil
	}
	// Only the controller knows how much of a limit has been used.
	usage, _ := batch.Run(ctx, "scontrol", "--oneliner", "show", "assoc_mgr", "users="+a.user, "flags=assoc,qos")
	partitions, _ := show(ctx, "partition", "PartitionName")
	billsCPUs := !slices.ContainsFunc(partitions, func(p record) bool { return p["TRESBillingWeights"] != "" })
	for _, each := range a.associations {
		if slices.ContainsFunc(accounts, func(known batch.Account) bool { return known.Name == each.account }) {
			continue
		}
		ofQOS := a.qos[each.defaultQOS].limits
		account := batch.Account{
			Name: each.account, Default: each.isDefault,
			MaxWalltime: cmp.Or(ofQOS.walltime, each.limits.walltime), MaxJobs: cmp.Or(ofQOS.jobs, each.limits.jobs),
		}
		if chosen := os.Getenv("SBATCH_ACCOUNT"); chosen != "" {
			account.Default = strings.EqualFold(chosen, each.account)
		}
		for _, name := range each.qos {
			if name != "" {
				account.QOS = append(account.QOS, batch.QOS{Name: name, UsageFactor: a.usageFactor(name)})
			}
		}
		account.HoursLeft = hoursLeft(limitsOn(usage, each))
		// Without weights, a billing unit is a CPU.
		for _, resource := range []string{"billing", "cpu"} {
			if left, limited := account.HoursLeft[resource]; limited && (billsCPUs || resource == "billing") {
				account.Allocation = new(min(left, *cmp.Or(account.Allocation, &left)))
				delete(account.HoursLeft, resource)
			}
		}
		at := len(accounts)
		if account.Default {
			at = 0
		}
		accounts = slices.Insert(accounts, at, account)
	}
	return accounts
}

// limitsOn finds the records whose limits bind an association: its own, those of the accounts above it, and its QOS's.
func limitsOn(usage string, a association) (binding []record) {
	associations := records(usage, "ClusterName")
	for _, r := range associations {
		if r["Account"] == a.account && r["UserName"] != "" && r["Partition"] == a.partition {
			binding = append(binding, r)
		}
	}
	// The bound keeps garbled output from making a loop.
	for account := a.account; len(binding) <= len(associations); {
		at := slices.IndexFunc(associations, func(r record) bool { return r["Account"] == account && r["UserName"] == "" })
		if at < 0 {
			break
		}
		binding, account = append(binding, associations[at]), withoutID(associations[at]["ParentAccount"])
	}
	for _, r := range records(usage, "QOS") {
		if withoutID(r["QOS"]) == a.defaultQOS {
			binding = append(binding, r)
		}
	}
	return binding
}

// withoutID gives "root" of "root(1)".
func withoutID(text string) string {
	name, _, _ := strings.Cut(text, "(")
	return name
}

// limitAndUse is such as "6000(25)". "N(25)" is no limit.
var limitAndUse = lazy.Regexp(`^([0-9]{1,12})\(([0-9]{1,12})\)$`)

// hoursLeft gives the least that any record's GrpTRESMins leaves of each resource.
func hoursLeft(binding []record) map[string]units.Credits {
	const minutesPerHour = 60
	left := map[string]units.Credits{}
	for _, r := range binding {
		for resource, text := range tresAmounts(r["GrpTRESMins"]) {
			parts := limitAndUse().FindStringSubmatch(text)
			if parts == nil {
				continue
			}
			limit, _ := strconv.ParseInt(parts[1], 10, 64)
			used, _ := strconv.ParseInt(parts[2], 10, 64)
			hours := min(units.Credit.Share(max(limit-used, 0), minutesPerHour), units.MaxCredits)
			if known, limited := left[resource]; !limited || hours < known {
				left[resource] = hours
			}
		}
	}
	return left
}
