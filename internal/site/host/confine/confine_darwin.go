package confine

import (
	"errors"
	"syscall"
)

var errNeedsLinux = errors.New("macOS has none")

// Enclosure and Room exist only on Linux.
type (
	Enclosure struct{}
	Room      struct{}
)

func Isolate(*syscall.SysProcAttr) error       { return errNeedsLinux }
func Enter(View) (*Enclosure, error)           { return nil, errNeedsLinux }
func (*Enclosure) NewRoom() (*Room, error)     { return nil, errNeedsLinux }
func (*Room) Start(string, func() error) error { return errNeedsLinux }
