package web

import (
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/units"
)

func showAccounts(v *pageRequest) error {
	if v.caller.Role != api.RoleAdmin {
		return v.redirect(pathOf("accounts", v.caller.Name))
	}
	accounts, err := v.broker.Accounts(v.Context())
	if err != nil {
		return err
	}
	shown, pages := pageOf(v, accounts, 4*rowsPerPage)
	return v.show("accounts", "accounts", "Accounts", struct {
		Accounts []api.Account
		Pages    pager
	}{shown, pages})
}

// pager has the starts of the pages before and after one, or -1.
type pager struct{ Previous, Next int }

// pageOf gives the part of a list that the query's "from" picks.
func pageOf[T any](v *pageRequest, all []T, size int) ([]T, pager) {
	from := v.number("from", 0, max(len(all)-1, 0))
	pages := pager{-1, -1}
	if from > 0 {
		pages.Previous = max(from-size, 0)
	}
	if from+size < len(all) {
		pages.Next = from + size
	}
	return all[from:min(from+size, len(all))], pages
}

type accountPage struct {
	api.StatementPage
	Holders []api.Status
	Revenue []api.Revenue
	Earned  units.Credits
}

func showAccount(v *pageRequest) (err error) {
	var page accountPage
	name, pick := v.PathValue("name"), client.StatementQuery{After: int64(v.number("after", 0, 1<<53-1)), Limit: rowsPerPage, NewestFirst: true}
	if page.StatementPage, err = v.broker.Statement(v.Context(), name, pick); err != nil {
		return err
	}
	if page.Revenue, err = v.broker.Revenue(v.Context(), name); err != nil {
		return err
	}
	for _, cluster := range page.Revenue {
		page.Earned += cluster.Amount
	}
	// Applications that hold credits are nearly always among the newest, so the search ends early.
	query := client.ApplicationQuery{Account: name, NewestFirst: true}
	for left := page.Account.Held; left > 0 && len(page.Holders) < rowsPerPage; {
		listed, err := v.broker.ApplicationPage(v.Context(), query)
		if err != nil {
			return err
		}
		for _, status := range listed.Applications {
			if status.Held > 0 {
				page.Holders, left = append(page.Holders, status), left-status.Held
			}
		}
		query.After = listed.Next
		if listed.Next == "" {
			break
		}
	}
	return v.show("account", "accounts", name, page)
}
