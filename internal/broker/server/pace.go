package server

import (
	"io"
	"net/http"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

const (
	// Patience is the longest that a client may take over its headers, or stall in a body.
	Patience = 10 * time.Second
	// slowestBody is what a body must bring each second, on average, beyond Patience.
	slowestBody = 4 * units.KiB
	// readerPatience is the longest that a client may leave an answer unread.
	readerPatience = time.Minute
)

// Paced cuts off clients that are too slow, without limiting how long a large transfer may take.
func Paced(handler http.Handler, patience time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		connection := http.NewResponseController(w)
		if r.ContentLength != 0 {
			body := &pacedBody{ReadCloser: r.Body, connection: connection, patience: patience, credit: patience}
			// A refused body is drained with no Read of ours.
			_ = connection.SetReadDeadline(time.Now().Add(patience))
			r.Body = body
		}
		handler.ServeHTTP(&pacedWriter{w, connection}, r)
	})
}

type pacedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	// credit is how long the client may still keep us waiting. Bytes earn more, up to patience.
	patience, credit time.Duration
}

func (b *pacedBody) Read(buffer []byte) (int, error) {
	began := time.Now()
	_ = b.connection.SetReadDeadline(began.Add(b.credit))
	count, err := b.ReadCloser.Read(buffer)
	b.credit = min(b.credit-time.Since(began)+time.Duration(count)*time.Second/time.Duration(slowestBody), b.patience)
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
	_ = w.connection.SetWriteDeadline(time.Now().Add(readerPatience + time.Duration(len(text))*time.Second/time.Duration(slowestBody)))
	return w.ResponseWriter.Write(text)
}

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Guarded serves a handler to a network, with limits on headers and on slow or idle clients.
func Guarded(handler http.Handler) *http.Server {
	return &http.Server{Handler: Paced(handler, Patience), ReadHeaderTimeout: Patience, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10}
}
