package market

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
	_ "time/tzdata" // A login node may have no zone files.

	"github.com/gridbroker/gridbroker/units"
)

const (
	// priceHorizon is how far ahead changes of price are told: a week's cycle, and a day.
	priceHorizon = 8 * 24 * time.Hour
	// MaxPeriods is the most periods that a tariff may have.
	MaxPeriods = 48
)

// Tariff says how a price moves. The zero value keeps it fixed.
type Tariff struct {
	// Zone is the IANA time zone of the Hours, such as Europe/Paris.
	Zone string `json:"zone,omitempty"`
	// Hours replace the base price while they last.
	Hours  []Period `json:"hours,omitempty"`
	Demand *Demand  `json:"demand,omitempty"`
	// Floor and Ceiling bound the price before any premium. A zero Ceiling is none.
	Floor   units.Credits `json:"floor,omitempty"`
	Ceiling units.Credits `json:"ceiling,omitempty"`
	// Auction, if set, is how often leases are sold to the highest bidders.
	Auction units.Seconds `json:"auction_s,omitempty"`
}

// Demand multiplies a price by 1 + K x (forecast load - Target).
type Demand struct {
	K      float64 `json:"k"`
	Target float64 `json:"target"`
	// Smoothing is the time in which the price goes 63% of the way there.
	Smoothing units.Seconds `json:"smoothing_s"`
}

// Check reports what is wrong with a tariff.
func (t Tariff) Check() error {
	const mostK, longest = 100, units.Seconds(24 * time.Hour)
	switch d := t.Demand; {
	case min(t.Floor, t.Ceiling) < 0 || max(t.Floor, t.Ceiling) > MaxPrice:
		return errors.New("the floor or the ceiling is out of range")
	case t.Ceiling > 0 && t.Floor > t.Ceiling:
		return fmt.Errorf("the floor of %s is above the ceiling of %s", t.Floor, t.Ceiling)
	case t.Auction != 0 && (t.Auction < units.Seconds(time.Second) || t.Auction > longest):
		return errors.New("an auction is held every 1s to 24h")
	case d != nil && !(d.K >= 0 && d.K <= mostK && d.Target >= 0 && d.Target <= 1 && d.Smoothing >= 0 && d.Smoothing <= longest):
		return fmt.Errorf("demand needs a k from 0 to %d, a target from 0 to 1, and a smoothing of at most 24h", mostK)
	case len(t.Hours) > MaxPeriods:
		return fmt.Errorf("there are %d periods, above the limit of %d", len(t.Hours), MaxPeriods)
	case len(t.Hours) == 0:
		return nil
	}
	for i, period := range t.Hours {
		if err := period.Check(t.Hours[:i]); err != nil {
			return err
		}
	}
	_, err := LoadZone(t.Zone)
	return err
}

// LoadZone finds a time zone by its IANA name. It refuses "Local", because several hosts read the
// same tariff.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("%.64q is not a time zone; write it like Europe/Paris or UTC", name)
	}
	return zone, nil
}

// Pricer applies a tariff to one cluster. It is not safe for concurrent use.
type Pricer struct {
	tariff   Tariff
	zone     *time.Location
	base     units.Credits
	discount float64
	// demand is the smoothed factor, as of observed.
	demand   float64
	observed time.Time
}

// NewPricer takes a tariff that passes Check. The discount, from 0 to 1, comes off the base and the prices of the hours.
func NewPricer(base units.Credits, tariff Tariff, discount float64) *Pricer {
	zone, _ := LoadZone(tariff.Zone)
	return &Pricer{tariff: tariff, zone: cmp.Or(zone, time.UTC), base: base, discount: discount, demand: 1}
}

// Observe moves the price towards what a forecast load calls for.
func (p *Pricer) Observe(now time.Time, load float64) {
	d := p.tariff.Demand
	if d == nil {
		return
	}
	aim, part := max(1+d.K*(load-d.Target), 0), 1.0
	if !p.observed.IsZero() && d.Smoothing > 0 {
		part = -math.Expm1(-max(now.Sub(p.observed), 0).Seconds() / d.Smoothing.Duration().Seconds())
	}
	p.demand, p.observed = p.demand+part*(aim-p.demand), now
}

// Price gives the price at a moment, under the present demand.
func (p *Pricer) Price(at time.Time) units.Credits {
	listed, minute := p.base, minuteOfWeek(at.In(p.zone))
	for _, period := range p.tariff.Hours {
		if period.covers(minute) {
			listed = period.Price
		}
	}
	// Steps of a percent let a price come to rest.
	return p.bounded(listed, math.Round(100*p.demand)/100)
}

// Least is the lowest that the price can ever be.
func (p *Pricer) Least() units.Credits {
	listed, factor := p.base, 1.0
	for _, period := range p.tariff.Hours {
		listed = min(listed, period.Price)
	}
	if d := p.tariff.Demand; d != nil {
		factor = max(math.Floor(100*(1-d.K*d.Target))/100, 0)
	}
	return p.bounded(listed, factor)
}

func (p *Pricer) bounded(listed units.Credits, demand float64) units.Credits {
	return min(max(times(listed, (1-p.discount)*demand), p.tariff.Floor), cmp.Or(p.tariff.Ceiling, MaxPrice))
}

// Later gives the changes that the hours will bring.
func (p *Pricer) Later(now time.Time) (changes []Change) {
	if len(p.tariff.Hours) == 0 {
		return nil
	}
	price := p.Price(now)
	for at := p.nextEdge(now); at.Sub(now) < priceHorizon; at = p.nextEdge(at) {
		if next := p.Price(at); next != price {
			price, changes = next, append(changes, Change{In: at.Sub(now), Price: next})
		}
	}
	return changes
}

// nextEdge gives when the clocks next show the start or the end of a period, or are set forward or back.
func (p *Pricer) nextEdge(after time.Time) time.Time {
	local, wait := after.In(p.zone), minutesPerDay
	for _, period := range p.tariff.Hours {
		for _, edge := range []int{period.From, period.To} {
			wait = min(wait, (edge-minuteOfWeek(local)%minutesPerDay-1+minutesPerDay)%minutesPerDay+1)
		}
	}
	edge := after.Truncate(time.Minute).Add(time.Duration(wait) * time.Minute)
	if _, shift := local.ZoneBounds(); shift.After(after) && shift.Before(edge) {
		return shift
	}
	return edge
}
