package web

import "github.com/gridbroker/gridbroker/broker/api"

type applicationsPage struct {
	*list
	api.ApplicationMatches
}

func showApplications(v *pageRequest) error {
	query := v.URL.Query()
	page := applicationsPage{list: &list{address: v.URL, usualSort: "-id", Hint: "A name or an ID"}}
	search := api.ApplicationSearch{
		Text: query.Get("q"), State: api.State(query.Get("state")), Account: query.Get("account"), Sort: query.Get("sort"), Limit: rowsPerPage,
	}
	status, err := page.fetchPage(v, func(after int) (_ int, err error) {
		search.After = after
		page.ApplicationMatches, err = v.broker.SearchApplications(v.Context(), search)
		return page.Matches, err
	})
	if err != nil {
		return err
	}
	states := optionsOf([]api.State{api.Waiting, api.Running, api.Paused, api.Done, api.Failed, api.Cancelled})
	page.addFilter("state", "State", "Any", append(states, filterOption{string(api.OutOfBudget), "out of budget"}))
	columns := []filterOption{{"id", "ID"}, {"name", "Name"}, {"state", "State"}, {"progress", "Tasks done"}, {"credits", "Credits"}, {"budget", "Budget"}}
	var accounts []filterOption
	if v.caller.Role == api.RoleAdmin {
		accounts, columns = optionsOf(page.Accounts), append(columns, filterOption{"account", "Account"})
	}
	page.addFilter("account", "Account", "Any", accounts)
	page.addSortMenu("Newest", columns)
	page.count(page.Matches, page.Total, "application")
	page.Paging.ByAge = search.Sort == "" || search.Sort == page.usualSort
	return v.showAs(status, "applications", "applications", "Applications", page)
}
