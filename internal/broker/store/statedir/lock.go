package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/filelock"
)

// Owner is the process that holds a state folder.
type Owner struct {
	Host string `json:"host"`
	PID  int    `json:"pid"`
	// Socket is where the owner serves other commands. It is empty if the owner holds the folder only briefly.
	Socket string `json:"socket,omitempty"`
	// Serving says that the owner is a daemon, which takes applications from other commands.
	Serving bool `json:"serving,omitempty"`
}

// Lock is the ownership of a state folder. It ends with its process, however that ends.
type Lock struct {
	dir  Dir
	file *os.File
	// socketDir is a temporary folder for the socket, if the state folder cannot hold it.
	socketDir string
}

// TryLock takes the folder, or else gives a nil Lock and what is known of its owner.
func (d Dir) TryLock() (*Lock, Owner, error) {
	file, err := os.OpenFile(d.lockFile(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, Owner{}, err
	}
	if err := filelock.TryLock(file); err != nil {
		defer file.Close()
		if !errors.Is(err, filelock.ErrLocked) {
			return nil, Owner{}, fmt.Errorf("%s cannot be locked: %w; pass --state with a folder on another file system", d, err)
		}
		var owner Owner
		// An owner that has not named itself yet is simply unknown.
		_ = json.NewDecoder(file).Decode(&owner)
		return nil, owner, nil
	}
	lock := &Lock{dir: d, file: file}
	if err := lock.Announce(Owner{}); err != nil {
		return nil, Owner{}, errors.Join(err, lock.Release())
	}
	return lock, Owner{}, nil
}

// Announce names this process as the owner, and tells others how to use it.
func (l *Lock) Announce(self Owner) (err error) {
	self.PID = os.Getpid()
	if self.Host, err = os.Hostname(); err != nil {
		return err
	}
	// Overwrite the file in place, so that this works on a full disk.
	text, err := json.Marshal(self)
	if err == nil {
		_, err = l.file.WriteAt(text, 0)
	}
	if err != nil {
		return err
	}
	return l.file.Truncate(int64(len(text)))
}

// Listen opens the owner's socket, which only this user can reach.
func (l *Lock) Listen() (net.Listener, error) {
	path := filepath.Join(l.dir.owner(), "socket")
	_ = os.Remove(path)
	listener, err := net.Listen("unix", path)
	if err == nil {
		return listener, nil
	}
	// A socket's path has room for about 100 bytes, and some file systems take no sockets.
	if l.socketDir, err = os.MkdirTemp("/tmp", "gridbroker-"); err != nil {
		return nil, err
	}
	return net.Listen("unix", filepath.Join(l.socketDir, "socket"))
}

// Release lets another process have the folder.
func (l *Lock) Release() error {
	return errors.Join(os.RemoveAll(l.socketDir), filelock.Release(l.file))
}
