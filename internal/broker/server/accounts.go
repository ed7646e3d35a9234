package server

import (
	"context"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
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

type statementRequest struct {
	AccountPath
	Page
	Order
}

func (s *server) statement(ctx context.Context, request *statementRequest) (api.StatementPage, error) {
	if !maySee(ctx, request.Name) {
		return api.StatementPage{}, core.NoAccount(request.Name)
	}
	return s.Engine.Statement(ctx, request.Name, request.After, request.Limit, request.NewestFirst)
}

func (s *server) revenue(ctx context.Context, request *AccountPath) ([]api.Revenue, error) {
	if !maySee(ctx, request.Name) {
		return nil, core.NoAccount(request.Name)
	}
	return s.Engine.Store.Revenue(ctx, request.Name)
}
