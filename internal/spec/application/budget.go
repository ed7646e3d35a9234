package application

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/units"
)

// maxSiteBudgets is the most sites that a grid can have. It also keeps the sum of their caps from overflowing.
const maxSiteBudgets = 1000

// ParseBudget reads an amount, or a cap for each site, as in "curie=50000,nancy=10000". It gives the one or the other.
func ParseBudget(text string) (*units.Credits, api.SiteBudgets, error) {
	if !strings.ContainsAny(text, "=:") {
		total, err := units.ParseCredits(text)
		return &total, nil, err
	}
	bySite := api.SiteBudgets{}
	for part := range strings.SplitSeq(strings.TrimRight(text, ", "), ",") {
		site, amount, paired := strings.Cut(part, "=")
		if !paired {
			return nil, nil, fmt.Errorf("%.64q is not SITE=CREDITS; write caps like curie=50000,nancy=0.5, with no comma inside a number", strings.TrimSpace(part))
		}
		site = strings.TrimSpace(site)
		if _, repeated := bySite[site]; repeated {
			return nil, nil, fmt.Errorf("the site %.64q has two caps; give it one", site)
		}
		budget, err := units.ParseCredits(amount)
		if err != nil {
			return nil, nil, fmt.Errorf("%.64s: %w", site, err)
		}
		bySite[site] = budget
	}
	return nil, bySite, CheckBudget(nil, bySite)
}

func (f *file) readBudget(n *yamlfile.Node) error {
	if !n.IsMap() {
		return yamlfile.Into(&f.app.Budget, func(text string) (total *units.Credits, err error) {
			total, f.app.SiteBudgets, err = ParseBudget(text)
			return total, err
		})(n)
	}
	entries, err := n.Entries()
	if err == nil && len(entries) == 0 {
		return n.Errorf("it names no site; write it like {curie: 50000, nancy: 10000}, or as one number")
	}
	f.app.SiteBudgets = api.SiteBudgets{}
	for _, entry := range entries {
		var budget units.Credits
		err = cmp.Or(err, yamlfile.Into(&budget, units.ParseCredits)(entry))
		f.app.SiteBudgets[entry.Key()] = budget
	}
	return err
}

// CheckBudget checks a total and the caps by site, of which either may be missing.
func CheckBudget(total *units.Credits, bySite api.SiteBudgets) error {
	if len(bySite) > maxSiteBudgets {
		return fmt.Errorf("it has caps for %d sites, above the limit of %d", len(bySite), maxSiteBudgets)
	}
	for _, site := range bySite.Sites() {
		if site == "" {
			return errors.New("a cap has no site; write it like curie=50000")
		}
		if err := checkOptional(new(bySite[site]), units.MaxCredits); err != nil {
			return fmt.Errorf("%.64s: %w", site, err)
		}
	}
	if total != nil && len(bySite) > 0 && *total > bySite.Total() {
		return fmt.Errorf("%s credits are more than the caps by site allow, which add up to %s; raise one of those, as in --budget %s", total, bySite.Total(), bySite)
	}
	return checkOptional(cmp.Or(total, new(bySite.Total())), units.MaxCredits)
}
