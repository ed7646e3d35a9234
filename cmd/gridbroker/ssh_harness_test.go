//go:build linux

package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// cluster is an account behind a real sshd, which has keys and a loopback port of its own.
type cluster struct {
	*user
	port int
}

// loginTo gives a user the ssh host "cluster". Its login prints a banner, and then runs startUp, as a shell's start-up file would.
func (u *user) loginTo(startUp string) *cluster {
	u.Helper()
	const sshd = "/usr/sbin/sshd"
	needs.Program(u, sshd)
	c := &cluster{user: newUser(u.TB), port: unusedPort(u)}
	for _, key := range []string{c.path("host"), u.path("key"), u.path("other")} {
		u.startProgram(needs.Program(u, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key).exits(0)
	}
	c.write("banner", "Authorised users only.\n")
	c.write("login", startUp+"\nexec /bin/sh -c \"$SSH_ORIGINAL_COMMAND\"\n")
	c.write("sshd_config", fmt.Sprintf(`ListenAddress 127.0.0.1:%d
HostKey %[2]s/host
Banner %[2]s/banner
AuthorizedKeysFile %[3]s
AuthenticationMethods publickey
StrictModes no
PidFile none
AcceptEnv SITE
SetEnv GRIDBROKER_DEDICATED=true HOME=%[2]s SLURM_CONF=%[4]s
ForceCommand /bin/sh %[2]s/login
`, c.port, c.home, u.path("key.pub"), cmp.Or(os.Getenv("SLURM_CONF"), "/dev/null")))
	server := c.startProgram(sshd, "-D", "-e", "-f", c.path("sshd_config"))
	u.Cleanup(func() { server.Process.Kill(); server.Process.Wait() })
	u.waitFor("sshd", func() bool {
		if said := server.output(); strings.Contains(said, "privilege separation") {
			needs.Missing(u, said)
		}
		return strings.Contains(server.output(), "listening")
	})

	// ssh finds its home in /etc/passwd, so a wrapper names the file.
	u.write("known_hosts", "cluster "+c.read("host.pub"))
	u.write("ssh_config", fmt.Sprintf(`Host closed
  Port %d
Host locked
  IdentityFile %[3]s/other
Host cluster closed
  IdentityFile %[3]s/key
Host *
  HostName 127.0.0.1
  HostKeyAlias cluster
  Port %[2]d
  IdentitiesOnly yes
  UserKnownHostsFile %[3]s/known_hosts
`, unusedPort(u), c.port, u.home))
	u.write("bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F %s \"$@\"\n", needs.Program(u, "ssh"), u.path("ssh_config")))
	// To save time, the program is compressed once for all tests, and not with xz.
	u.write("bin/xz", "#!/bin/sh\nexit 1\n")
	shared := filepath.Join(filepath.Dir(binary), "cache")
	u.must(cmp.Or(os.Chmod(u.path("bin/ssh"), 0o755), os.Chmod(u.path("bin/xz"), 0o755), os.MkdirAll(shared, 0o755), os.MkdirAll(u.path(".cache"), 0o755)))
	_ = os.Symlink(shared, u.path(".cache/gridbroker")) // A user may log in to several hosts.
	return c
}

func unusedPort(u *user) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	u.must(err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (p process) isSSH() bool { return filepath.Base(p.args[0]) == "ssh" }

// cached lists the inputs in the caches under a folder of the account.
func (u *user) cached(folder string) []string {
	found, _ := filepath.Glob(u.path(folder) + "/*-inputs/*/[0-9a-f]*")
	return found
}

const (
	sshSpools = ".local/state/gridbroker/spools"
	sshGrid   = "sites: [{name: far, ssh: cluster, clusters: [{name: c, cores_per_node: 2}]}]"
)
