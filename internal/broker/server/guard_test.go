package server

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestARequestPastTheRateIsToldWhenToComeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := As(api.Caller{Role: api.RoleAccount, Name: "lab"}, New(Options{}))
		get := func() *httptest.ResponseRecorder {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequest("GET", "/v1/caller", nil))
			return answer
		}
		for range 5_000 {
			if answer := get(); answer.Code != http.StatusOK {
				t.Fatalf("within the burst: %d %s", answer.Code, answer.Body)
			}
		}
		refusal := get()
		wait, err := time.ParseDuration(refusal.Header().Get("Retry-After") + "s")
		if refusal.Code != http.StatusTooManyRequests || err != nil {
			t.Fatalf("past the burst: %d %s, %v", refusal.Code, refusal.Body, err)
		}
		time.Sleep(wait)
		if answer := get(); answer.Code != http.StatusOK {
			t.Errorf("after the wait: %d %s", answer.Code, answer.Body)
		}
	})
}
