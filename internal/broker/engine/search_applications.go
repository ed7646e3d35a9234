package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/search"
	"github.com/gridbroker/gridbroker/market"
)

// SearchApplications finds applications among those of one account, or of all if visible is empty.
func (e *Engine) SearchApplications(ctx context.Context, visible market.Account, q api.ApplicationSearch) (api.ApplicationMatches, error) {
	order := search.ParseOrder(cmp.Or(q.Sort, "-id"))
	keyOf, known := applicationKeys()[order.Column]
	if !known {
		return api.ApplicationMatches{}, unknownColumn(order.Column, slices.Sorted(maps.Keys(applicationKeys())))
	}
	words, _, err := search.ParseText(q.Text, nil)
	if err != nil {
		return api.ApplicationMatches{}, invalid(err)
	}
	all, err := ask(ctx, e, func(c *core.Core, now time.Time) ([]core.Headline, error) { return c.Headlines(now, visible), nil })
	if err != nil {
		return api.ApplicationMatches{}, err
	}
	// Those with equal keys then stay newest first.
	slices.Reverse(all)
	var rows []int
	accounts := map[string]bool{}
	for row, app := range all {
		accounts[string(app.Account)] = true
		lacks := func(word search.Word) bool { return word.Number != int(app.ID) && !word.In(app.Name) }
		if (q.State == "" || q.State == app.State) && (q.Account == "" || q.Account == string(app.Account)) && !slices.ContainsFunc(words, lacks) {
			rows = append(rows, row)
		}
	}
	found := api.ApplicationMatches{Matches: len(rows), Total: len(all), Applications: []api.Status{}, Accounts: slices.Sorted(maps.Keys(accounts))}
	first := min(q.After, len(rows))
	end := min(first+q.Limit, len(rows))
	if end < len(rows) {
		found.Next = end
	}
	page := order.Page(rows, func(row int) search.Key { return keyOf(&all[row]) }, first, end)
	return ask(ctx, e, func(c *core.Core, now time.Time) (api.ApplicationMatches, error) {
		for _, row := range page {
			status, err := c.Status(now, all[row].ID)
			if err != nil {
				return found, err
			}
			found.Applications = append(found.Applications, status)
		}
		return found, nil
	})
}

func applicationKeys() map[string]func(*core.Headline) search.Key {
	return map[string]func(*core.Headline) search.Key{
		"id":      func(app *core.Headline) search.Key { return search.Number(app.ID) },
		"name":    func(app *core.Headline) search.Key { return search.Text(strings.ToLower(app.Name)) },
		"account": func(app *core.Headline) search.Key { return search.Text(string(app.Account)) },
		"state":   func(app *core.Headline) search.Key { return search.Text(string(app.State)) },
		"progress": func(app *core.Headline) search.Key {
			return search.Number(float64(app.Done) / float64(max(app.Total, 1)))
		},
		"credits": func(app *core.Headline) search.Key { return search.Number(app.Used) },
		"budget": func(app *core.Headline) search.Key {
			if app.Budget == nil {
				return search.Key{}
			}
			return search.Number(*app.Budget)
		},
	}
}

func unknownColumn(name string, known []string) error {
	return invalid(fmt.Errorf("there is no column %.64q to sort by; %s", name, spelling.Suggest(name, known, "%q")))
}
