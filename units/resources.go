package units

import "math"

// Resources is an amount of one node: what it has, or what is asked of it.
type Resources struct {
	Cores  int   `json:"cores"`
	Memory Bytes `json:"memory,omitempty"`
	// Bandwidth is memory bandwidth. Unlike the other resources it never runs out: a node that is
	// asked for more slows down. On a node, zero means unknown.
	Bandwidth Bandwidth `json:"mem_bandwidth,omitempty"`
	// Disk is scratch space.
	Disk Bytes `json:"disk,omitempty"`
	GPUs int   `json:"gpus,omitempty"`
}

// Plus gives the sum of r and other.
func (r Resources) Plus(other Resources) Resources {
	return Resources{r.Cores + other.Cores, r.Memory + other.Memory, r.Bandwidth + other.Bandwidth, r.Disk + other.Disk, r.GPUs + other.GPUs}
}

// Minus gives what is left of r without other.
func (r Resources) Minus(other Resources) Resources { return r.Plus(other.Times(-1)) }

// Times gives n times r.
func (r Resources) Times(n int) Resources {
	return Resources{r.Cores * n, r.Memory * Bytes(n), r.Bandwidth * Bandwidth(n), r.Disk * Bytes(n), r.GPUs * n}
}

// Min gives the lesser of each amount.
func (r Resources) Min(other Resources) Resources {
	return Resources{min(r.Cores, other.Cores), min(r.Memory, other.Memory), min(r.Bandwidth, other.Bandwidth), min(r.Disk, other.Disk), min(r.GPUs, other.GPUs)}
}

// Negative reports whether any amount is below zero.
func (r Resources) Negative() bool { return r.Min(Resources{}) != Resources{} }

// Holds reports whether request fits in r, whatever its bandwidth.
func (r Resources) Holds(request Resources) bool {
	return request.Cores <= r.Cores && request.Memory <= r.Memory && request.Disk <= r.Disk && request.GPUs <= r.GPUs
}

// Count gives how many times r holds request. An empty request fits without end.
func (r Resources) Count(request Resources) int {
	return min(times(r.Cores, request.Cores), times(r.Memory, request.Memory), times(r.Disk, request.Disk), times(r.GPUs, request.GPUs))
}

// CountWithin is Count on an idle node r, for a request that accepts only so much slowdown.
func (r Resources) CountWithin(request Resources, threshold Slowdown) int {
	return min(r.Count(request), times(r.Bandwidth.Allows(threshold), request.Bandwidth))
}

func times[T ~int | ~int64](room, request T) int {
	if request <= 0 {
		return math.MaxInt
	}
	return int(max(room/request, 0))
}
