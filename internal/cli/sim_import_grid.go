package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/cli/grid5000"
)

// gridSummary is the document of `sim import DIR --json`.
type gridSummary struct {
	Format   string   `json:"format"`
	Sites    int      `json:"sites"`
	Clusters int      `json:"clusters"`
	Nodes    int      `json:"nodes"`
	Cores    int      `json:"cores"`
	Notes    []string `json:"notes"`
	Out      string   `json:"out,omitempty"`
}

func (c *cli) importGrid(ctx context.Context, folder, out string) error {
	if strings.HasSuffix(out, ".gz") || strings.HasSuffix(out, ".json") {
		return usagef("--out %s: a grid file is plain YAML; name it like grid.yaml", out)
	}
	testbed, err := readInput(ctx, func() (grid5000.Testbed, error) { return grid5000.Import(folder) })
	if err != nil {
		return err
	}
	summary := gridSummary{Format: "grid5000", Sites: len(testbed.Grid.Sites), Notes: append([]string{}, testbed.Notes...), Out: out}
	for _, site := range testbed.Grid.Sites {
		for _, cluster := range site.Clusters {
			summary.Clusters++
			summary.Nodes += cluster.Nodes
			summary.Cores += cluster.Nodes * cluster.CoresPerNode
		}
	}
	return c.answerWithFile("grid", out, testbed.WriteYAML, summary, summary.text())
}

func (s gridSummary) text() string {
	text := fmt.Sprintf("Format    %s\nSites     %d\nClusters  %d\nNodes     %d\nCores     %d\n", s.Format, s.Sites, s.Clusters, s.Nodes, s.Cores)
	for _, note := range s.Notes {
		text += "Note      " + display.Line(note) + "\n"
	}
	return text
}
