package web

import "sync/atomic"

type sessionDrafts struct {
	// draft is the application that was uploaded last.
	draft atomic.Pointer[draft]
}
