package client

import (
	"context"
	"net/url"

	"github.com/gridbroker/gridbroker/broker/api"
)

// AddAccount opens an account with no credits. Only an admin may.
func (c *Client) AddAccount(ctx context.Context, account api.NewAccount) (api.Account, error) {
	return post[api.Account](ctx, c, "/accounts", account)
}

// Accounts lists all accounts for an admin, and its own for an account.
func (c *Client) Accounts(ctx context.Context) ([]api.Account, error) {
	return get[[]api.Account](ctx, c, "/accounts")
}

// Grant issues new credits to an account. Only an admin may. Sent twice, it issues them twice.
func (c *Client) Grant(ctx context.Context, account string, grant api.Grant) (api.Account, error) {
	return post[api.Account](ctx, c, "/accounts/"+segment(account)+"/grants", grant)
}

// SetAllowance has an account refilled from now on. Only an admin may.
func (c *Client) SetAllowance(ctx context.Context, account string, allowance api.Allowance) (api.Account, error) {
	return post[api.Account](ctx, c, "/accounts/"+segment(account)+"/allowance", allowance)
}

// StatementQuery picks a page of a statement. The zero value is the first.
type StatementQuery struct {
	// After is the Next of the page before.
	After int64
	// Limit is the most entries that the page may hold. Zero is the broker's default.
	Limit       int
	NewestFirst bool
	// Application and Days keep only the entries of one application, and of some days.
	Application string
	api.Days
}

// Statement gives a page of the movements of an account's money.
func (c *Client) Statement(ctx context.Context, account string, pick StatementQuery) (api.StatementPage, error) {
	query := url.Values{}
	setNumber(query, "after", pick.After)
	setNumber(query, "limit", pick.Limit)
	setSwitch(query, "newest_first", pick.NewestFirst)
	setText(query, "application", pick.Application)
	setDays(query, pick.Days)
	return get[api.StatementPage](ctx, c, withQuery("/accounts/"+segment(account)+"/statement", query))
}

// WholeStatement joins all the pages of a statement.
func (c *Client) WholeStatement(ctx context.Context, account string, pick StatementQuery) (api.StatementPage, error) {
	const largestPage = 1000
	whole := api.StatementPage{Entries: []api.Entry{}}
	for pick.Limit = largestPage; ; {
		page, err := c.Statement(ctx, account, pick)
		whole.Account, whole.Entries, pick.After = page.Account, append(whole.Entries, page.Entries...), page.Next
		if err != nil || page.Next == 0 {
			return whole, err
		}
	}
}

func setDays(query url.Values, days api.Days) {
	setText(query, "from", string(days.From))
	setText(query, "to", string(days.To))
}

// Spending adds up what accounts have been charged: all of them for an admin, and its own for an account.
func (c *Client) Spending(ctx context.Context, pick api.SpendingQuery) (api.Spending, error) {
	query := url.Values{}
	setText(query, "account", pick.Account)
	setDays(query, pick.Days)
	setText(query, "per", string(pick.Per))
	setSwitch(query, "by_site", pick.BySite)
	setText(query, "sort", string(pick.Sort))
	return get[api.Spending](ctx, c, withQuery("/spending", query))
}

// Revenue adds up what an account has earned from each cluster that it owns.
func (c *Client) Revenue(ctx context.Context, account string) ([]api.Revenue, error) {
	return get[[]api.Revenue](ctx, c, "/accounts/"+segment(account)+"/revenue")
}

// Quota gives an account's quota, and its use of it.
func (c *Client) Quota(ctx context.Context, account string) (api.QuotaUse, error) {
	return get[api.QuotaUse](ctx, c, "/accounts/"+segment(account)+"/quota")
}

// Quotas is Quota for every account that the caller may see, or for the named one. Unlike Quota, it may answer from a recent measure.
func (c *Client) Quotas(ctx context.Context, account string) ([]api.QuotaUse, error) {
	query := url.Values{}
	setText(query, "account", account)
	return get[[]api.QuotaUse](ctx, c, withQuery("/quotas", query))
}

// SetQuota changes an account's quota. Only an admin may.
func (c *Client) SetQuota(ctx context.Context, account string, change api.QuotaChange) (api.QuotaUse, error) {
	return postRepeatable[api.QuotaUse](ctx, c, "/accounts/"+segment(account)+"/quota", change)
}
