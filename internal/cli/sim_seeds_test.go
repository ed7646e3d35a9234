package cli

import "testing"

func TestSimRunCountsSeedsFromTheFirst(t *testing.T) {
	b := newSimulator(t)
	meanWait := func(flags string) float64 {
		type summary struct {
			Rows []struct {
				Wait float64 `json:"mean_wait"`
			}
		}
		return oneDocument[summary](t, b.run(t, 0, "sim run e.yaml --out r --json "+flags).stdout).Rows[0].Wait
	}
	first, second, both := meanWait("--seeds 1"), meanWait("--seeds 1 --first-seed 2"), meanWait("--seeds 2")
	if first == second || int(first+second) != int(2*both) {
		t.Errorf("seeds 1 and 2 give %v and %v alone, and a mean of %v together", first, second, both)
	}
	wantText(t, b.run(t, 2, "sim run e.yaml --out r --first-seed 0").stderr, "1 or more")
}
