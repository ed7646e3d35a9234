package client

import (
	"context"
	"net/http"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

// Caller says whose token the client holds.
func (c *Client) Caller(ctx context.Context) (api.Caller, error) {
	return get[api.Caller](ctx, c, "/caller")
}

// CreateToken makes a token. Its secret cannot be had again. Only an admin may manage tokens.
func (c *Client) CreateToken(ctx context.Context, holder api.Caller) (api.IssuedToken, error) {
	return post[api.IssuedToken](ctx, c, "/tokens", holder)
}

// Tokens lists the tokens, revoked ones too.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return get[[]api.Token](ctx, c, "/tokens")
}

// RevokeToken ends a token for good.
func (c *Client) RevokeToken(ctx context.Context, id string) (api.Token, error) {
	return remote.Call[api.Token](ctx, c.endpoint, remote.Request{Method: http.MethodDelete, Path: "/tokens/" + segment(id), Repeatable: true})
}
