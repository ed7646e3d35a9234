package client

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

// Options says how to reach a broker.
type Options struct {
	// URL is the broker's address, without /v1.
	URL string
	// Token is the secret of an account's token, or an admin's.
	Token string
	// HTTP carries the requests. Nil is http.DefaultClient. No redirect is followed.
	HTTP *http.Client
}

// Client talks to one broker. It is safe for concurrent use.
type Client struct {
	endpoint remote.Endpoint
}

// New makes a client. It sends nothing yet.
func New(options Options) *Client {
	return &Client{remote.Endpoint{
		URL:   strings.TrimRight(options.URL, "/"),
		Token: options.Token,
		HTTP:  cmp.Or(options.HTTP, http.DefaultClient),
	}}
}

// Health succeeds if the broker leads and its store works. It needs no token.
func (c *Client) Health(ctx context.Context) (api.Health, error) {
	return get[api.Health](ctx, c, "/health")
}

// Backup streams an archive of the broker's state to an admin. The caller must close it.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.endpoint.Download(ctx, "/backup")
}

func get[Answer any](ctx context.Context, c *Client, path string) (Answer, error) {
	return remote.Get[Answer](ctx, c.endpoint, path)
}

// post is for a request that must not arrive twice.
func post[Answer any](ctx context.Context, c *Client, path string, document any) (Answer, error) {
	return remote.Call[Answer](ctx, c.endpoint, remote.Request{Method: http.MethodPost, Path: path, Document: document})
}

func postRepeatable[Answer any](ctx context.Context, c *Client, path string, document any) (Answer, error) {
	return remote.Call[Answer](ctx, c.endpoint, remote.Request{Method: http.MethodPost, Path: path, Document: document, Repeatable: true})
}
