package remote_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

func TestARequestThatIsRefusedForItsRateIsSentAgainWhole(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method != http.MethodGet && string(body) != "42" {
			t.Errorf("%s came with %q", r.Method, body)
		}
		if requests.Add(1)%3 != 0 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_ = json.NewEncoder(w).Encode(api.Error{Code: api.CodeRateLimited})
	}))
	defer server.Close()
	endpoint, path := remote.Endpoint{URL: server.URL, HTTP: server.Client()}, filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte("42"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := remote.Call[struct{}](t.Context(), endpoint, remote.Request{Method: http.MethodPost, Path: "/call", Document: 42}); err != nil {
		t.Error(err)
	}
	if err := endpoint.UploadFile(t.Context(), "/file", file); err != nil {
		t.Error(err)
	}
	if content, err := endpoint.Download(t.Context(), "/file"); err != nil || content.Close() != nil || requests.Load() != 9 {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}
