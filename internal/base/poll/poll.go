package poll

import (
	"testing"
	"time"
)

// Timeout is far longer than any step of a test takes, even on a loaded machine.
const Timeout = 3 * time.Minute

// Until checks a condition at each interval until it holds. It fails the test after [Timeout].
func Until(t testing.TB, what string, interval time.Duration, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !holds(); time.Sleep(interval) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %s of waiting for: %s", Timeout, what)
		}
	}
}
