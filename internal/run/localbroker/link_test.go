package localbroker

import (
	"strings"
	"testing"
)

func TestANewVersionTakesOverUnlessRunsGoOn(t *testing.T) {
	for _, runs := range []bool{false, true} {
		state, said := t.TempDir(), ""
		open := func(version string, buy bool) *Link {
			link, err := Open(t.Context(), Options{State: state, Buy: buy, Version: version, Notify: func(line string) { said += line }})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { link.Close() })
			return link
		}
		old := open("old", runs)
		if !runs {
			// However slow the machine is, the old broker has then left.
			lock, _, err := old.dir.Request(t.Context())
			for lock == nil && err == nil {
				lock, _, err = old.dir.Request(t.Context())
			}
			if err != nil || lock.Release() != nil {
				t.Fatal(err)
			}
			<-old.visit.ended
		}
		newer := open("new", true)
		for _, link := range []*Link{old, newer} {
			if _, err := link.Client().Caller(t.Context()); err != nil {
				t.Error(err)
			}
		}
		if _, owner, _ := old.dir.Acquire(t.Context()); owner.Version == "old" != runs || strings.Contains(said, "another version") != runs {
			t.Errorf("with runs %v, the owner is %+v, and the new version says %q", runs, owner, said)
		}
	}
}
