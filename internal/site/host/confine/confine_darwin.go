package confine

import (
	"errors"
	"syscall"
)

var errNeedsLinux = errors.New("macOS has none")

// Room exists only on Linux.
type Room struct{}

func Isolate(*syscall.SysProcAttr) error       { return errNeedsLinux }
func Enter(View) (*Enclosure, error)           { return nil, errNeedsLinux }
func (*Enclosure) NewRoom() (*Room, error)     { return nil, errNeedsLinux }
func (*Room) Start(string, func() error) error { return errNeedsLinux }
