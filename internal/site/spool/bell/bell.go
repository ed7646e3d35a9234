package bell

import "github.com/gridbroker/gridbroker/internal/base/checksum"

// Name is the address of a bell on its host. The empty name is that of no bell.
type Name string

// For names the bell of whoever looks after something, such as a spool or a lease.
func For(what string) Name { return Name("gridbroker-" + checksum.Of([]byte(what))) }
