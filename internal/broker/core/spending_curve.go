package core

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// mostSpendPoints keeps an application's record small, as it is stored again with every result.
const mostSpendPoints = 24

// noteSpending asks for a point on the curve of the credits used. That bends only where a lease starts or is settled.
func (c *Core) noteSpending(app *application) {
	if !slices.Contains(c.spenders, app) {
		c.spenders = append(c.spenders, app)
	}
}

// addSpendPoints adds the points that were asked for. Each takes a pass over the application's leases, so it is made once for all that a report starts or ends.
func (c *Core) addSpendPoints(now time.Time) {
	for _, a := range c.spenders {
		point := api.SpendPoint{After: units.Seconds(now.Sub(a.Submitted).Round(time.Millisecond)), Used: a.Spent + a.accrued(now)}
		a.Spending = withPoint(a.Spending, point)
	}
	c.spenders = nil
}

// withPoint gives a new curve that ends in a point. If that is too long, it drops the point at which it bends least.
func withPoint(curve []api.SpendPoint, last api.SpendPoint) []api.SpendPoint {
	curve = slices.DeleteFunc(slices.Clone(curve), func(p api.SpendPoint) bool { return p.After >= last.After })
	curve = append(curve, last)
	if len(curve) <= mostSpendPoints {
		return curve
	}
	flattest, least := 0, math.Inf(1)
	for i := 1; i < len(curve)-1; i++ {
		a, b, c := curve[i-1], curve[i], curve[i+1]
		if area := math.Abs(float64(b.After-a.After)*float64(c.Used-a.Used) - float64(c.After-a.After)*float64(b.Used-a.Used)); area < least {
			flattest, least = i, area
		}
	}
	return slices.Delete(curve, flattest, flattest+1)
}
