package web

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

const (
	sessionLifetime = 12 * time.Hour
	// sessionsPerToken bounds the memory that one user can take. The oldest goes first.
	sessionsPerToken = 10
	maxFormSize      = 64 << 10
)

// session is a login. Its cookie holds a random id and not the token, so a stolen cookie is useless once the
// session ends.
type session struct {
	id, token, csrfToken string
	began                time.Time
	sessionDrafts
}

func (s *session) checkCSRFToken(proof string) error {
	if subtle.ConstantTimeCompare([]byte(proof), []byte(s.csrfToken)) != 1 {
		return &api.Error{Code: api.CodeForbidden, Message: "this form is not from the page that you have open; load the page again"}
	}
	return nil
}

type sessions struct {
	mutex sync.Mutex
	// all is in order of age.
	all []*session
}

// cookieName has the port in it, since browsers share cookies among a host's ports.
func cookieName(r *http.Request) string {
	return "gridbroker" + (&url.URL{Host: r.Host}).Port()
}

func (s *sessions) of(r *http.Request) *session {
	cookie, err := r.Cookie(cookieName(r))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.all = slices.DeleteFunc(s.all, func(old *session) bool { return time.Since(old.began) > sessionLifetime })
	for _, live := range s.all {
		if err == nil && subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(live.id)) == 1 {
			return live
		}
	}
	return nil
}

func (s *sessions) begin(token string) *session {
	fresh := &session{id: rand.Text(), token: token, csrfToken: rand.Text(), began: time.Now()}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if own := slices.DeleteFunc(slices.Clone(s.all), func(other *session) bool { return other.token != token }); len(own) >= sessionsPerToken {
		s.all = slices.DeleteFunc(s.all, func(other *session) bool { return other == own[0] })
	}
	s.all = append(s.all, fresh)
	return fresh
}

func (s *sessions) end(ended *session) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.all = slices.DeleteFunc(s.all, func(other *session) bool { return other == ended })
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

// ownPath matches a path of the dashboard, and nothing that a browser takes for another host.
var ownPath = regexp.MustCompile(`^/[a-z][\w/.%?=&@:+-]*$`)

func (d *dashboard) showLogin(w http.ResponseWriter, r *http.Request, status int, problem string) {
	page := struct{ Next, Problem string }{r.FormValue("next"), problem}
	_ = d.render(w, status, "login", frame{Title: "Log in", Page: page})
}

func (d *dashboard) logIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormSize)
	v := &pageRequest{Request: r, dashboard: d, session: &session{token: strings.TrimSpace(r.PostFormValue("token"))}, done: func() {}}
	err := invalid("paste a token")
	if v.session.token != "" {
		err = v.connect(false)
	}
	v.done()
	if err == nil && v.caller.Role == api.RoleSite {
		err = &api.Error{Code: api.CodeForbidden, Message: "that is the token of a site's agent; log in with that of an account, such as the site's owner"}
	}
	if err != nil {
		d.showLogin(w, r, statusOf(err), err.Error())
		return
	}
	setCookie(w, r, d.sessions.begin(v.session.token).id, sessionLifetime)
	http.Redirect(w, r, cmp.Or(ownPath.FindString(r.FormValue("next")), "/"), http.StatusSeeOther)
}

func (d *dashboard) logOut(v *pageRequest) error {
	d.sessions.end(v.session)
	setCookie(v.w, v.Request, "", -time.Second)
	return v.redirect("/login")
}
