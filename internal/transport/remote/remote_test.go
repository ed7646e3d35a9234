package remote_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

// broker is a server that counts the requests for anything but its health.
type broker struct {
	*httptest.Server
	asked atomic.Int32
}

// serve answers with health and other, which may block until their request is given up.
func serve(t *testing.T, health, other http.HandlerFunc) *broker {
	b := &broker{}
	b.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/health" {
			health(w, r)
			return
		}
		b.asked.Add(1)
		other(w, r)
	}))
	t.Cleanup(b.Close)
	return b
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%q", r.Header.Get("Authorization")+" "+string(body))
}

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func die(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func standBy(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set(api.StandbyHeader, "1")
	w.WriteHeader(http.StatusServiceUnavailable)
}

func connect(t *testing.T, options remote.Options, brokers ...*broker) remote.Endpoint {
	var urls []string
	for _, b := range brokers {
		urls = append(urls, b.URL)
	}
	options.URLs, options.Token = strings.Join(urls, ", "), "secret"
	endpoint, err := remote.Connect(options)
	if err != nil {
		t.Fatal(err)
	}
	return endpoint
}

func post(t *testing.T, endpoint remote.Endpoint, repeatable bool) (string, error) {
	return remote.Call[string](t.Context(), endpoint, remote.Request{Method: http.MethodPost, Path: "/x", Document: 7, Repeatable: repeatable})
}

func TestEveryRequestFindsTheLeader(t *testing.T) {
	t.Parallel()
	for name, away := range map[string]http.HandlerFunc{"hanging": hang, "dying": die, "standby": standBy} {
		for _, repeatable := range []bool{true, false} {
			t.Run(fmt.Sprint(name, repeatable), func(t *testing.T) {
				t.Parallel()
				first, leader := serve(t, away, away), serve(t, echo, echo)
				endpoint := connect(t, remote.Options{}, first, leader)
				for range 2 {
					if got, err := post(t, endpoint, repeatable); got != "Bearer secret 7" {
						t.Fatalf("got %q, %v", got, err)
					}
				}
				if asked := first.asked.Load(); asked > 1 || asked > 0 && !repeatable {
					t.Errorf("the first broker was asked %d times", asked)
				}
			})
		}
	}
}

func TestOnlyAHarmlessRequestIsRepeated(t *testing.T) {
	first, second := serve(t, echo, die), serve(t, echo, echo)
	_, err := post(t, connect(t, remote.Options{}, first, second), false)
	if outage, ok := errors.AsType[*remote.Outage](err); !ok || !outage.MayHaveApplied || first.asked.Load() != 1 || second.asked.Load() != 0 {
		t.Fatalf("got %v after %d and %d requests", err, first.asked.Load(), second.asked.Load())
	}
	if got, err := post(t, connect(t, remote.Options{}, serve(t, echo, standBy), second), false); got != "Bearer secret 7" {
		t.Errorf("after a standby, which has done nothing: %q, %v", got, err)
	}
}

func TestOutageTellsAWrongAddressFromATakeover(t *testing.T) {
	for heard, handler := range map[bool]http.HandlerFunc{false: die, true: standBy} {
		_, err := post(t, connect(t, remote.Options{}, serve(t, handler, handler)), false)
		if outage, ok := errors.AsType[*remote.Outage](err); !ok || outage.Heard != heard || outage.MayHaveApplied {
			t.Errorf("got %#v, want Heard to be %v", err, heard)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := serve(t, echo, echo)
	redirect := http.RedirectHandler(elsewhere.URL+"/v1/x", http.StatusTemporaryRedirect).ServeHTTP
	_, err := post(t, connect(t, remote.Options{}, serve(t, echo, redirect)), true)
	if !strings.Contains(fmt.Sprint(err), "redirect") || elsewhere.asked.Load() != 0 {
		t.Fatalf("got %v", err)
	}
}

func TestSlowAnswerOfALivingBrokerIsAwaited(t *testing.T) {
	t.Parallel()
	probed := make(chan struct{}, 100)
	slow := serve(t, func(http.ResponseWriter, *http.Request) { probed <- struct{}{} }, func(w http.ResponseWriter, r *http.Request) {
		<-probed
		<-probed
		echo(w, r)
	})
	if _, err := post(t, connect(t, remote.Options{}, slow), true); err != nil {
		t.Fatal(err)
	}
}

func TestStalledTransfersAreGivenUp(t *testing.T) {
	over := make(chan struct{})
	defer close(over)
	endpoint := connect(t, remote.Options{Quiet: 50 * time.Millisecond, Patience: 200 * time.Millisecond}, serve(t, echo, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.(http.Flusher).Flush()
		}
		<-over
	}))
	content, err := endpoint.Download(t.Context(), "/file")
	if err == nil {
		defer content.Close()
		_, err = io.ReadAll(content)
	}
	if !errors.Is(err, remote.ErrStalled) {
		t.Errorf("the download gives %v", err)
	}
	if err := endpoint.Upload(t.Context(), "/file", endless{}); !errors.Is(err, remote.ErrStalled) {
		t.Errorf("the upload gives %v", err)
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestTokenFilesAsUsersSaveThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	for content, good := range map[string]bool{
		"ab": true, "ab\n": true, " ab \r\n\r\n": true, "\xef\xbb\xbfab\r\n": true, "\xff\xfea\x00b\x00\r\x00\n\x00": true,
		"": false, "hush\nhush\n": false, `{"secret":"hush"}`: false,
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := remote.ReadToken(path); good != (got == "ab") || good != (err == nil) || strings.Contains(fmt.Sprint(err), "hush") {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
}

func TestBadAddressesAreRefused(t *testing.T) {
	for _, urls := range []string{"", "broker:8470", "ftp://broker", "http://", "http://a,", "http://me:hush@broker", "http://broker?x"} {
		if _, err := remote.Connect(remote.Options{URLs: urls}); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gives %v", urls, err)
		}
	}
}
