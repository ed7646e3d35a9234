package daemon

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/gridbroker/gridbroker/internal/broker/server"
	"github.com/gridbroker/gridbroker/internal/run/instance"
)

// frontend is the broker's TCP port. It stays open while the leader changes, and only its handler is replaced.
type frontend struct {
	server  *http.Server
	handler atomic.Pointer[http.Handler]
	// announce tells the operator of the address, once.
	announce func()
}

func openFrontend(options Options) (*frontend, error) {
	secure, err := tlsConfig(options)
	if err != nil {
		return nil, err
	}
	address, err := net.ResolveTCPAddr("tcp", options.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT: %w", err)
	}
	if secure == nil && !options.Insecure && !address.IP.IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address, so tokens would cross the network as plain text; pass --tls-cert and --tls-key, or --insecure", options.Listen)
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, err
	}
	url := "http://" + listener.Addr().String()
	if secure != nil {
		url, listener = "https://"+listener.Addr().String(), tls.NewListener(listener, secure)
	}
	f := &frontend{announce: sync.OnceFunc(func() { options.Listening(url) })}
	f.serve(server.Standby("this broker is starting, or stands by"))
	f.server = server.Guarded(f)
	f.server.ErrorLog = log.New(options.Log, "", 0)
	go f.server.Serve(listener)
	return f, nil
}

func tlsConfig(options Options) (*tls.Config, error) {
	if options.TLSCert == "" && options.TLSKey == "" {
		return nil, nil
	}
	if options.TLSCert == "" || options.TLSKey == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(options.TLSCert, options.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("reading %s and %s: %w", options.TLSCert, options.TLSKey, err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

func (f *frontend) serve(handler http.Handler) { f.handler.Store(&handler) }

func (f *frontend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(*f.handler.Load()).ServeHTTP(w, r)
}

func (f *frontend) close() { instance.Drain(f.server) }
