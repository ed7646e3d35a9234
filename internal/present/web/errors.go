package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

func invalid(format string, args ...any) error {
	return &api.Error{Code: api.CodeInvalid, Message: fmt.Sprintf(format, args...)}
}

func notFound(what string) error {
	return &api.Error{Code: api.CodeNotFound, Message: "there is no such " + what}
}

func statusOf(err error) int {
	if refusal, known := errors.AsType[*api.Error](err); known {
		return remote.StatusOf(refusal.Code)
	}
	return http.StatusInternalServerError
}

// showNoSuchPage answers what no other page does. A slash at the end is forgiven.
func showNoSuchPage(v *pageRequest) error {
	trimmed := url.URL{Path: strings.TrimRight(v.URL.Path, "/"), RawQuery: v.URL.RawQuery}
	if v.Method == http.MethodGet && trimmed.Path != v.URL.Path && ownPath.MatchString(trimmed.String()) {
		return v.redirect(trimmed.String())
	}
	return notFound("page")
}

// pageBefore is where a visitor goes on from, if this request comes to nothing.
func (v *pageRequest) pageBefore() string {
	if id := v.PathValue("id"); id != "" {
		return applicationPath(id)
	}
	if strings.HasPrefix(v.URL.Path, "/quote") {
		return "/quote"
	}
	return "/"
}

func (v *pageRequest) fail(err error) {
	status := statusOf(err)
	unseen := status == http.StatusNotFound || status == http.StatusForbidden
	returning := v.session.returning.Load()
	switch {
	case status == http.StatusUnauthorized:
		v.dashboard.sessions.end(v.session)
		v.askToLogIn(tokenRevoked)
	case unseen && returning != nil && *returning == v.URL.RequestURI():
		// The page was that of whoever was logged in before.
		_ = v.redirect("/")
	default:
		page := struct {
			Message, Back string
			Unseen        bool
		}{err.Error(), v.pageBefore(), unseen}
		if page.Back == v.URL.EscapedPath() && v.Method == http.MethodGet {
			page.Back = "/"
		}
		_ = v.showAs(status, "error", "", http.StatusText(status), page)
	}
}
