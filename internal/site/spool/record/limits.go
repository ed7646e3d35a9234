package record

import "github.com/gridbroker/gridbroker/units"

// Limits is what the worker holds each task to, on each of its nodes. A figure of zero is no limit.
type Limits struct {
	Cores  int         `json:"cores,omitempty"`
	Memory units.Bytes `json:"memory,omitempty"`
	Disk   units.Bytes `json:"disk,omitempty"`
	// Shared says that what a task takes beyond these, it takes from other people.
	Shared bool `json:"shared,omitempty"`
}
