package sshsite

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/gridbroker/gridbroker/internal/transport/overssh"
)

// The program at the site is the client. It asks at nextPath for an agent to run, again and again. Each agent then
// has the API under a prefix of its own, and posts to endedPath there if it fails.
const nextPath, endedPath = "/next", "/ended"

// order has the program at the site run an agent.
type order struct {
	Agent
	Prefix string `json:"prefix"`
}

// Connection is one login at a site, which carries the agents of any number of grids.
type Connection struct {
	host   string
	routes *http.ServeMux
	orders chan order
	count  atomic.Int64
	// err is set when ended is closed.
	ended chan struct{}
	err   error
}

// Connect logs in. The connection lasts until it is cut, or ctx ends.
func Connect(ctx context.Context, host overssh.Host, executable string) (*Connection, error) {
	session, err := begin(ctx, host, executable, Request{Serve: true})
	if err != nil {
		return nil, err
	}
	c := &Connection{host: host.Name, routes: http.NewServeMux(), orders: make(chan order), ended: make(chan struct{})}
	c.routes.HandleFunc("/v1"+nextPath, func(w http.ResponseWriter, r *http.Request) {
		select {
		case next := <-c.orders:
			_ = json.NewEncoder(w).Encode(next) // If this fails, the connection ends.
		case <-r.Context().Done():
		}
	})
	go func() {
		defer close(c.ended)
		overssh.Serve(ctx, session, c.routes)
		c.err = session.Explain(io.EOF)
	}()
	return c, nil
}

// HasEnded reports whether another login is needed.
func (c *Connection) HasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// Run runs an agent at the site, and serves its requests, until it or the connection ends. It gives the reason.
func (c *Connection) Run(agent Agent, api http.Handler) error {
	prefix, failed := "/"+strconv.FormatInt(c.count.Add(1), 10), make(chan string, 1)
	c.routes.Handle(prefix+"/", http.StripPrefix(prefix, api))
	c.routes.HandleFunc(prefix+"/v1"+endedPath, func(w http.ResponseWriter, r *http.Request) {
		var reason string
		_ = json.NewDecoder(io.LimitReader(r.Body, 1<<16)).Decode(&reason) // It has ended all the same.
		select {
		case failed <- reason:
		default:
		}
		fmt.Fprint(w, "{}")
	})
	select {
	case c.orders <- order{agent, prefix}:
	case <-c.ended:
	}
	select {
	case reason := <-failed:
		return fmt.Errorf("ssh %s: %s", c.host, reason)
	case <-c.ended:
		return c.err
	}
}
