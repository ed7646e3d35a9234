package attempt

import (
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
)

// lastReadTimeout ends the wait for more output of a shell that has exited, if a process that got away holds its pipe open.
const lastReadTimeout = 2 * time.Second

// shellFiles are the standard streams of a shell: one pseudo-terminal, or three pipes.
type shellFiles struct {
	terminal bool
	// child has the shell's ends of stdin, stdout and stderr, and own the worker's. A terminal has no stderr of its own.
	child, own [3]*os.File
}

func openShellFiles(terminal *api.Terminal) (_ *shellFiles, err error) {
	f := &shellFiles{terminal: terminal != nil}
	if f.terminal {
		own, child, err := openTerminal()
		if err != nil {
			return nil, err
		}
		f.child, f.own = [...]*os.File{child, child, child}, [...]*os.File{own, own, nil}
		f.resize(terminal.Size)
		return f, nil
	}
	f.child[0], f.own[0], err = os.Pipe()
	for i := 1; err == nil && i < len(f.own); i++ {
		f.own[i], f.child[i], err = os.Pipe()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// openTerminal opens a pseudo-terminal whose reads and writes a deadline or a Close can end.
func openTerminal() (own, child *os.File, err error) {
	if own, child, err = pty.Open(); err != nil {
		return nil, nil, err
	}
	defer own.Close()
	copied, err := unix.FcntlInt(own.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		child.Close()
		return nil, nil, err
	}
	_ = unix.SetNonblock(copied, true) // It fails only for a bad descriptor.
	return os.NewFile(uintptr(copied), own.Name()), child, nil
}

func (f *shellFiles) descriptors() [3]uintptr {
	return [...]uintptr{f.child[0].Fd(), f.child[1].Fd(), f.child[2].Fd()}
}

func (f *shellFiles) resize(size api.WindowSize) {
	// pty.Setsize would make the file block again. This fails only for a pipe, or after the end.
	if raw, err := f.own[0].SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Columns})
		})
	}
}

// connect passes the streams between a shell and its user. Once the shell has exited, finish sends the rest of its output.
func (f *shellFiles) connect(ctx context.Context, user *channel.End) (finish func()) {
	go f.passInput(ctx, user)
	var sending sync.WaitGroup
	var exited atomic.Bool
	for stream, file := range map[api.Stream]*os.File{api.Stdout: f.own[1], api.Stderr: f.own[2]} {
		if file != nil {
			// A terminal ends with an error, not with EOF.
			sending.Go(func() { _ = user.SendAll(ctx, stream, &shellOutput{file: file, exited: &exited}) })
		}
	}
	return func() {
		exited.Store(true)
		for _, file := range f.own[1:] {
			_ = file.SetReadDeadline(time.Now().Add(lastReadTimeout))
		}
		sending.Wait()
	}
}

func (f *shellFiles) passInput(ctx context.Context, user *channel.End) {
	for {
		frames, err := user.Receive(ctx)
		if err != nil {
			return
		}
		for _, frame := range frames {
			switch {
			case frame.Resize != nil:
				f.resize(*frame.Resize)
			case frame.EOF && !f.terminal:
				f.own[0].Close()
			default:
				_, _ = f.own[0].Write(frame.Data) // A command need not read all its input.
			}
		}
	}
}

func (f *shellFiles) closeChildEnds() { closeAll(f.child) }

func (f *shellFiles) close() {
	closeAll(f.child)
	closeAll(f.own)
}

// closeAll takes files that are nil, or closed already.
func closeAll(files [3]*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// shellOutput reads what a shell prints. After the shell's exit it reads no more than a pipe can hold.
type shellOutput struct {
	file   *os.File
	exited *atomic.Bool
	late   int
}

func (o *shellOutput) Read(buffer []byte) (int, error) {
	if !o.exited.Load() {
		return o.file.Read(buffer)
	}
	if o.late > maxLastReads*readSize {
		return 0, io.EOF
	}
	_ = o.file.SetReadDeadline(time.Now().Add(lastReadTimeout))
	count, err := o.file.Read(buffer)
	o.late += count
	return count, err
}
