package planning

import "slices"

// spill gives the futures of a stage under the sites' caps. In a draw in which a site's money ends, later plans move
// the rest of its work to the cheapest sites that have some left. left has the money of each draw, and loses what the stage spends.
func (plan *stagePlan) spill(own *futures, left []purse) *futures {
	p, f := plan.by, new(*own)
	// The cheapest pool of a site gives the price of its work. All its pools give the pace.
	var cheapest []*pool
	paces := make([]float64, len(plan.money))
	for _, i := range p.cheapestFirst() {
		pl := p.pools[i]
		paces[pl.siteIndex] += float64(pl.slots()) * pl.speed
		if !slices.ContainsFunc(cheapest, func(other *pool) bool { return other.siteIndex == pl.siteIndex }) {
			cheapest = append(cheapest, pl)
		}
	}
	for d, money := range left {
		var work seconds
		for _, pl := range cheapest {
			money[pl.siteIndex] -= own.bySite[pl.siteIndex][d]
			if over := -money[pl.siteIndex]; over > 0 && pl.workPrice() > 0 {
				work, f.cost[d], money[pl.siteIndex] = work+over/pl.workPrice(), f.cost[d]-over, 0
			}
		}
		for _, pl := range cheapest {
			// A lone task cannot go on elsewhere, unless it has a checkpoint.
			if work == 0 || p.Unfinished.Len() == 1 && p.Stage.Checkpoint == nil || paces[pl.siteIndex] == 0 {
				continue
			}
			taken := work
			if price := pl.workPrice(); price > 0 {
				taken = min(work, money[pl.siteIndex]/price)
			}
			cost := taken * pl.workPrice()
			work, money[pl.siteIndex], f.cost[d], f.end[d] = work-taken, money[pl.siteIndex]-cost, f.cost[d]+cost, f.end[d]+taken/paces[pl.siteIndex]
		}
		if work > 0 {
			f.cost[d], f.stranded[d] = f.cost[d]+work*p.leastWorkPrice, true
		}
	}
	return f
}
