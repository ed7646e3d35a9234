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
	// Sessions is the socket of an owner that commands share while they run, and Version names its build.
	Sessions string `json:"sessions,omitempty"`
	Version  string `json:"version,omitempty"`
	// claimed says that it is known only by its host's claim, and so may be dead.
	claimed bool
}

// Lock is the ownership of a state folder. It ends with its process, however that ends.
type Lock struct {
	dir  Dir
	file *os.File
	// socketDir is a temporary folder for the socket, if the state folder cannot hold it.
	socketDir string
	// claimed says that the folder's claim, if it has one, is this owner's.
	claimed bool
}

// TryLock takes the folder, or else gives a nil Lock and what is known of its owner.
// It makes no claim, so it is for a broker whose database keeps other hosts out.
func (d Dir) TryLock() (*Lock, Owner, error) { return d.tryLock(contender{}) }

func (d Dir) tryLock(c contender) (*Lock, Owner, error) {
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
	if c.claims {
		if holder, err := d.claim(c.host); err != nil || holder != c.host {
			return nil, Owner{Host: holder, claimed: true}, errors.Join(err, filelock.Release(file))
		}
	}
	lock := &Lock{dir: d, file: file, claimed: c.claims}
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

// Socket names one of the owner's sockets.
type Socket string

const APISocket, SessionSocket Socket = "socket", "sessions"

// Listen opens a socket that only this user can reach.
func (l *Lock) Listen(name Socket) (net.Listener, error) {
	path := filepath.Join(l.dir.owner(), string(name))
	_ = os.Remove(path)
	listener, err := net.Listen("unix", path)
	if err == nil {
		return listener, nil
	}
	// A socket's path has room for about 100 bytes, and some file systems take no sockets.
	if l.socketDir == "" {
		if l.socketDir, err = os.MkdirTemp("/tmp", "gridbroker-"); err != nil {
			return nil, err
		}
	}
	return net.Listen("unix", filepath.Join(l.socketDir, string(name)))
}

// Dir gives the folder.
func (l *Lock) Dir() Dir { return l.dir }

// File gives the locked file, for a child process to inherit.
func (l *Lock) File() *os.File { return l.file }

// HandOver leaves the folder to the child that has inherited File.
func (l *Lock) HandOver() { l.file.Close() }

// Inherit gives the lock that the parent process has acquired and handed over.
func (d Dir) Inherit(file *os.File) *Lock { return &Lock{dir: d, file: file, claimed: true} }

// Release lets another process have the folder.
func (l *Lock) Release() error {
	if l.claimed {
		_ = os.Remove(l.dir.claimFile()) // If it stays, this host can still use the folder, and others are told what to do.
	}
	return errors.Join(os.RemoveAll(l.socketDir), filelock.Release(l.file))
}
