package client

import (
	"context"
	"net/url"

	"github.com/gridbroker/gridbroker/broker/api"
)

// SearchTasks counts the tasks of an application that match a search, and gives a page of them.
func (c *Client) SearchTasks(ctx context.Context, id string, search api.TaskSearch) (api.TaskMatches, error) {
	query := url.Values{"where": search.Where, "tasks": search.Names}
	setText(query, "q", search.Text)
	setText(query, "state", string(search.State))
	setText(query, "stage", search.Stage)
	setText(query, "site", search.Site)
	setText(query, "cause", search.Cause)
	setSwitch(query, "other_causes", search.OtherCauses)
	setText(query, "sort", search.Sort)
	setNumber(query, "after", search.After)
	setNumber(query, "limit", search.Limit)
	setSwitch(query, "brief", search.Brief)
	return get[api.TaskMatches](ctx, c, withQuery(applicationPath(id)+"/tasks/search", query))
}

// SearchApplications counts the applications that match a search, and gives a page of them.
func (c *Client) SearchApplications(ctx context.Context, search api.ApplicationSearch) (api.ApplicationMatches, error) {
	query := url.Values{}
	setText(query, "q", search.Text)
	setText(query, "state", string(search.State))
	setText(query, "account", search.Account)
	setText(query, "sort", search.Sort)
	setNumber(query, "after", search.After)
	setNumber(query, "limit", search.Limit)
	return get[api.ApplicationMatches](ctx, c, withQuery("/applications/search", query))
}
