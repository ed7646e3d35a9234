package server

import (
	"io"
	"net/http"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

const (
	// ClientTimeout is the longest that a client may take to send its headers, or may stall in a body.
	ClientTimeout = 10 * time.Second
	// minBytesPerSecond is the lowest average rate of a body, after an allowance of ClientTimeout.
	minBytesPerSecond = 4 * units.KiB
	// writeTimeout is the longest that a client may leave an answer unread.
	writeTimeout = time.Minute
)

// Paced cuts off clients that are too slow, without limiting how long a large transfer may take.
func Paced(handler http.Handler, timeout time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		connection := http.NewResponseController(w)
		if r.ContentLength != 0 {
			body := &pacedBody{ReadCloser: r.Body, connection: connection, timeout: timeout, allowance: timeout}
			// Set a deadline now: net/http drains the body of a refused request without calling pacedBody.Read.
			_ = connection.SetReadDeadline(time.Now().Add(timeout))
			r.Body = body
		}
		handler.ServeHTTP(&pacedWriter{w, connection}, r)
	})
}

type pacedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	// allowance is how long the client may still keep the server waiting. Each byte adds to it, up to timeout.
	timeout, allowance time.Duration
}

func (b *pacedBody) Read(buffer []byte) (int, error) {
	began := time.Now()
	_ = b.connection.SetReadDeadline(began.Add(b.allowance))
	count, err := b.ReadCloser.Read(buffer)
	b.allowance = min(b.allowance-time.Since(began)+time.Duration(count)*time.Second/time.Duration(minBytesPerSecond), b.timeout)
	if err == io.EOF {
		// A deadline that passed later would cancel the request.
		_ = b.connection.SetReadDeadline(time.Time{})
	}
	return count, err
}

type pacedWriter struct {
	http.ResponseWriter
	connection *http.ResponseController
}

func (w *pacedWriter) Write(text []byte) (int, error) {
	_ = w.connection.SetWriteDeadline(time.Now().Add(writeTimeout + time.Duration(len(text))*time.Second/time.Duration(minBytesPerSecond)))
	return w.ResponseWriter.Write(text)
}

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Guarded serves a handler to a network, with limits on headers and on slow or idle clients.
func Guarded(handler http.Handler) *http.Server {
	return &http.Server{Handler: Paced(handler, ClientTimeout), ReadHeaderTimeout: ClientTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10}
}
