package instance

import (
	"context"
	"net"
	"net/http"

	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/present/web"
)

// WithDashboard serves the API at its own paths, and the dashboard at all others, until ctx ends.
func (i *Instance) WithDashboard(ctx context.Context) http.Handler {
	inner, listener := &http.Server{Handler: i.API}, &pipeListener{ctx: ctx, conns: make(chan net.Conn)}
	go inner.Serve(listener)
	context.AfterFunc(ctx, func() { inner.Close() })
	inProcess := &http.Client{Transport: &http.Transport{DialContext: listener.dial}}
	mux := http.NewServeMux()
	for _, pattern := range []string{"/v1/", "/metrics", "/openapi.json", "/openapi.yaml"} {
		mux.Handle(pattern, i.API)
	}
	mux.Handle("/", web.New(web.Options{Connect: func(_ context.Context, token string, _ bool) (*client.Client, func(), error) {
		return client.New(client.Options{URL: "http://broker", Token: token, HTTP: inProcess}), func() {}, nil
	}}))
	return mux
}

// pipeListener makes connections within this process.
type pipeListener struct {
	ctx   context.Context
	conns chan net.Conn
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error   { return nil }
func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "unix", Name: "dashboard"} }
