package wire

import "github.com/gridbroker/gridbroker/units"

// Checkpoint is a task's saved state: one archive with its checkpoint files, and with what it has
// printed and made so far. Only workers look inside. It travels whole or not at all, as an output
// on its way to the broker and as an input on its way back. No two tasks or attempts have the same checksum.
type Checkpoint struct {
	Checksum string      `json:"c"`
	Size     units.Bytes `json:"s"`
}
