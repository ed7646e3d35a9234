package server

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
)

func (s *server) routeTokens() {
	handle(s, route{pattern: "POST /v1/tokens", id: "create-token", summary: "Issue a token; its secret is shown only here"}, s.createToken)
	handle(s, route{pattern: "GET /v1/tokens", id: "list-tokens", summary: "List tokens"},
		func(context.Context, *struct{}) ([]api.Token, error) { return s.Tokens.List(), nil })
	handle(s, route{pattern: "DELETE /v1/tokens/{id}", id: "revoke-token", summary: "Revoke a token"},
		func(ctx context.Context, path *tokenPath) (api.Token, error) { return s.Tokens.Revoke(ctx, path.ID) })
	handle(s, route{pattern: "GET /v1/caller", id: "caller", summary: "Say whose token this is", audience: anyToken},
		func(ctx context.Context, _ *struct{}) (api.Caller, error) { return callerOf(ctx), nil })
}

type tokenPath struct {
	ID string `path:"id"`
}

func (s *server) createToken(ctx context.Context, request *body[api.Caller]) (api.IssuedToken, error) {
	if err := s.checkHolder(ctx, request.Body); err != nil {
		return api.IssuedToken{}, err
	}
	return s.Tokens.Issue(ctx, request.Body, access.NewSecret())
}

func (s *server) checkHolder(ctx context.Context, holder api.Caller) error {
	if holder == (api.Caller{Role: api.RoleAdmin}) {
		return nil
	}
	if holder.Role != api.RoleAccount && holder.Role != api.RoleSite {
		return refuse(api.CodeInvalid, "a token is for an admin, with no name, or for an account or a site, with one")
	}
	if err := sites.CheckName(holder.Name); err != nil {
		return refuse(api.CodeInvalid, "%s %.64q: %v", holder.Role, holder.Name, err)
	}
	if holder.Role == api.RoleSite {
		return nil
	}
	if market.Account(holder.Name) == core.Owner {
		return refuse(api.CodeInvalid, "the account %s has no limit, so only an admin's token may use it", core.Owner)
	}
	_, err := s.Engine.Account(ctx, market.Account(holder.Name))
	return err
}
