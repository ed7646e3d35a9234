package web

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// loginReason says why the visitor is asked to log in. The template has a sentence for each.
type loginReason string

const (
	firstVisit   loginReason = ""
	loginEnded   loginReason = "ended"
	tokenRevoked loginReason = "revoked"
	loggedOut    loginReason = "out"
)

type loginPage struct {
	Why loginReason
	// Next is the page to go on to.
	Next    string
	Problem string
	// Unsent is a form that came with no login. It goes on to Next after the login.
	Unsent *unsentForm
}

// ownPath matches a path of the dashboard, and nothing that a browser takes for another host.
var ownPath = regexp.MustCompile(`^/[a-z][\w/.%?=&@:+~*,-]*$`)

func whyNoSession(r *http.Request) loginReason {
	if _, err := r.Cookie(cookieName(r)); err == nil {
		return loginEnded
	}
	return firstVisit
}

func (v *pageRequest) askToLogIn(why loginReason) {
	if v.Method == http.MethodPost && v.URL.Path != "/logout" {
		v.dashboard.renderLogin(v.w, http.StatusUnauthorized, loginPage{Why: why, Next: v.URL.RequestURI(), Unsent: readUnsentForm(v.w, v.Request)})
		return
	}
	query := url.Values{}
	if v.Method == http.MethodGet && v.URL.Path != "/" {
		query.Set("next", v.URL.RequestURI())
	}
	if why != firstVisit {
		query.Set("why", string(why))
	}
	_ = v.redirect((&url.URL{Path: "/login", RawQuery: query.Encode()}).String())
}

func (d *dashboard) showLogin(w http.ResponseWriter, r *http.Request) {
	d.renderLogin(w, http.StatusOK, loginPage{Why: loginReason(r.FormValue("why")), Next: r.FormValue("next")})
}

func (d *dashboard) renderLogin(w http.ResponseWriter, status int, page loginPage) {
	_ = d.render(w, status, "login", frame{Title: "Log in", Page: page})
}

func (d *dashboard) logIn(w http.ResponseWriter, r *http.Request) {
	form := readUnsentForm(w, r)
	page := loginPage{Next: form.login.Get("next")}
	if form.login.Has("unsent") {
		page.Unsent = form
	}
	token := strings.TrimSpace(form.login.Get("token"))
	if err := d.checkToken(r, token); err != nil {
		page.Problem = err.Error()
		d.renderLogin(w, statusOf(err), page)
		return
	}
	if former := d.sessions.of(r); former != nil {
		d.sessions.end(former)
	}
	session := d.sessions.begin(token)
	setCookie(w, r, session.id, cookieLifetime)
	next := cmp.Or(ownPath.FindString(page.Next), "/")
	if page.Unsent != nil && next != "/" {
		// The browser sends the form on as it is. It has no proof, so the visitor is asked to confirm it.
		http.Redirect(w, r, next, http.StatusTemporaryRedirect)
		return
	}
	session.returning.Store(&next)
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (d *dashboard) checkToken(r *http.Request, token string) error {
	if token == "" {
		return invalid("paste a token")
	}
	v := &pageRequest{Request: r, dashboard: d, session: &session{token: token}, done: func() {}}
	err := v.connect(false)
	v.done()
	if err == nil && v.caller.Role == api.RoleSite {
		return &api.Error{Code: api.CodeForbidden, Message: "that is the token of a site's agent; log in with that of an account, such as the site's owner"}
	}
	return err
}

func (d *dashboard) logOut(v *pageRequest) error {
	d.sessions.end(v.session)
	setCookie(v.w, v.Request, "", -time.Second)
	return v.redirect("/login?why=" + string(loggedOut))
}
