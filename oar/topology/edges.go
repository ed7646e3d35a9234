package topology

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// LinkError is a fault in one of a Spec's Links.
type LinkError struct {
	Index int // in Spec.Links
	Err   error
}

func (e *LinkError) Error() string { return fmt.Sprintf("link %d: %v", e.Index+1, e.Err) }

func (e *LinkError) Unwrap() error { return e.Err }

func (s Spec) edges(nodes []string) (*Graph, error) {
	if len(s.Links) > maxLinks {
		return nil, fmt.Errorf("%d links are above the limit of %d", len(s.Links), maxLinks)
	}
	names := slices.Concat(nodes, s.Switches)
	vertex := make(map[string]int, len(names))
	for v, name := range names {
		if _, taken := vertex[name]; taken {
			return nil, fmt.Errorf("%.40q names two nodes or switches; give each its own name", name)
		}
		vertex[name] = v
	}
	g := newGraph(len(nodes), len(s.Switches))
	for i, link := range s.Links {
		if err := link.check(vertex, nodes); err != nil {
			return nil, &LinkError{Index: i, Err: err}
		}
		g.join(vertex[link.From], vertex[link.To], cmp.Or(link.Rate, s.Rate))
	}
	if len(s.Fabrics) > 0 {
		if err := g.setFabrics(s.Fabrics, vertex); err != nil {
			return nil, err
		}
		g.bridge()
	} else if err := g.checkConnected(names); err != nil {
		return nil, err
	}
	return g.measured()
}

func (l Link) check(vertex map[string]int, nodes []string) error {
	for _, end := range []string{l.From, l.To} {
		if _, known := vertex[end]; !known {
			return fmt.Errorf("unknown node or switch %.40q; the nodes are %s", end, firstFew(nodes))
		}
	}
	switch {
	case l.From == l.To:
		return fmt.Errorf("%.40q is linked to itself", l.From)
	case l.Rate < 0:
		return errors.New("its rate cannot be negative")
	}
	return nil
}

// pieces gives the connected component of each vertex, and the largest. Each is named by its first vertex.
func (g *Graph) pieces() (piece []int, largest int) {
	piece = slices.Repeat([]int{-1}, len(g.out))
	size := 0
	for first := range piece {
		if piece[first] >= 0 {
			continue
		}
		piece[first] = first
		found := []int{first}
		for i := 0; i < len(found); i++ {
			for _, id := range g.out[found[i]] {
				if next := g.links[id].To; piece[next] < 0 {
					piece[next] = first
					found = append(found, next)
				}
			}
		}
		if len(found) > size {
			largest, size = first, len(found)
		}
	}
	return piece, largest
}

// checkConnected reports the vertices that lie outside the largest connected component.
func (g *Graph) checkConnected(names []string) error {
	piece, largest := g.pieces()
	var cutOff []string
	for v, name := range names {
		if piece[v] != largest {
			cutOff = append(cutOff, name)
		}
	}
	if cutOff != nil {
		return fmt.Errorf("the network is disconnected: no path leads from %s to %s", names[largest], firstFew(cutOff))
	}
	return nil
}

func firstFew(names []string) string {
	const few = 5
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
