package planning

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// Outlook is what is left to go. The lower and upper figures should hold nine times in ten.
type Outlook struct {
	Cost, CostLower, CostUpper units.Credits
	End, EndLower, EndUpper    time.Duration
	// CostBySite shares out Cost, if any site has a cap.
	CostBySite map[string]units.Credits
	Basis      api.Basis
	// Chance is that of keeping both limits.
	Chance float64
	// Bears is the cost of the largest application that this one can make room for.
	Bears units.Credits
	// Remedy is set when the user should be warned.
	Remedy *Remedy
}

// Remedy has the money and the time that would each restore a good chance. One that would not is zero.
type Remedy struct {
	Money units.Credits
	Time  time.Duration
	// Caps tells what is left at the sites, if that is what is short. SiteBudgets then has caps that would do, if any would.
	Caps        string
	SiteBudgets api.SiteBudgets
}

func (r *Remedy) none() bool { return r.Money == 0 && r.Time == 0 && r.SiteBudgets == nil }

// outlookOf gives the centre of a plan, within the ranges of some futures.
func outlookOf(pl *plan, f *futures) *Outlook {
	cost, end := pl.cost(), pl.usualEnd()
	return &Outlook{
		Cost: fromCredits(cost), CostLower: fromCredits(min(f.cost.quantile(0.05), cost)), CostUpper: fromCredits(max(f.cost.quantile(0.96), cost)),
		End: fromSeconds(end), EndLower: fromSeconds(min(f.end.quantile(0.05), pl.end(), end)), EndUpper: fromSeconds(max(f.end.quantile(0.96), end)),
	}
}

// futures plays a chosen plan, with the other plans that the broker could turn to.
func (g *graph) futures(chosen *plan) (*futures, error) {
	if chance, _ := chosen.play(full).chances(g.limits); chance < g.Policy.PromiseChance {
		if err := g.considerAll(); err != nil {
			return nil, err
		}
	}
	// A lone task shows how long it is only when it is too late to turn.
	if len(g.Stages) == 1 && g.Stages[0].Unfinished.Len() == 1 {
		return chosen.play(full), nil
	}
	return forecast(chosen, g.considered, g.limits), nil
}

// chance gives that of keeping both limits, with a chosen plan.
func (g *graph) chance(chosen *plan) (float64, error) {
	f, err := g.futures(chosen)
	if err != nil {
		return 0, err
	}
	chance, _ := f.chances(g.limits)
	return chance, nil
}

func (g *graph) outlook(chosen *plan) (*Outlook, error) {
	f, err := g.futures(chosen)
	if err != nil {
		return nil, err
	}
	o := outlookOf(chosen, f)
	o.Chance, _ = f.chances(g.limits)
	// A hundred draws cannot tell that something is certain.
	o.Chance = min(o.Chance, 1-1.0/drawCount)
	o.Bears = g.bearable(o)
	o.Basis, _ = g.basis()
	if g.money != nil {
		o.CostBySite = chosen.costBySite()
	}
	// On a guess the chance is low for lack of knowledge, which the first tasks will mend.
	if o.Chance < g.Policy.WarningChance && (!chosen.stages[0].by.guessed() || o.Chance < 1-g.Policy.WarningChance) {
		o.Remedy, err = g.remedy()
	}
	return o, err
}

func (g *graph) remedy() (*Remedy, error) {
	r, needs := &Remedy{}, g.needs()
	if !math.IsInf(needs.time, 1) && needs.time > g.limits.time {
		r.Time = withSlack(needs.time) - fromSeconds(g.limits.time)
	}
	switch {
	case !math.IsInf(needs.money, 1) && needs.money > g.limits.money:
		r.Money = roundUpCredits(fromCredits(needs.money - g.limits.money))
		if len(g.SiteBudgets) > 0 {
			r.Money = min(r.Money, max(g.SiteBudgets.Total()-g.Spent-fromCredits(g.limits.money), 0))
		}
	case g.capsBind():
		raised, end, err := g.raisedCaps()
		r.Caps = g.DescribeCaps()
		if end <= g.limits.time {
			r.SiteBudgets = raised
		}
		return r, err
	}
	return r, nil
}

// needs gives the money that would do under the present deadline, and the time that would do under the present budget. Each is +Inf if none would.
func (g *graph) needs() limits {
	var money, time series
	for d := range drawCount {
		money[d], time[d] = math.Inf(1), math.Inf(1)
		for _, pl := range g.considered {
			f := pl.play(full)
			if f.end[d] <= g.limits.time && !f.stranded[d] {
				money[d] = min(money[d], f.cost[d])
			}
			if f.pays(d, g.limits.money) {
				time[d] = min(time[d], f.end[d])
			}
		}
	}
	// In a few draws no amount may do, as the other limit fails. Then a lower chance must be enough.
	enough := func(s series) float64 {
		if value := s.quantile(g.Policy.FlagsChance); !math.IsInf(value, 1) {
			return value
		}
		return s.quantile((1 + g.Policy.WarningChance) / 2)
	}
	return limits{enough(time), enough(money)}
}

// roundUpCredits keeps three digits.
func roundUpCredits(amount units.Credits) units.Credits {
	step := units.MicroCredit
	for amount/step >= 1000 {
		step *= 10
	}
	return (amount + step - 1) / step * step
}

// roundUpTime gives a figure that is printed exactly.
func roundUpTime(length seconds) time.Duration {
	d, step := fromSeconds(length), time.Second
	switch {
	case d >= 24*time.Hour:
		step = time.Hour
	case d >= time.Hour:
		step = time.Minute
	}
	return (d + step - 1) / step * step
}
