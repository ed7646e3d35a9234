package units

import "math"

// Bytes is a size in bytes.
type Bytes int64

const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// Resources is an amount of one node: what it has, or what is asked of it.
type Resources struct {
	Cores  int   `json:"cores"`
	Memory Bytes `json:"memory,omitempty"`
}

// Plus gives the sum of r and other.
func (r Resources) Plus(other Resources) Resources {
	return Resources{Cores: r.Cores + other.Cores, Memory: r.Memory + other.Memory}
}

// Minus gives what is left of r without other.
func (r Resources) Minus(other Resources) Resources { return r.Plus(other.Times(-1)) }

// Times gives n times r.
func (r Resources) Times(n int) Resources {
	return Resources{Cores: r.Cores * n, Memory: r.Memory * Bytes(n)}
}

// Holds reports whether request fits in r.
func (r Resources) Holds(request Resources) bool {
	return request.Cores <= r.Cores && request.Memory <= r.Memory
}

// Count gives how many times request fits in r. An empty request fits without end.
func (r Resources) Count(request Resources) int {
	count := math.MaxInt
	if request.Cores > 0 {
		count = r.Cores / request.Cores
	}
	if request.Memory > 0 {
		count = min(count, int(r.Memory/request.Memory))
	}
	return max(count, 0)
}
