package grid5000

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

const heading = `# The hardware of Grid'5000, from its reference repository. The sites are built in: nothing here reaches the real ones.
# speed is the clock in GHz / 2, which ignores what a core does in a cycle.
# The repository has no prices and no memory bandwidths. A cluster's nodes are numbered anew from 1, in their order.
`

// WriteYAML writes the grid file, with the notes as comments.
func (t Testbed) WriteYAML(w io.Writer) error {
	out := bufio.NewWriter(w)
	out.WriteString(heading)
	for _, note := range t.Notes {
		fmt.Fprintf(out, "# %s\n", strings.Trim(strconv.Quote(note), `"`))
	}
	out.WriteString("sites:\n")
	for _, site := range t.Grid.Sites {
		fmt.Fprintf(out, "  - name: %s\n    clusters:\n", site.Name)
		for _, cluster := range site.Clusters {
			fmt.Fprintf(out, "      - %s\n", strings.Join(clusterLines(cluster), "\n        "))
		}
	}
	return out.Flush()
}

func clusterLines(c sites.Cluster) []string {
	lines := []string{
		"name: " + c.Name,
		fmt.Sprint("nodes: ", c.Nodes),
		fmt.Sprint("cores_per_node: ", c.CoresPerNode),
		"memory: " + exactSize(c.Memory),
		fmt.Sprint("speed: ", c.Speed),
	}
	if c.Disk > 0 {
		lines = append(lines, "disk: "+exactSize(c.Disk))
	}
	switch spec := c.Topology; {
	case spec == nil:
	case spec.Kind == topology.Star:
		lines = append(lines, fmt.Sprintf("topology: {kind: star, rate: %s}", exactRate(spec.Rate)))
	default:
		lines = append(lines, "topology:", "  switches:")
		for _, name := range spec.Switches {
			lines = append(lines, "    - "+word(name))
		}
		lines = append(lines, "  links:")
		for _, link := range spec.Links {
			lines = append(lines, fmt.Sprintf("    - [%s, %s, %s]", word(link.From), word(link.To), exactRate(link.Rate)))
		}
	}
	return lines
}

// word quotes a name unless it is plain.
func word(name string) string {
	if sites.CheckName(name) == nil {
		return name
	}
	return strconv.Quote(name)
}

func exactSize(size units.Bytes) string {
	if size%units.GiB == 0 {
		return fmt.Sprintf("%dG", size/units.GiB)
	}
	return fmt.Sprintf("%dM", size/units.MiB)
}

func exactRate(rate units.Bandwidth) string {
	return strconv.FormatFloat(float64(rate)/float64(units.MBps), 'f', -1, 64) + "MB/s"
}
