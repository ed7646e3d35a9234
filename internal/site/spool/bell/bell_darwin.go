package bell

import (
	"context"
	"errors"
	"time"
)

// Listen fails: macOS has no sockets outside the file system.
func (Name) Listen(context.Context, time.Duration, func()) error { return errors.ErrUnsupported }

// Ring does nothing.
func (Name) Ring() {}
