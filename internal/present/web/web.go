package web

import (
	"context"
	"embed"
	"html/template"
	"net/http"

	"github.com/gridbroker/gridbroker/broker/client"
)

//go:embed static templates
var content embed.FS

// Options says where the dashboard finds its broker.
type Options struct {
	// Connect gives a client for the holder of a token, valid until done is called. With buy, the client can start
	// work.
	Connect func(ctx context.Context, token string, buy bool) (broker *client.Client, done func(), err error)
	// Grid gives the id of the grid to show and to submit to. Nil is the broker's own sites.
	Grid func(context.Context, *client.Client) (string, error)
}

type dashboard struct {
	Options
	pages     map[string]*template.Template
	sessions  sessions
	liveLogs  liveLogs
	plotScans plotScans
	drafts    drafts
}

// New gives the handler of all pages.
func New(options Options) http.Handler {
	d := &dashboard{Options: options, pages: parsePages()}
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(content))
	mux.HandleFunc("GET /login", d.showLogin)
	mux.HandleFunc("POST /login", d.logIn)
	mux.HandleFunc("/", d.requireLogin(showNoSuchPage))
	for pattern, handle := range map[string]func(*pageRequest) error{
		"POST /logout":                                         d.logOut,
		"GET /{$}":                                             showApplications,
		"GET /applications/{id}":                               showApplication,
		"POST /applications/{id}/cancel":                       act("cancel", false, cancel),
		"POST /applications/{id}/close":                        act("close", false, closeApplication),
		"POST /applications/{id}/amend":                        act("amend", false, amend),
		"POST /applications/{id}/resume":                       act("resume", true, resume),
		"POST /applications/{id}/retry":                        act("retry", true, retry),
		"POST /applications/{id}/grant":                        act("grant", true, grantAndResume),
		"POST /applications/{id}/clean":                        act("clean", false, freeStorage),
		"POST /applications/{id}/quota":                        act("quota", false, raiseStorageQuota),
		"GET /applications/{id}/quote":                         showRequote,
		"POST /applications/{id}/quote":                        buyRest,
		"GET /applications/{id}/tasks":                         showTasks,
		"GET /applications/{id}/tasks/{task}":                  showTask,
		"GET /applications/{id}/tasks/{task}/files/{path...}":  sendFile,
		"GET /applications/{id}/tasks/{task}/images/{path...}": sendImage,
		"POST /applications/{id}/tasks/{task}/cancel":          cancelTask,
		"POST /applications/{id}/tasks/{task}/retry":           retryTask,
		"GET /applications/{id}/plot":                          showPlot,
		"GET /applications/{id}/results.csv":                   sendResults,
		"GET /applications/{id}/results.jsonl":                 sendResults,
		"GET /grid":                                            showGrid,
		"GET /grid/{site}/{cluster}":                           showCluster,
		"GET /quote":                                           showUpload,
		"POST /quote":                                          quoteUpload,
		"GET /quote/{draft}":                                   showQuote,
		"POST /quote/{draft}":                                  submit,
		"GET /accounts":                                        showAccounts,
		"GET /accounts/{name}/statement.csv":                   sendStatement,
		"GET /spending":                                        showSpending,
		"GET /spending.csv":                                    sendSpending,
		"GET /accounts/{name}":                                 showAccount,
	} {
		mux.HandleFunc(pattern, d.requireLogin(handle))
	}
	return withSecurityHeaders(http.NewCrossOriginProtection().Handler(mux))
}

func withSecurityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy",
			"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
