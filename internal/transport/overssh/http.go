package overssh

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// HTTP/2 lets reports and transfers share the one connection, and its pings tell when that is dead.
func settings() (*http.Protocols, *http.HTTP2Config) {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	return protocols, &http.HTTP2Config{
		SendPingTimeout: 15 * time.Second, PingTimeout: 30 * time.Second, MaxReadFrameSize: 256 << 10,
		MaxReceiveBufferPerConnection: 4<<20 - 1, MaxReceiveBufferPerStream: 4<<20 - 1,
	}
}

// Serve answers the requests that come over a connection, until that or ctx ends.
func Serve(ctx context.Context, conn net.Conn, handler http.Handler) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	server.Protocols, server.HTTP2 = settings()
	// Reading fails once the connection is closed, which also ends its requests.
	defer conn.Close()
	_ = server.Serve(&singleListener{ctx: ctx, conn: watched{conn, end}})
}

// Client sends requests over a connection. It calls ended when that has.
func Client(conn net.Conn, ended func()) *http.Client {
	var dialled atomic.Bool
	transport := &http.Transport{MaxConnsPerHost: 1, DialContext: func(context.Context, string, string) (net.Conn, error) {
		if dialled.Swap(true) {
			return nil, net.ErrClosed
		}
		return watched{conn, ended}, nil
	}}
	transport.Protocols, transport.HTTP2 = settings()
	transport.HTTP2.StrictMaxConcurrentRequests = true
	return &http.Client{Transport: transport}
}

// watched tells when a connection is given up. Its owner does the closing.
type watched struct {
	net.Conn
	ended func()
}

func (w watched) Close() error {
	w.ended()
	return nil
}

// singleListener is the listener of one connection.
type singleListener struct {
	ctx      context.Context
	conn     net.Conn
	accepted bool
}

func (s *singleListener) Accept() (net.Conn, error) {
	if !s.accepted {
		s.accepted = true
		return s.conn, nil
	}
	<-s.ctx.Done()
	return nil, net.ErrClosed
}

func (s *singleListener) Close() error   { return nil }
func (s *singleListener) Addr() net.Addr { return s.conn.LocalAddr() }
