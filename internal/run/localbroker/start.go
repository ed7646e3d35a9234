package localbroker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
)

// Command is the first argument of the background process. The second is the state folder.
const Command = "background-broker"

// The background process inherits the folder's lock and its first session, so that no other process can come between.
const lockDescriptor, sessionDescriptor = 3, 4

// startedBroker is a broker that this process has started.
type startedBroker struct {
	conn *net.UnixConn
	// ended is closed when it has ended. stop ends one that runs in this process, and is nil for any other.
	ended chan struct{}
	stop  context.CancelFunc
}

// startBroker gives a state folder's lock to a new broker.
func startBroker(lock *statedir.Lock, options Options) (started startedBroker, err error) {
	near, far, err := socketPair()
	if err != nil {
		return started, errors.Join(err, lock.Release())
	}
	defer far.Close()
	if started.conn, err = connOf(near); err != nil {
		return started, errors.Join(err, lock.Release())
	}
	started.ended = make(chan struct{})
	if options.Background {
		err = started.runInBackground(lock, far)
	} else {
		err = started.runHere(lock, far, options)
	}
	if err != nil {
		return startedBroker{}, errors.Join(fmt.Errorf("the broker cannot be started: %w", err), started.conn.Close(), lock.Release())
	}
	return started, nil
}

func (b *startedBroker) runHere(lock *statedir.Lock, session *os.File, options Options) error {
	first, err := connOf(session)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	b.stop = stop
	go func() {
		defer close(b.ended)
		for _, conn := range serve(ctx, hostOptions{lock: lock, first: first, executable: options.Executable, version: options.Version}) {
			conn.Close()
		}
	}()
	return nil
}

func (b *startedBroker) runInBackground(lock *statedir.Lock, session *os.File) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self, Command, string(lock.Dir()))
	// It keeps no terminal, pipe or folder of this command, which may be the first to end.
	command.Dir, command.SysProcAttr, command.ExtraFiles = "/", &syscall.SysProcAttr{Setsid: true}, []*os.File{lock.File(), session}
	// Only a crash writes there, so a full disk need not stop the broker.
	if crashes, err := os.OpenFile(lock.Dir().CrashLog(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		defer crashes.Close()
		command.Stderr = crashes
	}
	if err := command.Start(); err != nil {
		return err
	}
	lock.HandOver()
	go func() {
		defer close(b.ended)
		_ = command.Wait() // Its sessions see how it has ended.
	}()
	return nil
}

// Main is the background process. It must exit when Main returns.
func Main(ctx context.Context, args []string, version string) error {
	if len(args) != 1 || !isInherited(lockDescriptor) || !isInherited(sessionDescriptor) {
		return errors.New("commands start this broker themselves; to start one by hand, use `gridbroker serve`")
	}
	syscall.CloseOnExec(lockDescriptor)
	first, err := connOf(os.NewFile(sessionDescriptor, "session"))
	if err != nil {
		return err
	}
	closeInherited()
	// What stops every command of a terminal must leave them a broker to settle with. The signals are caught and not
	// ignored, because tasks would inherit that.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	lock := statedir.Dir(args[0]).Inherit(os.NewFile(lockDescriptor, "lock"))
	runtime.KeepAlive(serve(ctx, hostOptions{lock: lock, first: first, version: version}))
	return nil
}

// isInherited tells the descriptors that came from the parent from those that Go has opened.
func isInherited(descriptor int) bool {
	flags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}

// closeInherited closes what the first command had open, such as the lock of a `flock` around it, which must end with it.
func closeInherited() {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if descriptor, _ := strconv.Atoi(entry.Name()); descriptor > unix.Stderr && isInherited(descriptor) {
			_ = unix.Close(descriptor)
		}
	}
}

func socketPair() (near, far *os.File, _ error) {
	// No child may be started before the descriptors are marked.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "session"), os.NewFile(uintptr(pair[1]), "session"), nil
}

// connOf turns a file into a connection, and closes the file.
func connOf(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if unixConn, isUnix := conn.(*net.UnixConn); isUnix {
		return unixConn, nil
	}
	return nil, errors.Join(errors.New("it is not a Unix socket"), err)
}
