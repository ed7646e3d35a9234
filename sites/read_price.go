package sites

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func (c *Cluster) readPrice(n *yamlfile.Node) error {
	if n.IsList() {
		return n.Errorf("give one number, in credits per core-hour; or a tariff, with its periods under \"hours\"")
	}
	if !n.IsMap() {
		return yamlfile.Into(&c.Price, parsePrice)(n)
	}
	t := &c.Tariff
	err := n.Decode(yamlfile.Keys{Readers: map[string]yamlfile.Reader{
		"base":    yamlfile.Into(&c.Price, parsePrice),
		"zone":    yamlfile.Into(&t.Zone, checked(checkZone)),
		"hours":   c.readHours,
		"demand":  c.readDemand,
		"floor":   yamlfile.Into(&t.Floor, parsePrice),
		"ceiling": yamlfile.Into(&t.Ceiling, parseCeiling),
		"auction": yamlfile.Into(&t.Auction, parseWalltime),
	}})
	switch {
	case err != nil:
		return err
	case len(t.Hours) > 0 && t.Zone == "":
		return n.Find("hours").Errorf(`hours need a time zone; add one beside them, like "zone: Europe/Paris"`)
	}
	return cmp.Or(n.Find("floor").Wrap(market.Tariff{Floor: t.Floor, Ceiling: t.Ceiling}.Check()), n.Wrap(t.Check()))
}

func checkZone(name string) error {
	_, err := market.LoadZone(name)
	return err
}

func parseCeiling(text string) (units.Credits, error) {
	ceiling, err := parsePrice(text)
	if err == nil && ceiling == 0 {
		err = fmt.Errorf("a ceiling of %s would make it free; write \"price: 0\" for that", text)
	}
	return ceiling, err
}

func (c *Cluster) readHours(n *yamlfile.Node) error {
	if len(n.Items()) > market.MaxPeriods {
		return n.Errorf("there are %d periods, above the limit of %d", len(n.Items()), market.MaxPeriods)
	}
	for _, item := range n.Items() {
		var period market.Period
		keys := yamlfile.Keys{Required: []string{"price"}, Readers: map[string]yamlfile.Reader{
			"days":  func(n *yamlfile.Node) (err error) { period.Days, err = readDays(n); return err },
			"from":  yamlfile.Into(&period.From, parseClock),
			"to":    yamlfile.Into(&period.To, parseClock),
			"price": yamlfile.Into(&period.Price, parsePrice),
		}}
		if err := item.Decode(keys); err != nil {
			return err
		}
		if err := period.Check(c.Tariff.Hours); err != nil {
			return item.Wrap(err)
		}
		c.Tariff.Hours = append(c.Tariff.Hours, period)
	}
	return nil
}

// readDays takes days and ranges of them, as a list or with commas between.
func readDays(n *yamlfile.Node) (days []time.Weekday, err error) {
	texts, err := n.Texts()
	if err != nil {
		return nil, err
	}
	for part := range strings.SplitSeq(strings.NewReplacer("..", "-", "–", "-").Replace(strings.Join(texts, ",")), ",") {
		from, to, _ := strings.Cut(part, "-")
		first, known := units.ParseWeekday(from)
		last, knownLast := units.ParseWeekday(cmp.Or(to, from))
		if !known || !knownLast {
			return nil, n.Errorf("%.40q is not a day or a range of days; write it like mon-fri or [sat, sun]", strings.TrimSpace(part))
		}
		for day := first; day != last; day = (day + 1) % 7 {
			days = append(days, day)
		}
		days = append(days, last)
	}
	return slices.Compact(slices.Sorted(slices.Values(days))), nil
}

func parseClock(text string) (minutes int, err error) {
	text = strings.TrimSpace(text)
	if text == "24:00" {
		return 0, nil
	}
	clock, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a time of day; write it like 08:00 or 22:30", text)
	}
	return 60*clock.Hour() + clock.Minute(), nil
}

func (c *Cluster) readDemand(n *yamlfile.Node) error {
	demand := &market.Demand{K: 1, Target: 0.7, Smoothing: units.Seconds(30 * time.Minute)}
	c.Tariff.Demand = demand
	err := n.Decode(yamlfile.Keys{Readers: map[string]yamlfile.Reader{
		"k":         yamlfile.Into(&demand.K, parseFactor),
		"target":    yamlfile.Into(&demand.Target, parseShare),
		"smoothing": yamlfile.Into(&demand.Smoothing, parseWalltime),
	}})
	return cmp.Or(err, n.Wrap(market.Tariff{Demand: demand}.Check()))
}

func (s *Site) readPremiums(n *yamlfile.Node) error {
	return n.Decode(yamlfile.Keys{Readers: map[string]yamlfile.Reader{
		"deadline":   yamlfile.Into(&s.Premiums.Deadline, parseFactor),
		"priority":   yamlfile.Into(&s.Premiums.Priority, parseFactor),
		"besteffort": yamlfile.Into(&s.Premiums.BestEffort, parseFactor),
		"exclusive":  yamlfile.Into(&s.Premiums.Exclusive, parseFactor),
	}})
}

func parseFactor(text string) (float64, error) {
	factor, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a factor; write it like 0.5 or 2, with a decimal point", text)
	}
	return factor, checkRange("a factor", factor, 0.001, 100)
}

func parseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		share /= 100
	}
	if err != nil || checkRange("", share, 0, 1) != nil {
		return 0, fmt.Errorf("%.40q is not a share from 0 to 100%%; write it like 25%% or 0.25", text)
	}
	return share, nil
}
