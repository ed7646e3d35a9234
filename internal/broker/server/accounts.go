package server

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/market"
)

func (s *server) routeAccounts() {
	handle(s, route{pattern: "POST /v1/accounts", id: "add-account", summary: "Open an account"}, s.addAccount)
	handle(s, route{pattern: "POST /v1/accounts/{name}/grants", id: "grant", summary: "Issue credits to an account"}, s.grant)
	handle(s, route{pattern: "POST /v1/accounts/{name}/allowance", id: "set-allowance", summary: "Have an account refilled"}, s.setAllowance)
	handle(s, route{pattern: "POST /v1/accounts/{name}/quota", id: "set-quota", summary: "Change an account's quotas"}, s.setQuota)
	handle(s, route{pattern: "GET /v1/accounts/{name}/quota", id: "quota", summary: "Show an account's quotas, and its use of them", audience: users}, s.quota)
	handle(s, route{pattern: "GET /v1/accounts", id: "list-accounts", summary: "List accounts", audience: users}, s.listAccounts)
	handle(s, route{pattern: "GET /v1/accounts/{name}/statement", id: "statement", summary: "List an account's ledger entries", audience: users}, s.statement)
	handle(s, route{pattern: "GET /v1/accounts/{name}/revenue", id: "revenue", summary: "Add up what an account's sites have earned", audience: users}, s.revenue)
	handle(s, route{pattern: "GET /v1/spending", id: "spending", summary: "Add up charges by account and period", audience: users}, s.spending)
	handle(s, route{pattern: "GET /v1/quotas", id: "list-quotas", summary: "List the accounts' quotas, and their use as last measured", audience: users}, s.listQuotas)
}

// AccountPath names an account in a route.
type AccountPath struct {
	Name market.Account `path:"name"`
}

func (s *server) addAccount(ctx context.Context, request *body[api.NewAccount]) (api.Account, error) {
	return s.Engine.OpenAccount(ctx, market.Account(request.Body.Name))
}

type grantRequest struct {
	AccountPath
	Body api.Grant
}

func (s *server) grant(ctx context.Context, request *grantRequest) (api.Account, error) {
	return s.Engine.Grant(ctx, request.Name, request.Body.Amount)
}

type allowanceRequest struct {
	AccountPath
	Body api.Allowance
}

func (s *server) setAllowance(ctx context.Context, request *allowanceRequest) (api.Account, error) {
	return s.Engine.SetAllowance(ctx, request.Name, request.Body)
}

type quotaRequest struct {
	AccountPath
	Body api.QuotaChange
}

func (s *server) setQuota(ctx context.Context, request *quotaRequest) (api.QuotaUse, error) {
	return s.Engine.SetQuota(ctx, request.Name, request.Body)
}

func (s *server) quota(ctx context.Context, request *AccountPath) (api.QuotaUse, error) {
	if !maySee(ctx, request.Name) {
		return api.QuotaUse{}, core.NoAccount(request.Name)
	}
	return s.Engine.QuotaUse(ctx, request.Name)
}

func (s *server) listAccounts(ctx context.Context, _ *struct{}) ([]api.Account, error) {
	accounts, err := s.Engine.Accounts(ctx)
	return slices.DeleteFunc(accounts, func(account api.Account) bool { return !maySee(ctx, market.Account(account.Name)) }), err
}

// DayRange keeps what happened on some days.
type DayRange struct {
	From api.Date `query:"from" doc:"The first day, as 2027-01-31, in the broker's time zone."`
	To   api.Date `query:"to" doc:"The last day."`
}

type statementRequest struct {
	AccountPath
	Page
	Order
	DayRange
	Application string `query:"application" doc:"Keep only the entries of this application."`
}

func (s *server) statement(ctx context.Context, request *statementRequest) (api.StatementPage, error) {
	if !maySee(ctx, request.Name) {
		return api.StatementPage{}, core.NoAccount(request.Name)
	}
	application, err := strconv.ParseInt(request.Application, 10, 64)
	if request.Application != "" && (err != nil || application < 1) {
		return api.StatementPage{}, refuse(api.CodeInvalid, "%.40q is not the ID of an application; an ID is a number, such as 7", request.Application)
	}
	return s.Engine.Statement(ctx, store.StatementQuery{
		Account: request.Name, After: request.After, Limit: request.Limit, NewestFirst: request.NewestFirst,
		Application: core.ApplicationID(application), Days: api.Days(request.DayRange),
	})
}

func (s *server) revenue(ctx context.Context, request *AccountPath) ([]api.Revenue, error) {
	if !maySee(ctx, request.Name) {
		return nil, core.NoAccount(request.Name)
	}
	return s.Engine.Store.Revenue(ctx, request.Name)
}

// AccountFilter keeps one account's part of an answer.
type AccountFilter struct {
	Account market.Account `query:"account" doc:"For an admin: keep only this account."`
}

// chosenAccount checks the account that a query names. With none, it gives the caller's own, or none for an admin.
func (s *server) chosenAccount(ctx context.Context, name market.Account) (market.Account, error) {
	switch {
	case name == "" && isAdmin(ctx):
		return "", nil
	case name == "" || name == accountOf(ctx):
		return accountOf(ctx), nil
	case !isAdmin(ctx):
		return "", core.NoAccount(name)
	}
	_, err := s.Engine.Account(ctx, name)
	return name, err
}

type spendingRequest struct {
	AccountFilter
	DayRange
	Per    api.Interval      `query:"per" doc:"day, week or month. Without it, the whole range is one period."`
	BySite bool              `query:"by_site" doc:"Give each site a row of its own."`
	Sort   api.SpendingOrder `query:"sort" doc:"period (the latest first), account or credits (the most first)."`
}

func (s *server) spending(ctx context.Context, r *spendingRequest) (api.Spending, error) {
	account, err := s.chosenAccount(ctx, r.Account)
	query := api.SpendingQuery{Account: string(account), Days: api.Days(r.DayRange), Per: r.Per, BySite: r.BySite, Sort: r.Sort}
	if err := cmp.Or(err, query.Check()); err != nil {
		return api.Spending{}, err
	}
	return s.Engine.Store.Spending(ctx, query, time.Local)
}

func (s *server) listQuotas(ctx context.Context, request *AccountFilter) ([]api.QuotaUse, error) {
	account, err := s.chosenAccount(ctx, request.Account)
	if err != nil {
		return nil, err
	}
	return s.Engine.RecentQuotaUse(ctx, account)
}
