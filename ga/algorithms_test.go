package ga_test

import (
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

func TestEveryListedAlgorithmParsesAndTheErrorListsThemAll(t *testing.T) {
	for _, name := range ga.AlgorithmNames() {
		if got, err := ga.ParseAlgorithm(name); err != nil || string(got) != name {
			t.Errorf("ParseAlgorithm(%q) = %q, %v", name, got, err)
		}
	}
	const want = `unknown algorithm "best"; use ga, met, mct, mect, olb, min-min, max-min, sufferage, dbc, memory-qos, heft or random`
	if _, err := ga.ParseAlgorithm("best"); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
