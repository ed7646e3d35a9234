package market

import (
	"cmp"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// Bid asks for cores in an auction's next slice, at no more than a price per core-hour. It is won whole or not at all.
type Bid struct {
	Cores int
	Price units.Credits
}

// Clear holds a sealed-bid auction of so many cores. The highest bids win, and of
// equals the first, until one does not fit. All winners pay the highest losing bid,
// and at least the reserve price. A bid for more than is on sale takes no part.
func Clear(bids []Bid, cores int, reserve units.Credits) (won []bool, price units.Credits) {
	var order []int
	for i, bid := range bids {
		if bid.Price >= reserve && bid.Cores <= cores {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(bids[b].Price, bids[a].Price) })
	won = make([]bool, len(bids))
	for _, i := range order {
		cores -= bids[i].Cores
		if cores < 0 {
			return won, bids[i].Price
		}
		won[i] = true
	}
	return won, reserve
}
