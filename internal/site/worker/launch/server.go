package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

const (
	socketName = "launch"
	// maxRequest is more than the words and the environment that a program can be given.
	maxRequest = 16 * units.MiB
	// stopTimeout is how long the real command has to end its step, once the stand-in is gone.
	stopTimeout = 10 * time.Second
)

// sizeVariables are those of a task that the real srun gets. Others would have it run programs, or join another job.
var sizeVariables = []string{
	"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE", "SLURM_TASKS_PER_NODE", "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK",
	"SLURM_JOB_CPUS_PER_NODE", "SLURM_CPUS_ON_NODE", "SLURM_MEM_PER_NODE", "SLURM_OVERLAP", "SLURM_CPU_BIND", "SLURM_MPI_TYPE",
}

// Server answers the stand-ins of one lease.
type Server struct {
	// Folder is for its files. All the lease's nodes see it, and no task does.
	Folder string
	// Executable is this program. StandIn and Step are the words after it that lead to [StandIn] and to a step.
	Executable    string
	StandIn, Step []string
}

// realTool gives the job's command for starting processes on its nodes, and its path. Outside Slurm and OAR there is none.
func realTool() (tool, path string) {
	if os.Getenv("SLURM_JOB_ID") != "" {
		tool = srun
	} else if os.Getenv("OAR_JOB_ID") != "" {
		tool = oarsh
	}
	path, err := environ.List(os.Environ()).LookPath(tool)
	if err != nil {
		return "", ""
	}
	return tool, path
}

// Files gives what a task's view needs to reach the server of a folder, by its path there.
func Files(folder, executable string) map[string]string {
	tool, path := realTool()
	if tool == "" {
		return nil
	}
	path, _ = filepath.EvalSymlinks(path)
	return map[string]string{path: filepath.Join(folder, tool), socketPath: filepath.Join(folder, socketName), programPath: executable}
}

// Start writes the stand-in, and answers it until ctx ends.
func (s Server) Start(ctx context.Context) error {
	tool, _ := realTool()
	if tool == "" {
		return nil
	}
	script := "#!/bin/sh\nexec " + shellescape.QuoteCommand(slices.Concat([]string{programPath}, s.StandIn, []string{tool})) + ` "$@"` + "\n"
	folder, err := os.Open(s.Folder)
	if err = cmp.Or(err, os.WriteFile(filepath.Join(s.Folder, tool), []byte(script), 0o500)); err != nil {
		return err
	}
	defer folder.Close()
	// The folder's own path may be too long for a socket.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), socketName)})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for ctx.Err() == nil {
			if standIn, err := listener.AcceptUnix(); err == nil {
				go s.answer(ctx, standIn)
			} else {
				time.Sleep(100 * time.Millisecond) // Descriptors may be free again by then.
			}
		}
	}()
	return nil
}

func (s Server) answer(ctx context.Context, standIn *net.UnixConn) {
	defer standIn.Close()
	var result answer
	err := s.run(ctx, standIn)
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		result.ExitCode = max(exit.ExitCode(), 1)
	} else if err != nil {
		result = answer{1, err.Error()}
	}
	_ = json.NewEncoder(standIn).Encode(result) // It may have been killed.
}

func (s Server) run(ctx context.Context, standIn *net.UnixConn) error {
	files, err := receiveFiles(standIn)
	for _, file := range files {
		defer file.Close()
	}
	if err != nil {
		return err
	}
	var asked request
	if err := json.NewDecoder(io.LimitReader(standIn, int64(maxRequest))).Decode(&asked); err != nil {
		return err
	}
	tool, path := realTool()
	c, err := parse(tool, asked.Words)
	if err != nil {
		return err
	}
	if tool == oarsh && !slices.Contains(strings.Fields(os.Getenv(agent.HostsVariable)), c.options[0]) {
		return fmt.Errorf("%.80q is not a node of the job", c.options[0])
	}
	stepFile, err := Step{c.command, asked.Environment, asked.Folder}.write(s.Folder)
	if err != nil {
		return err
	}
	defer os.Remove(stepFile)
	step := slices.Concat([]string{s.Executable}, s.Step, []string{stepFile})
	words := slices.Concat(c.options, []string{"--chdir=/", "--export=ALL"}, step)
	if tool == oarsh {
		words = append(c.options[:1:1], shellescape.QuoteCommand(step))
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, standIn)
		stop()
	}()
	real := exec.CommandContext(ctx, path, words...)
	real.Env, real.Stdin, real.Stdout, real.Stderr = withSizeOf(asked.Environment, os.Environ()), files[0], files[1], files[2]
	real.Cancel, real.WaitDelay = func() error { return real.Process.Signal(syscall.SIGTERM) }, stopTimeout
	return real.Run()
}

// withSizeOf gives the job's environment, with the size of one of its tasks.
func withSizeOf(task, job environ.List) environ.List {
	job = slices.DeleteFunc(job, func(variable string) bool { return slices.Contains(sizeVariables, nameOf(variable)) })
	for _, name := range sizeVariables {
		if value := task.Get(name); value != "" && !strings.Contains(value, "/") {
			job = append(job, name+"="+value)
		}
	}
	return job
}

func receiveFiles(standIn *net.UnixConn) (files []*os.File, _ error) {
	control := make([]byte, unix.CmsgSpace(3*4))
	_, length, _, _, err := standIn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(control[:length])
	for _, message := range messages {
		descriptors, _ := unix.ParseUnixRights(&message)
		for _, descriptor := range descriptors {
			files = append(files, os.NewFile(uintptr(descriptor), "a task's file"))
		}
	}
	if len(files) != 3 {
		return files, errors.New("the standard files did not arrive")
	}
	return files, nil
}
