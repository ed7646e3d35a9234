package topology

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
)

// slurmSetting matches the first Key=Value of a line. Slurm allows spaces around the sign, and quotes.
var slurmSetting = regexp.MustCompile(`^(\w+)\s*=\s*(?:"([^"]*)"|([^\s"=]+))(?:\s+|$)`)

// slurmSwitch is a line of topology.conf.
type slurmSwitch struct {
	line            int
	name            string
	nodes, switches []string
}

// ParseSlurm reads a tree from Slurm's topology.conf, or from the output of
// "scontrol show topology". It gives Edges, and the nodes in the order of the text.
// LinkSpeed has no unit in Slurm, so it sets no rate. A tree with no root switch has Fabrics.
func ParseSlurm(text string) (spec Spec, nodes []string, err error) {
	var switches []slurmSwitch
	defined := map[string]int{}
	namesLeft := maxNodes
	for number, line := range slurmLines(text) {
		s, err := parseSlurmSwitch(line, namesLeft)
		if err != nil {
			return Spec{}, nil, fmt.Errorf("line %d: %w", number, err)
		}
		if first, twice := defined[s.name]; twice {
			return Spec{}, nil, fmt.Errorf("line %d: switch %.40q is already defined on line %d", number, s.name, first)
		}
		s.line, defined[s.name] = number, number
		namesLeft -= len(s.nodes) + len(s.switches)
		switches = append(switches, s)
	}
	if switches == nil {
		return Spec{}, nil, errors.New("no switch is defined; write lines like SwitchName=s0 Nodes=tux[0-3]")
	}
	spec.Kind = Edges
	listed := map[string]bool{}
	for _, s := range switches {
		spec.Switches = append(spec.Switches, s.name)
		for _, node := range s.nodes {
			if defined[node] > 0 {
				return Spec{}, nil, fmt.Errorf("line %d: %.40q is a switch; list it under Switches, not Nodes", s.line, node)
			}
			if !listed[node] {
				listed[node] = true
				nodes = append(nodes, node)
			}
			spec.Links = append(spec.Links, Link{From: node, To: s.name})
		}
		for _, child := range s.switches {
			switch {
			case child == s.name:
				return Spec{}, nil, fmt.Errorf("line %d: switch %.40q is linked to itself", s.line, child)
			case defined[child] == 0:
				return Spec{}, nil, fmt.Errorf("line %d: unknown switch %.40q; no SwitchName defines it", s.line, child)
			}
			spec.Links = append(spec.Links, Link{From: child, To: s.name})
		}
	}
	if spec.Fabrics, err = slurmFabrics(switches, len(nodes)); err != nil {
		return Spec{}, nil, err
	}
	return spec, nodes, nil
}

// slurmLines drops comments and blank lines, and joins continued lines under the number of the first.
func slurmLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		lines := strings.Split(text, "\n")
		for i := 0; i < len(lines); {
			first := i + 1
			var whole strings.Builder
			for continued := true; continued && i < len(lines); i++ {
				line, _, _ := strings.Cut(lines[i], "#")
				line, continued = strings.CutSuffix(strings.TrimRight(line, " \t\r"), `\`)
				whole.WriteString(line)
			}
			if line := strings.TrimSpace(whole.String()); line != "" && !yield(first, line) {
				return
			}
		}
	}
}

func parseSlurmSwitch(line string, namesLeft int) (s slurmSwitch, err error) {
	settings, err := parseSlurmSettings(line)
	if err != nil {
		return s, err
	}
	s.name = settings["switchname"]
	nodes, switches := settings["nodes"], settings["switches"]
	switch {
	case s.name == "":
		return s, errors.New("SwitchName is missing")
	case nodes == "" && switches == "":
		return s, fmt.Errorf("switch %.40q has neither Nodes nor Switches", s.name)
	case switches == "" && settings["level"] != "" && settings["level"] != "0":
		return s, fmt.Errorf("switch %.40q is above others, but its Switches are missing; use topology.conf itself", s.name)
	case switches == "":
		s.nodes, err = ExpandHostlist(nodes, namesLeft)
	case nodes == "" || settings["level"] != "":
		// scontrol, which alone writes Level, repeats the nodes of the switches below.
		s.switches, err = ExpandHostlist(switches, namesLeft)
	default:
		return s, fmt.Errorf("switch %.40q has both Nodes and Switches; Slurm allows only one", s.name)
	}
	return s, err
}

// parseSlurmSettings gives the values of a line by their keys, in lower case.
func parseSlurmSettings(line string) (map[string]string, error) {
	settings := map[string]string{}
	for line != "" {
		match := slurmSetting.FindStringSubmatch(line)
		if match == nil {
			return nil, fmt.Errorf("%.40q is not Key=Value; a list has commas and no spaces", line)
		}
		key := strings.ToLower(match[1])
		if _, twice := settings[key]; twice {
			return nil, fmt.Errorf("%s is given twice", match[1])
		}
		switch key {
		case "switchname", "nodes", "switches", "linkspeed", "level":
			settings[key], line = match[2]+match[3], line[len(match[0]):]
		default:
			return nil, fmt.Errorf("unknown key %.40q; a tree has SwitchName, Nodes, Switches and LinkSpeed", match[1])
		}
	}
	return settings, nil
}
