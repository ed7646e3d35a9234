package application

import (
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func loadResources(t *testing.T, text string) (api.Application, error) {
	t.Chdir(t.TempDir())
	write(t, "app.yaml", "command: hostname\n"+text, 0o644)
	loaded, err := Load("app.yaml", time.Now())
	return loaded.Application, err
}

func TestParallelTasksAreRead(t *testing.T) {
	for text, want := range map[string]struct {
		cores  int
		spread api.Spread
	}{
		"resources: {nodes: 4, cores_per_node: 16}":                           {16, api.Spread{Nodes: 4}},
		"resources: {nodes: 2, cores_per_node: 2, ranks: 4}":                  {2, api.Spread{Nodes: 2, Ranks: 4}},
		"resources: {ranks: 64, exclusive: Yes}":                              {0, api.Spread{Ranks: 64, Exclusive: true}},
		"ranks: 64\nresources: {cores_per_node: 8}":                           {8, api.Spread{Ranks: 64}},
		"exclusive: true\nresources: {cores: 8}":                              {8, api.Spread{Exclusive: true}},
		"ranks: 16..64":                                                       {0, api.Spread{Ranks: 16, MaxRanks: 64, Speedup: api.Speedup{Serial: 0.05}}},
		"ranks: 4 .. 4":                                                       {0, api.Spread{Ranks: 4}},
		"resources: {ranks: 1..8, speedup: {serial: 0}}":                      {0, api.Spread{Ranks: 1, MaxRanks: 8}},
		"resources: {ranks: 1..8, speedup: {serial: 25%}}":                    {0, api.Spread{Ranks: 1, MaxRanks: 8, Speedup: api.Speedup{Serial: 0.25}}},
		"resources: {speedup: {parallelism: 32, variance: 0.5}}\nranks: 1..8": {0, api.Spread{Ranks: 1, MaxRanks: 8, Speedup: api.Speedup{Parallelism: 32, Variance: 0.5}}},
		"exclusive: false":                                                    {},
	} {
		if app, err := loadResources(t, text); err != nil || app.Resources.Cores != want.cores || app.Spread != want.spread {
			t.Errorf("%q gives %+v, %+v, %v", text, app.Resources, app.Spread, err)
		}
	}
}

func TestContradictoryResourcesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"resources: {nodes: 2, cores: 8}":                    "app.yaml:2: cores: with nodes, it could mean",
		"resources: {cores: 8, cores_per_node: 8}":           "app.yaml:2: cores: there is cores_per_node as well",
		"ranks: 8\nresources: {cores: 8}":                    "app.yaml:3: cores: ranks already gives",
		"ranks: 8\nresources: {ranks: 8}":                    "app.yaml:3: ranks: it is set both",
		"resources: {nodes: 2, cores_per_node: 2}\nranks: 5": "app.yaml:3: ranks: 5 is more than the 4 cores",
		"resources: {nodes: 3, ranks: 2}":                    "app.yaml:2: ranks: 2 would leave some of the 3 nodes empty",
		"resources: {nodes: 65536, cores_per_node: 17}":      "app.yaml:2: nodes: 65536 nodes of 17 cores are more than the limit",
		"ranks: 64..16": "app.yaml:2: ranks: 64..16 goes down",
		"ranks: 1..x":   `app.yaml:2: ranks: "x" is not a whole number`,
		"resources: {nodes: 2, cores_per_node: 2, ranks: 2..5}":          "app.yaml:2: ranks: 5 is more than the 4 cores",
		"resources: {ranks: 4, speedup: {serial: 0.1}}":                  "app.yaml:2: speedup: it is for a range of ranks",
		"resources: {ranks: 1..4, speedup: {serial: 5}}":                 "app.yaml:2: speedup: serial is 5",
		"resources: {ranks: 1..4, speedup: {serial: NaN}}":               "app.yaml:2: speedup: serial is NaN",
		"resources: {ranks: 1..4, speedup: {parallelism: 0}}":            "app.yaml:2: speedup: parallelism is 0",
		"resources: {ranks: 1..4, speedup: {variance: 1}}":               "app.yaml:2: speedup: give serial",
		"resources: {ranks: 1..4, speedup: {serial: 0, parallelism: 3}}": "app.yaml:2: speedup: give serial",
		"ranks: 0":     "app.yaml:2: ranks: 0 is out of range",
		"exclusive: 2": `app.yaml:2: exclusive: "2" is neither true nor false`,
	} {
		if _, err := loadResources(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestCheckRefusesASpreadThatCameFromNoFile(t *testing.T) {
	for spread, want := range map[api.Spread]string{
		{Nodes: -1}:          "resources.nodes: -1 is out of range",
		{Nodes: 1 << 40}:     "resources.nodes: ",
		{Ranks: -1}:          "resources.ranks: -1 is out of range",
		{Ranks: 1 << 40}:     "resources.ranks: ",
		{Nodes: 3, Ranks: 2}: "resources.ranks: 2 would leave",
	} {
		err := Check(api.Application{Stage: api.Stage{Command: []string{"true"}, Spread: spread}})
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", spread, err, want)
		}
	}
}
