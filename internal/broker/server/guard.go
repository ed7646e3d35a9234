package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// audience says who may use a route. The zero value admits only admins, so a route that omits it is safe.
type audience int

const (
	admins audience = iota
	// users are accounts and admins.
	users
	agents
	anyToken
	public
)

func (a audience) roles() []api.Role {
	return [][]api.Role{
		admins: {api.RoleAdmin}, users: {api.RoleAccount, api.RoleAdmin}, agents: {api.RoleSite},
		anyToken: {api.RoleAccount, api.RoleSite, api.RoleAdmin}, public: nil,
	}[a]
}

type callerKey struct{}

// As treats every request as the caller's, and asks for no token. Use it only where nobody else can connect.
func As(caller api.Caller, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	})
}

func callerOf(ctx context.Context) api.Caller {
	caller, _ := ctx.Value(callerKey{}).(api.Caller)
	return caller
}

func isAdmin(ctx context.Context) bool { return callerOf(ctx).Role == api.RoleAdmin }

// accountOf gives the account that a user spends from.
func accountOf(ctx context.Context) market.Account { return accountOfCaller(callerOf(ctx)) }

func accountOfCaller(caller api.Caller) market.Account {
	if caller.Role == api.RoleAdmin {
		return core.Owner
	}
	return market.Account(caller.Name)
}

// maySee reports whether the caller may see an account and its applications.
func maySee(ctx context.Context, account market.Account) bool {
	return isAdmin(ctx) || accountOf(ctx) == account
}

// guard refuses a request by its headers alone, before any of its body is read. It has a large one wait its turn.
func (s *server) guard(r route) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		request, response := humago.Unwrap(ctx)
		caller, err := s.identify(request, r.audience)
		if err == nil {
			err = s.rates.Request(time.Now(), caller, r.rate)
		}
		if err == nil && units.Bytes(request.ContentLength) > r.maxBody {
			err = tooLarge(r.maxBody)
		}
		serve := func() { next(huma.WithValue(ctx, callerKey{}, caller)) }
		switch {
		case err != nil:
		case r.takesTurns:
			err = s.turns.take(request, accountOfCaller(caller), r.maxBody, serve)
		default:
			serve()
		}
		if err != nil {
			s.refusal(r, err).write(response)
		}
	}
}

func (s *server) identify(request *http.Request, allowed audience) (caller api.Caller, err error) {
	if allowed == public {
		return caller, nil
	}
	caller = callerOf(request.Context())
	if caller.Role == "" {
		scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			secret = ""
		}
		caller, err = s.Tokens.Identify(strings.TrimSpace(secret))
		if err == access.ErrUnknown {
			err = cmp.Or(s.rates.FailedLogin(time.Now(), request.RemoteAddr), err)
		}
	}
	if err == nil && !slices.Contains(allowed.roles(), caller.Role) {
		err = refuse(api.CodeForbidden, "this needs a token with the role %s, and this one has the role %s", allowed.roles()[0], caller.Role)
	}
	return caller, err
}
