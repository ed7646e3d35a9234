package statedir

import (
	"errors"
	"os"
	"strings"
	"testing"
)

// A lock that has been dropped is what a host sees of another's, where locks do not reach across hosts.
func TestOneHostAtATimeHasASharedFolder(t *testing.T) {
	dir, err := Prepare(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	take := func(host string) *Lock {
		t.Helper()
		lock, _, err := dir.acquireAs(t.Context(), contender{host: host, claims: true})
		if lock == nil {
			t.Fatalf("%s does not get the folder: %v", host, err)
		}
		return lock
	}
	wantRefusal := func(host, holder string) {
		t.Helper()
		_, _, err := dir.acquireAs(t.Context(), contender{host: host, claims: true})
		if !errors.Is(err, ErrOwned) || !strings.Contains(err.Error(), holder) || !strings.Contains(err.Error(), "remove "+dir.claimFile()) {
			t.Fatalf("%s gets %v", host, err)
		}
	}
	take("login1").HandOver()
	wantRefusal("login2", "login1")

	// The host that crashed takes its own claim up, and frees it.
	if err := take("login1").Release(); err != nil {
		t.Fatal(err)
	}
	take("login2").HandOver()
	wantRefusal("login1", "login2")

	if err := os.Remove(dir.claimFile()); err != nil {
		t.Fatal(err)
	}
	take("login1").HandOver()
}
