package batch

import "github.com/gridbroker/gridbroker/sites/agent"

// SwitchWidth is the most nodes of a cluster that hang from one switch. It is zero
// where a job has no choice: all share a switch, or that of some node is not known.
type SwitchWidth int

// WidestSwitch measures the switches of the nodes that are up.
func WidestSwitch(nodes []Node) SwitchWidth {
	widest, widths := SwitchWidth(0), map[string]SwitchWidth{}
	for _, node := range nodes {
		widths[node.Switch]++
		widest = max(widest, widths[node.Switch])
	}
	if len(widths) < 2 || widths[""] > 0 {
		return 0
	}
	return widest
}

// Gathers reports whether a job should ask for one switch.
func (w SwitchWidth) Gathers(job agent.Job) bool { return job.Nodes > 1 && job.Nodes <= int(w) }
