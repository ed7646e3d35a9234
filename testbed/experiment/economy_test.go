package experiment

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

const smallEconomy = `kind: economy
seeds: 2
loads: [0.5]
warm_up: 2h
arrivals: 2h
per_hour: 4
sweep_tasks: [20, 60]
task_time: [2m, 10m]
parallel_ranks: [2, 8]
parallel_time: [10m, 20m]
studies: [algorithms, pricing, estimates, replanning, hard, hurried]
algorithms: [ga, mct]
study_load: 0.5
grid: `

func TestAnEconomyKeepsItsBudgetsOnAnyNumberOfThreads(t *testing.T) {
	grid := filepath.Join(t.TempDir(), "grid.yaml")
	if err := os.WriteFile(grid, []byte(`sites:
  - {name: a, clusters: [{name: c, nodes: 8, cores_per_node: 4, price: 1}]}
  - {name: b, clusters: [{name: c, nodes: 8, cores_per_node: 4, price: 4, speed: 1.5}]}
`), 0o600); err != nil {
		t.Fatal(err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	files := run(t, smallEconomy+grid, t.TempDir())
	runtime.GOMAXPROCS(16)
	if !maps.Equal(files, run(t, smallEconomy+grid, t.TempDir())) {
		t.Error("the files differ between 1 and 16 threads")
	}
	var summary struct {
		Rows []struct {
			Study, Algorithm    string
			Submitted, Admitted float64
			InTime              float64 `json:"in_time"`
			OverBudget          float64 `json:"over_budget"`
		}
	}
	if err := json.Unmarshal([]byte(files["summary.json"]), &summary); err != nil || len(summary.Rows) != 16 {
		t.Fatal(err, summary)
	}
	for _, row := range summary.Rows {
		if row.OverBudget != 0 || row.InTime > row.Admitted || row.Admitted > row.Submitted {
			t.Errorf("%+v", row)
		}
	}
	if ga, mct := summary.Rows[0], summary.Rows[1]; ga.Study != "algorithms" || ga.InTime <= mct.InTime {
		t.Errorf("MCT, which ignores prices, does as well as the GA: %+v and %+v", mct, ga)
	}
}
