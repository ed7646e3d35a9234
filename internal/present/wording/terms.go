package wording

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Terms lists a cluster's terms beyond its base price, such as GPUs, classes and auctions.
func Terms(cluster api.Cluster, now time.Time) string {
	var terms []string
	if cluster.GPUs > 0 {
		gpus := Count(cluster.GPUs, "GPU")
		if cluster.GPUType != "" {
			gpus += " of type " + string(cluster.GPUType)
		}
		if cluster.Weights == nil || cluster.GPUPrice > 0 {
			gpus += fmt.Sprintf(", at %s each per hour", cluster.GPUPrice)
		}
		terms = append(terms, "a node has "+gpus)
	}
	if cluster.KeptForGPUs {
		terms = append(terms, "it is kept for tasks that need GPUs")
	}
	if cluster.Weights != nil {
		terms = append(terms, "the price is for an hour of the site's billing unit: "+Weights(*cluster.Weights))
	}
	if cluster.WholeNodes {
		terms = append(terms, "it bills whole nodes")
	}
	if len(cluster.Labels) > 0 {
		terms = append(terms, "it is labelled "+strings.Join(cluster.Labels, ", "))
	}
	for _, class := range slices.Sorted(maps.Keys(cluster.Classes)) {
		if price := cluster.Classes[class]; class != market.Deadline || price != cluster.Price {
			terms = append(terms, fmt.Sprintf("the class %s costs %s", class, price))
		}
	}
	if next := cluster.NextPrice; next != nil {
		terms = append(terms, fmt.Sprintf("the price is %s from %s", next.Price, Moment(next.At, now)))
	}
	if cluster.Auction > 0 {
		terms = append(terms, fmt.Sprintf("it is auctioned every %s, starting at %s", units.FormatDuration(cluster.Auction.Duration()), cluster.ReservePrice))
	}
	return strings.Join(terms, "; ")
}
