package starter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/units"
)

// DescribeAccount gives an account's limits in a few words.
func DescribeAccount(a batch.Account) string {
	var terms, qos []string
	if a.Allocation != nil {
		terms = append(terms, a.Allocation.String()+" billing-unit-hours left")
	}
	for _, resource := range slices.Sorted(maps.Keys(a.HoursLeft)) {
		terms = append(terms, fmt.Sprintf("%s hours of %s left", a.HoursLeft[resource], resource))
	}
	if a.MaxWalltime > 0 {
		terms = append(terms, "jobs of up to "+units.FormatDuration(a.MaxWalltime))
	}
	if a.MaxJobs > 0 {
		terms = append(terms, wording.Count(a.MaxJobs, "job")+" at a time")
	}
	for _, q := range a.QOS {
		if q.UsageFactor != 1 {
			q.Name += fmt.Sprintf(" (billed x %s)", units.FormatDecimal(q.UsageFactor, 6))
		}
		qos = append(qos, q.Name)
	}
	text := cmp.Or(strings.Join(terms, ", "), "no limit")
	if len(qos) > 0 {
		text += "; QOS " + strings.Join(qos, ", ")
	}
	if a.Default {
		text += "; your default"
	}
	return text
}
