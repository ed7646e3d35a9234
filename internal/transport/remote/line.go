package remote

import (
	"context"
	"fmt"
	"net/http"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Line is the way through a broker to the other end of a session.
type Line struct {
	Endpoint Endpoint
	// Path is that of the session.
	Path string
}

// Put passes on a message for the other end.
func (l Line) Put(ctx context.Context, message api.SessionMessage) error {
	_, err := Call[struct{}](ctx, l.Endpoint, Request{Method: http.MethodPut, Path: l.Path + "/message", Document: message, Repeatable: true})
	return err
}

// Await gives the other end's message once its version is above after, or a zero message if that takes long.
func (l Line) Await(ctx context.Context, after int64) (api.SessionMessage, error) {
	return Get[api.SessionMessage](ctx, l.Endpoint, fmt.Sprint(l.Path, "/message?after=", after))
}
