package mysqltest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// Server is a database server of one test. Its methods must be called from the test's goroutine.
type Server struct {
	// DSN names an empty database. It stays the same across restarts.
	DSN string

	t       testing.TB
	command []string
	log     string
	root    string
	process *exec.Cmd
	exited  chan struct{}
}

// StartServer runs a server on loopback, as the test's own user, until the test ends.
func StartServer(t testing.TB) *Server {
	t.Helper()
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	data, port := t.TempDir(), freePort(t)
	common := []string{"--no-defaults", "--user=" + me.Username, "--datadir=" + data, "--tmpdir=" + t.TempDir()}
	install, daemon := commands(t, common)
	if output, err := exec.Command(install[0], install[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", install[0], err, output)
	}
	s := &Server{t: t, log: filepath.Join(data, "server.log"), root: fmt.Sprintf("root@tcp(127.0.0.1:%d)/", port)}
	s.DSN = s.root + "gridbroker"
	// The socket's path is relative to the data, since a whole one may be too long.
	s.command = append(daemon, "--bind-address=127.0.0.1", fmt.Sprint("--port=", port), "--socket=socket", "--log-error="+s.log)
	t.Cleanup(s.Kill)
	s.Restart()
	if err := execute(s.root, "CREATE DATABASE gridbroker"); err != nil {
		t.Fatal(err)
	}
	return s
}

// commands gives what makes a data folder, and what serves it: MySQL's if GRIDBROKER_TEST_MYSQLD names it, or else MariaDB's.
func commands(t testing.TB, options []string) (install, daemon []string) {
	with := func(program string, more ...string) []string { return slices.Concat([]string{program}, options, more) }
	if mysqld := os.Getenv("GRIDBROKER_TEST_MYSQLD"); mysqld != "" {
		const smallLog = "--innodb-redo-log-capacity=16M"
		return with(mysqld, smallLog, "--initialize-insecure"), with(mysqld, smallLog, "--mysqlx=OFF")
	}
	// Debian keeps the server where an ordinary user's PATH does not look.
	mariadbd, err := exec.LookPath("mariadbd")
	if err != nil {
		mariadbd = needs.Program(t, "/usr/sbin/mariadbd")
	}
	const smallLog = "--innodb-log-file-size=16M"
	return with(needs.Program(t, "mariadb-install-db"), smallLog, "--skip-test-db", "--auth-root-authentication-method=normal"), with(mariadbd, smallLog)
}

// Kill ends the server as kill -9 does, and returns when it is gone.
func (s *Server) Kill() {
	if s.process != nil {
		s.process.Process.Kill()
		<-s.exited
		s.process = nil
	}
}

// Restart kills the server if it runs, starts it on the same data and port, and returns when it answers.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	process, exited := exec.Command(s.command[0], s.command[1:]...), make(chan struct{})
	if err := process.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.process, s.exited = process, exited
	go func() {
		process.Wait()
		close(exited)
	}()
	for limit := time.After(2 * time.Minute); execute(s.root, "DO 1") != nil; {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-limit:
		}
		log, _ := os.ReadFile(s.log)
		s.t.Fatalf("%s did not start:\n%s", s.command[0], log)
	}
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
